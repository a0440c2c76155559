"""Small and large files that no default was chosen on, from packages' sample data."""

from pathlib import Path
from typing import NamedTuple

import iris_sample_data
import numpy as np
import rioxarray  # noqa: F401  (adds .rio)
import xarray as xr
from sklearn.datasets import load_sample_image


class Input(NamedTuple):
    path: Path
    target: str
    size: str


def _model_run() -> xr.DataArray:
    """240 yearly air temperatures of a Met Office climate run, on 37 × 49 cells."""
    path = Path(iris_sample_data.path, "E1_north_america.nc")
    run = xr.load_dataset(path)["air_temperature"].reset_coords(drop=True).drop_encoding()
    return run.assign_coords(time=xr.date_range("1860", periods=240, freq="YS"))


def table(folder: Path, every: int) -> Input:
    """Every n-th cell of the run along each axis, as a station in a CSV file."""
    rows = _model_run()[:, ::every, ::every].to_dataframe().reset_index()
    rows["station"] = rows.groupby(["latitude", "longitude"]).ngroup().map("S{}".format)
    rows.to_csv(path := folder / f"stations_{every}.csv", index=False)
    return Input(path, "air_temperature", f"{len(rows):,} rows")


def grid(folder: Path, every: int) -> Input:
    """Every n-th cell of the run along each axis, as NetCDF."""
    run = _model_run()[:, ::every, ::every]
    run.to_netcdf(path := folder / f"grid_{every}.nc")
    return Input(path, "air_temperature", f"{run[0].size:,} nodes")


def scene(folder: Path, side: int) -> Input:
    """A photograph's three colours as bands of a GeoTIFF, mirrored or cut to a square."""
    bands = load_sample_image("china.jpg").transpose(2, 0, 1)
    bands = np.pad(bands, ((0, 0), (0, side), (0, side)), "symmetric")[:, :side, :side]
    metres = 30.0 * np.arange(side)
    coords = {"band": [1, 2, 3], "y": 4_430_000 - metres, "x": 430_000 + metres}
    path = folder / f"scene_{side}.tif"
    xr.DataArray(bands, coords).rio.write_crs(32650).rio.to_raster(path, tiled=True)
    return Input(path, "band_3", f"{side**2:,} pixels")
