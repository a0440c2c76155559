"""Large grids for the network benchmarks, built from the bundled `winds`.

Each time step is a fresh random mixture of the sample's 132 real anomaly maps, so places covary as
they do in the sample while no step is a copy of another. The maps are stretched from pole to pole
and interpolated. Seeded noise, smoothed over a few cells, stands in for the detail that the sample
lacks, and the sample's own seasonal cycle is added back.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr
from scipy import ndimage, signal

import isopleth as ip

MEMORY = 0.4
"""The correlation of one step's mixture with the next."""
DETAIL = 0.4
"""The standard deviation of the noise, as a share of each cell's own."""
DETAIL_CELLS = 1.5


def wind_years(time: pd.DatetimeIndex, rows: int, columns: int) -> Iterator[xr.DataArray]:
    """A global grid of zonal wind at the given times, a year at a time."""
    winds = ip.datasets.load("winds")["zonal_wind"].fillna(0).to_numpy().astype(np.float32)
    zoom = 1, rows / winds.shape[1], columns / winds.shape[2]
    maps = ndimage.zoom(winds, zoom, order=1, mode="nearest", grid_mode=True)
    cycle = maps.reshape(-1, 12, rows, columns).mean(axis=0)
    maps -= np.tile(cycle, (len(maps) // 12, 1, 1))
    random = np.random.default_rng(0)
    shocks = random.normal(size=(len(time), len(maps))) * ((1 - MEMORY**2) / len(maps)) ** 0.5
    mixtures = signal.lfilter([1], [1, -MEMORY], shocks, axis=0).astype(np.float32)
    detail = DETAIL * maps.std(axis=0) * 2 * np.pi**0.5 * DETAIL_CELLS
    space = {
        "lat": (np.arange(rows) + 0.5) * 180 / rows - 90,
        "lon": (np.arange(columns) + 0.5) * 360 / columns - 180,
    }
    for year in time.year.unique():
        steps = time.year == year
        noise = random.standard_normal((steps.sum(), rows, columns), np.float32)
        values = ndimage.gaussian_filter(noise, DETAIL_CELLS, mode=("reflect", "wrap"), axes=(1, 2))
        values *= detail
        values += np.tensordot(mixtures[steps], maps, 1) + cycle[time.month[steps] - 1]
        coords = {"time": time[steps], **space}
        yield xr.DataArray(values, coords, name="zonal_wind", attrs={"units": "m s-1"})


def global_grid(years: int = 40) -> xr.Dataset:
    """Monthly `zonal_wind` at one degree: 64,800 cells, all of which vary. 40 years take 124 MB."""
    time = pd.date_range("1981-01-01", periods=12 * years, freq="MS")
    return xr.concat(wind_years(time, 180, 360), "time").to_dataset()
