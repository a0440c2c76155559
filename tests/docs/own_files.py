"""Small made-up files, for the examples that speak of a user's own."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr


def _buoys() -> pd.DataFrame:
    places = pd.DataFrame({"lat": [-2.0, 0, 2, 5], "lon": [170.0, -170, -155, -140]})
    days = pd.DataFrame({"time": pd.date_range("1997-01-01", periods=150)})
    table = days.merge(places.assign(station=list("ABCD")), how="cross")
    noise = np.random.default_rng(0).normal(scale=0.2, size=(3, len(table)))
    air = 26 + np.sin(table.time.dt.day_of_year / 20) - table.lat / 5 + noise[0]
    return table.assign(air_temp=air, sst=air + 1 + noise[1], zonal_wind=noise[2] - 4)


def _grid(name: str, time: pd.DatetimeIndex) -> xr.Dataset:
    weather = np.random.default_rng(0).normal(size=(len(time), 4, 5)).cumsum(1).cumsum(2)
    coords = {"time": time, "lat": np.arange(10.0, 14), "lon": np.arange(70.0, 75)}
    return xr.DataArray(weather + 30, coords).to_dataset(name=name)


def _one_buoy(path: Path) -> None:
    _buoys().query("station == 'A'")[["time", "sst"]].to_csv(path, sep="\t", index=False)


def _exports(folder: Path) -> None:
    folder.mkdir()
    casts = _buoys().rename(columns={"sst": "Dissolved Oxygen"})
    for name, cast in casts.assign(depth=casts.index // 4 % 3 * 20).groupby("station"):
        cast.to_csv(folder / f"{name}.csv.zip", index=False)


def _era5(folder: Path) -> None:
    folder.mkdir()
    for year in "2000", "2001":
        grid = _grid("z", pd.date_range(year, periods=12, freq="MS"))
        grid.expand_dims(level=[500, 850], axis=1).to_netcdf(folder / f"{year}.nc")


OWN_FILES: dict[str, Callable[[Path], object]] = {
    "buoys.csv": lambda path: _buoys().to_csv(path, index=False),
    "cruise.csv": lambda path: _buoys().to_csv(path, index=False),
    "buoy.txt": _one_buoy,
    "exports/": _exports,
    "era5/": _era5,
    "daily_tmax.nc": lambda path: _grid("tmax", pd.date_range("1982", "1992")).to_netcdf(path),
}
"""A page is given each of these that its examples name."""
