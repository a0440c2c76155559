"""How fast a clean CSV reads, and whether a large Zarr store opens without being loaded.

Usage: python -m benchmarks.reading [--rows N] [--gigabytes G]
"""

import argparse
import os
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import dask.array
import numpy as np
import pandas as pd
import xarray as xr

from isopleth import read_grid, read_observations

STATIONS = 100
STEP_SHAPE = (720, 1440)


def best_of_three(job: Callable[[], object]) -> tuple[float, float]:
    """Clock and CPU seconds of the quickest run."""
    runs = []
    for _ in range(3):
        clock, cpu = time.perf_counter(), time.process_time()
        job()
        runs.append((time.perf_counter() - clock, time.process_time() - cpu))
    return min(runs)


def write_csv(path: Path, rows: int) -> None:
    """Hourly readings, station after station, so that the reader has to sort them."""
    random = np.random.default_rng(0)
    station, hour = np.divmod(np.arange(rows), -(-rows // STATIONS))
    columns = {
        "time": np.datetime64("2000-01-01T00:00:00") + hour.astype("m8[h]"),
        "station": np.char.add("S", station.astype(str)),
        "lat": random.uniform(-60, 60, STATIONS).round(4)[station],
        "lon": random.uniform(-180, 180, STATIONS).round(4)[station],
    }
    values = {name: random.normal(15, 5, rows).round(2) for name in ("sst", "air", "wind")}
    pd.DataFrame(columns | values).to_csv(path, index=False)


def write_store(path: Path, gigabytes: float) -> None:
    """A daily 0.25° grid. Every chunk is a link to the first, so the disk holds only one."""
    steps = max(2, round(gigabytes * 1e9 / (4 * np.prod(STEP_SHAPE))))
    values = dask.array.random.default_rng(0).random((steps, *STEP_SHAPE), chunks=(1, -1, -1))
    coords = {
        "time": pd.date_range("2000-01-01", periods=steps),
        "lat": np.linspace(89.875, -89.875, STEP_SHAPE[0]),
        "lon": np.linspace(0.125, 359.875, STEP_SHAPE[1]),
    }
    store = xr.DataArray(values.astype("f4"), coords).to_dataset(name="sst")
    store.to_zarr(path, compute=False, zarr_format=2)
    store[["sst"]].isel(time=[0]).drop_vars(list(coords)).to_zarr(path, region={"time": slice(1)})
    for step in range(1, steps):
        os.link(path / "sst/0.0.0", path / f"sst/{step}.0.0")


def time_csv(path: Path, rows: int) -> None:
    write_csv(path, rows)
    ours = best_of_three(lambda: read_observations(path))
    peer = best_of_three(lambda: pd.read_csv(path, parse_dates=["time"]))
    print(f"CSV of {rows:,} rows: {ours[0]:.2f} s; pandas.read_csv {peer[0]:.2f} s")
    print(f"  {ours[0] / peer[0]:.2f}x its time, {ours[1] / peer[1]:.2f}x its CPU; target 1.5x")


def time_store(path: Path, gigabytes: float) -> None:
    write_store(path, gigabytes)
    seconds, _ = best_of_three(lambda: read_grid(path))
    tracemalloc.start()
    sst = read_grid(path)["sst"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"Zarr store of {sst.nbytes / 1e9:.1f} GB: opens in {seconds:.2f} s")
    print(f"  {peak / 1e6:.0f} MB allocated at peak; target: not loaded")
    print(f"  its last day has {int(sst[-1].count()):,} values")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--gigabytes", type=float, default=10)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        time_csv(Path(folder) / "clean.csv", arguments.rows)
        time_store(Path(folder) / "large.zarr", arguments.gigabytes)
