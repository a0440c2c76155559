"""Fields at the paper's scale: 15,000,000 pixels file to file, beside gradient boosting.

A large scene is a real one with each pixel blown up into a patch of copies, and every copy's inputs
moved at random by a third of a digital number. Copies lie together, so those of one source pixel
are held out together, and any pixel that a block's edge divides is left out of the errors.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import psutil
import rasterio

import isopleth as ip
from benchmarks.field_cases import Case, cases, olinda
from benchmarks.targets import report
from isopleth import scores

JITTER = 1 / 3
EQUAL_ERROR = 1.01


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_gb: float

    def __str__(self) -> str:
        busy = self.cpu_seconds / self.seconds
        return f"{self.seconds:.1f} s, {busy:.0%} CPU, {self.peak_gb:.2f} GB at peak"


def source_pixels(case: Case, cells: int) -> np.ndarray:
    """The number of the source pixel of each cell of a scene five wide by three high."""
    height = round(np.sqrt(0.6 * cells))
    shape, source = (height, cells // height), case.scene[case.target].shape
    rows, columns = (np.arange(new) * old // new for new, old in zip(shape, source, strict=True))
    return np.add.outer(rows * source[1], columns)


def write_scene(case: Case, cells: int, path: Path) -> Path:
    """The inputs and then the target, as a tiled, deflated float32 GeoTIFF."""
    pixels, rng = source_pixels(case, cells), np.random.default_rng(0)
    profile = {"count": 4, "dtype": "float32", "height": len(pixels), "width": pixels.shape[1]}
    place = {"crs": "EPSG:32725", "transform": rasterio.Affine(30, 0, 3e5, 0, -30, 9e6)}
    layout = {"tiled": True, "interleave": "band", "compress": "deflate", "zlevel": 1}
    with rasterio.open(path, "w", "GTiff", **profile, **place, **layout) as raster:
        for number, name in enumerate([*case.inputs, case.target], start=1):
            band = case.scene[name].to_numpy().astype(np.float32).take(pixels)
            if name != case.target:
                band += JITTER * rng.standard_normal(band.shape, np.float32)
            raster.write(band, number)
    return path


def boosting() -> Any:
    from sklearn.ensemble import HistGradientBoostingRegressor

    return HistGradientBoostingRegressor(max_iter=100, early_stopping=False, random_state=0)


def field_job(scene: Path, output: Path, hold_out: float) -> None:
    field = ip.fit_field(ip.read_grid(scene), "band_4", n_clusters=10, hold_out=hold_out)
    ip.save(field, output, overwrite=True)


def in_a_process(scene: Path, output: Path, hold_out: float = 0.0, cores: int = 0) -> Usage:
    """The job's own time, without Python's start, and the whole process's peak memory."""
    job, allowed = (
        [str(each) for each in (scene, output, hold_out)],
        sorted(os.sched_getaffinity(0)),
    )
    command = [sys.executable, "-m", "benchmarks.scale_field", "--job", *job]
    confine = partial(os.sched_setaffinity, 0, allowed[: cores or None])
    return Usage(*json.loads(subprocess.check_output(command, preexec_fn=confine)))


def measured_job(scene: str, output: str, hold_out: str) -> None:
    ip.fit_field(olinda().scene.thin(6), "band_5")  # imports, and loads the compiled kernels
    start, cpu = time.perf_counter(), time.process_time()
    field_job(Path(scene), Path(output), float(hold_out))
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    # Unlike ru_maxrss, this does not start from the size of the parent process.
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    print(json.dumps([seconds, cpu, int(peak) * 1024e-9]))


def rows_of(scene: Path) -> tuple[np.ndarray, np.ndarray]:
    with rasterio.open(scene) as raster:
        table = raster.read().reshape(4, -1)
    return np.ascontiguousarray(table[:3].T, dtype=float), table[3].astype(float)


def file_to_file(scene: Path, cells: int) -> dict[str, Usage]:
    X, y = rows_of(scene)
    start = time.perf_counter()
    boosting().fit(X, y).predict(X)
    theirs = time.perf_counter() - start
    print(f"Boosting on {len(y):,} rows, already in memory, without variance: {theirs:.1f} s")
    usages = {}
    for suffix in ".zarr", ".tif", ".nc":
        ours = usages[suffix] = in_a_process(scene, scene.with_name("field" + suffix))
        print(f"{cells:,} cells, GeoTIFF to {suffix}: {ours}")
        ratio = theirs / ours.seconds
        report(f"Speed over boosting, to {suffix}", f"{ratio:.1f}x", "2x", ratio >= 2)
        report("Peak memory", f"{ours.peak_gb:.2f} GB", "under 1.5 GB", ours.peak_gb < 1.5)
    return usages


