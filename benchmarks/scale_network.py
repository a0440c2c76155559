"""Networks at scale: a record larger than memory, a global grid, and two cores against one.

`scale_grids` says how the inputs are built. Each job runs in a process of its own, whose peak
resident memory is measured, not enforced. It needs Linux, 9 GB of disk and, for the run that holds
the long record in memory, 13 GB of that.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage
from typing import Any, NamedTuple
from unittest import mock

import cloudpickle
import pandas as pd

import isopleth as ip
from benchmarks.scale_grids import global_grid, wind_years
from benchmarks.targets import report
from isopleth import tasks
from isopleth.network import store
from isopleth.network.prepare import prepare_anomalies

PARTS = ["record", "globe", "cores", "traffic"]
CAP_GB = 1.0
ROWS, COLUMNS = 30, 60
"""Of the long record. Each cell is a node, so coarsening does not shrink it."""
HOURS = 5_600
"""At 1x. At 100x they are 64 years, and four times the cap."""
LAM = 0.5


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_gb: float
    result: Any

    def __str__(self) -> str:
        busy = self.cpu_seconds / self.seconds
        return f"{self.seconds:.1f} s, {busy:.2f} cores busy, {self.peak_gb:.2f} GB at peak"


def measured(job: Callable[..., Any], *arguments: Any, cores: int = 2) -> Usage:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cores])  # inherited, and so by BLAS's threads too
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        usage = pool.submit(_measure, job, arguments).result()
    os.sched_setaffinity(0, allowed)
    return usage


def _measure(job: Callable[..., Any], arguments: tuple[Any, ...]) -> Usage:
    for solver in ("bcd", "neighbourhood"):  # imports, and loads the compiled kernels
        ip.climate_network("pacific-sst", LAM, solver=solver)
    start, cpu = time.perf_counter(), sum(os.times()[:4])
    result = job(*arguments)
    seconds, cpu = time.perf_counter() - start, sum(os.times()[:4]) - cpu
    own = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    return Usage(seconds, cpu, max(own, getrusage(RUSAGE_CHILDREN).ru_maxrss) * 1024e-9, result)


def write_record(folder: Path, hours: int) -> None:
    """A NetCDF file for each year."""
    folder.mkdir(exist_ok=True)
    for year in wind_years(pd.date_range("1950", periods=hours, freq="h"), ROWS, COLUMNS):
        year.to_netcdf(folder / f"{year.indexes['time'][0].year}.nc")


def write_globe(path: Path) -> None:
    global_grid().to_netcdf(path)


def from_files(folder: Path) -> pd.DataFrame:
    return ip.climate_network(folder, LAM).edges


def in_memory(folder: Path) -> pd.DataFrame:
    with mock.patch.object(store, "MOST_BYTES_IN_MEMORY", float("inf")):
        return ip.climate_network(ip.read_grid(folder).load(), LAM).edges


def long_record(folder: Path, lengths: list[int]) -> None:
    for times in lengths:
        measured(write_record, folder / "record", times * HOURS)
        size = 4e-9 * times * HOURS * ROWS * COLUMNS
        usage = measured(from_files, folder / "record")
        print(f"{times}x, {times * HOURS:,} hours, {size:.2f} GB: {usage}", flush=True)
    met = usage.peak_gb < CAP_GB <= size / 4
    wanted = f"under {CAP_GB:g} GB, for four times that"
    report(f"Peak for a record of {size:.2f} GB", f"{usage.peak_gb:.2f} GB", wanted, met)
    held = measured(in_memory, folder / "record")
    print(f"The same record in memory: {held}")
    both = usage.result.merge(held.result, "outer", ["node_a", "node_b"])
    apart = (both["partial_correlation_x"] - both["partial_correlation_y"]).abs()
    found = f"{apart.count():,} of {len(both):,}, strengths within {apart.max():.1g}"
    report("Links that are the same as in memory", found, "all", 0 < apart.count() == len(both))


def globe_in_python(path: Path, lam: float | None) -> str:
    network = ip.climate_network(path, lam, solver="neighbourhood")
    ip.save(network, path.with_name("links.nc"), overwrite=True)
    return repr(network).splitlines()[0]


def globe_in_shell(path: Path) -> str:
    command: list[str | Path] = [Path(sys.executable).with_name("isopleth"), "network", path]
    command += ["--solver", "neighbourhood", "-o", path.with_name("links.graphml")]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    return "; ".join(lines[:2])


def globe(folder: Path) -> None:
    measured(write_globe, path := folder / "globe.nc")
    jobs: dict[str, tuple[Any, ...]] = {
        "Python, to NetCDF": (globe_in_python, path, None),
        f"Python, lam={LAM}, to NetCDF": (globe_in_python, path, LAM),
        "the shell, from launch to GraphML": (globe_in_shell, path),
    }
    for name, job in jobs.items():
        usage = measured(*job)
        met = usage.peak_gb < 2 and "64,800 nodes" in usage.result
        report(f"A global grid through {name}", f"{usage}; {usage.result}", "under 2 GB", met)


def windows() -> pd.DataFrame:
    return ip.climate_network(prepare_anomalies("winds"), LAM, window="5y", stride="3m").edges


def cores() -> None:
    one, two = measured(windows, cores=1), measured(windows, cores=2)
    print(f"{one.result['window'].nunique()} windows of winds on one core: {one}")
    found = f"{one.seconds / two.seconds:.2f}x as fast; {two}"
    met = two.cpu_seconds > 1.7 * two.seconds and one.result.equals(two.result)
    report("The windows on two cores", found, "over 1.7 cores busy, and the same links", met)


def traffic_of(source: Path, options: dict[str, Any]) -> pd.DataFrame:
    """The pickled size of all that would go to a cluster and come back, for each step."""
    steps: dict[str, Any] = defaultdict(lambda: pd.Series(0.0, ["tasks", "shared", "out", "back"]))
    run = tasks.one_by_one

    def megabytes(value: Any) -> float:
        return len(cloudpickle.dumps(value)) / 1e6

    def counted(function: Any, items: Any, progress: Any, step: str, *how: Any) -> Iterator[Any]:
        sent = len(items) > 1 and not how[-1] and not getattr(tasks._thread, "in_task", False)
        if sent:
            steps[step] += [len(items), megabytes(function), sum(map(megabytes, items)), 0]
        for result in run(function, items, progress, step, *how):
            if sent:
                steps[step]["back"] += megabytes(result)
            yield result

    with mock.patch.object(tasks, "one_by_one", counted):
        ip.climate_network(source, LAM, **options)
    return pd.DataFrame(steps).T


def traffic(folder: Path) -> None:
    measured(write_record, record := folder / "ten-times", 10 * HOURS)
    if not (path := folder / "globe.nc").exists():
        measured(write_globe, path)
    for name, job in {
        "The 10x record": (record, {}),
        "The 10x record in windows of a year": (record, {"window": "1y", "stride": "1y"}),
        "The global grid": (path, {"solver": "neighbourhood"}),
    }.items():
        print(f"{name}. MB to each worker (shared), to all tasks (out) and from them (back):")
        print(measured(traffic_of, *job).result.round(2).to_string(), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--lengths", nargs="+", type=int, default=[1, 10, 100])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "record" in options.parts:
            long_record(folder, sorted(options.lengths))
        if "globe" in options.parts:
            globe(folder)
        if "cores" in options.parts:
            cores()
        if "traffic" in options.parts:
            traffic(folder)


if __name__ == "__main__":
    main()