def equal_error(what: str, y: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> None:
    errors = scores.nmse(y, ours), scores.nmse(y, theirs)
    figures = "{:.4f}, and boosting's {:.4f}".format(*errors)
    report(what, figures, f"at most {EQUAL_ERROR}x", errors[0] <= EQUAL_ERROR * errors[1])


def held_out_error(case: Case, scene: Path, cells: int, splits: int = 1) -> None:
    """Both fit again, without the held-out blocks. A source of few pixels needs several splits."""
    pooled = np.hstack([unseen_pixels(case, scene, cells, seed) for seed in range(splits)])
    equal_error(f"NMSE on unseen pixels of {case.name}, at {cells:,} cells", *pooled)


def unseen_pixels(case: Case, scene: Path, cells: int, seed: int) -> np.ndarray:
    """Their values, our predictions, and boosting's."""
    field = ip.fit_field(ip.read_grid(scene), "band_4", n_clusters=10, seed=seed)
    field = field[["prediction", "held_out"]].compute()
    X, y = rows_of(scene)
    known, held = np.isfinite(y) & np.isfinite(X).all(axis=1), field["held_out"].values.ravel()
    pixels, training = source_pixels(case, cells).ravel(), known & ~held
    unseen = held & (np.bincount(pixels, training) == 0)[pixels]
    theirs = boosting().fit(X[training], y[training]).predict(X[unseen])
    return np.stack([y[unseen], field["prediction"].values.ravel()[unseen], theirs])


def in_memory(rows: int) -> None:
    """Jittered copies of Olinda's training pixels, scored on its test pixels."""
    X, y, queries, observed = olinda().split()
    rng, bands = np.random.default_rng(0), olinda().scene[olinda().inputs].to_dataarray()
    copies, spread = rng.integers(len(y), size=rows), bands.std(bands.dims[1:]).values
    X, y = X[copies] + rng.normal(0, JITTER / spread, (rows, 3)), y[copies]
    ours, theirs = ip.BlockGP(10), boosting()
    ours.fit(X[:5000], y[:5000]).predict(queries)  # compiles, or loads the compiled kernels
    start = time.perf_counter()
    ours.fit(X, y).predict(X, return_std=True)
    middle = time.perf_counter()
    theirs.fit(X, y).predict(X)
    seconds = middle - start, time.perf_counter() - middle
    figures = "{2:.1f}x ({0:.1f} s, {1:.1f} s)".format(*seconds, seconds[1] / seconds[0])
    report(f"BlockGP on {rows:,} rows over boosting", figures, "2x", seconds[1] >= 2 * seconds[0])
    equal_error("NMSE on unseen pixels", observed, ours.predict(queries), theirs.predict(queries))


def on_a_cluster(scene: Path, cells: int) -> None:
    """Loopback's own counter. A result passes it twice: to the scheduler, then to the client."""
    from distributed import Client

    def moved() -> float:
        return psutil.net_io_counters(pernic=True)["lo"].bytes_sent / 1e6

    options = {"host": "127.0.0.1", "dashboard_address": None}
    with Client(n_workers=2, threads_per_worker=1, **options):
        ip.fit_field(olinda().scene, "band_5")  # the workers import, and load the kernels
        start, before = time.perf_counter(), moved()
        field = ip.fit_field(ip.read_grid(scene), "band_4", n_clusters=10, hold_out=0)
        fitted = moved()
        ip.save(field, scene.with_name("field.zarr"), overwrite=True)
        print(
            f"{cells:,} cells on two worker processes: {time.perf_counter() - start:.1f} s. The "
            f"fit moves {fitted - before:.0f} MB, and the result {moved() - fitted:.0f} MB"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=15_000_000, help="The largest scene's.")
    parser.add_argument("--job", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.job:
        return measured_job(*arguments.job)
    sizes = [arguments.cells // times for times in (100, 10, 1)]
    in_memory(sizes[-1] // 5)
    with TemporaryDirectory() as name:
        folder = Path(name)
        scenes = {n: write_scene(olinda(), n, folder / f"{n}.tif") for n in sizes}
        for cells in sizes[:-1]:
            usage = in_a_process(scenes[cells], folder / "field.zarr")
            print(f"{cells:,} cells, GeoTIFF to .zarr: {usage}")
        largest = scenes[sizes[-1]]
        both = file_to_file(largest, sizes[-1])[".zarr"]
        one = in_a_process(largest, folder / "field.zarr", cores=1)
        print(f"On one core: {one}")
        busy = both.cpu_seconds / both.seconds
        gain = f"{one.seconds / both.seconds:.2f}x, at {busy:.0%} CPU"
        report("Two cores against one", gain, "both busy", busy >= 1.6)
        on_a_cluster(largest, sizes[-1])
        held_out_error(olinda(), largest, sizes[-1])
        for case in cases():
            if case.name == "modis":
                scene = write_scene(case, sizes[1], folder / "modis.tif")
                held_out_error(case, scene, sizes[1], splits=7)
    return None


if __name__ == "__main__":
    main()
