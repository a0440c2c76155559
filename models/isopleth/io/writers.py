"""Results as CF NetCDF, CSV and GeoTIFF."""

import json
import re
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from isopleth.errors import InputError
from isopleth.io.grids import cell_positions

FORMAT_VERSION = 1
_PROVENANCE = ("job", "settings", "source", "source_sha256", "credit")
_FORMULA = re.compile(r"^(?=\s*[=+\-@]|[\t\r])")
_FIRST_COLUMNS = ("time", "station", "lat", "lon", "depth", "y", "x")
_BLOCK_ROWS = 500_000


def provenance(attrs: Mapping[Any, Any]) -> dict[str, Any]:
    """What every saved result says about itself."""
    known = {key: _plain(attrs[key]) for key in _PROVENANCE if key in attrs}
    return {**known, "isopleth_version": version("isopleth"), "isopleth_format": FORMAT_VERSION}


def _plain(value: Any) -> Any:
    """An attribute that NetCDF can hold: JSON for anything but text, numbers and arrays."""
    if isinstance(value, str | int | float | np.number | np.ndarray) and not isinstance(
        value, bool
    ):
        return value
    return json.dumps(value, default=str)


def write_netcdf(result: xr.Dataset, path: Path) -> None:
    data = result.drop_encoding().copy()
    # NetCDF forbids slashes and control characters in a name, and punctuation at its start.
    names = {name: re.sub(r"[/\x00-\x1f]|^\W|\s$", "_", str(name)) for name in data.variables}
    data = data.rename({old: new for old, new in names.items() if old != new})
    for name, variable in data.variables.items():
        variable.attrs = {key: _plain(value) for key, value in variable.attrs.items()}
        if name in data.dims:
            variable.encoding["_FillValue"] = None
        elif variable.ndim and variable.dtype.kind in "fiubM":
            variable.encoding |= {"zlib": True, "complevel": 1}
        if name in data.data_vars and "spatial_ref" in data.coords:
            variable.attrs.pop("grid_mapping", None)
            variable.encoding["grid_mapping"] = "spatial_ref"
    data.attrs = {key: _plain(value) for key, value in data.attrs.items()}
    data.attrs |= {"Conventions": "CF-1.8", **provenance(result.attrs)}
    if set(data.dims) == {"obs"} and "time" in data.coords:
        data.attrs["featureType"] = "point"
    try:
        data.to_netcdf(path, engine="netcdf4")
    except RuntimeError as error:  # how the NetCDF library reports a full disk
        raise OSError(str(error)) from error


def write_csv(result: xr.Dataset, path: Path) -> None:
    """A row for each observation, or for each cell that has a value; units in the headings."""
    data = _mapped(result)
    gridded = "obs" not in data.dims
    if "y" in data.dims and "lat" not in data.coords:
        lat, lon = cell_positions(data)
        data = data.assign_coords(lat=lat.variable, lon=lon.variable)
    measured = [name for name, each in data.items() if each.dtype.kind == "f"]
    columns = [*(name for name in _FIRST_COLUMNS if name in data.coords), *data.data_vars]
    headings = {k: f"{k} [{v.attrs['units']}]" for k, v in data.items() if v.attrs.get("units")}
    dims = list(next(iter(data.values())).dims)
    step = max(1, _BLOCK_ROWS // int(np.prod([data.sizes[dim] for dim in dims[1:]])))
    for start in range(0, max(1, data.sizes[dims[0]]), step):
        block = data.isel({dims[0]: slice(start, start + step)}).to_dataframe(dims).reset_index()
        block = block.dropna(subset=measured, how="all") if gridded and measured else block
        block["lon"] = block["lon"].mask(block["lon"] >= 180, block["lon"] - 360)
        write_table(block[columns].rename(columns=headings), path, append=start > 0)


def write_table(frame: pd.DataFrame, path: Path, append: bool = False) -> None:
    """CSV in which no text can be taken for a formula, marked as UTF-8 for spreadsheets."""
    safe = frame.rename(columns=lambda name: _FORMULA.sub("'", str(name)))
    for name in safe.select_dtypes(exclude=["number", "bool", "datetime", "timedelta"]):
        safe[name] = safe[name].map(lambda cell: _FORMULA.sub("'", str(cell)), na_action="ignore")
    for name in safe.select_dtypes("datetime"):
        unit: Any = "us" if safe[name].dt.microsecond.any() else "s"
        safe[name] = np.datetime_as_string(safe[name].to_numpy(), unit, timezone="UTC")
    with path.open("a" if append else "w", encoding="utf-8-sig", newline="") as stream:
        safe.to_csv(stream, index=False, header=not append)


def _mapped(result: xr.Dataset) -> xr.Dataset:
    """The variables that lie on the map, without side tables such as one row per cluster."""
    for space in ({"obs"}, {"lat", "lon"}, {"y", "x"}):
        allowed = space | {"time"}
        if names := [k for k, v in result.items() if space <= set(v.dims) <= allowed]:
            return result[names]
    raise InputError("This result has no values at positions. Save it as .nc.")


def write_geotiff(result: xr.Dataset, path: Path) -> None:
    """One float32 band for each variable, north up."""
    if not ({"lat", "lon"} <= set(result.dims) or "spatial_ref" in result.coords):
        raise InputError(
            "Only a field on a regular grid fits in a GeoTIFF. Save it as .nc or .csv."
        )
    data = _mapped(result.drop_dims("obs", errors="ignore"))
    if data.sizes.get("time", 1) > 1:
        raise InputError("A GeoTIFF holds one time. Choose one, or save the result as .nc.")
    data = data.isel(time=0, missing_dims="ignore") if "time" in data.dims else data
    if "lat" in data.dims:
        data = data.rename(lat="y", lon="x").rio.write_crs("EPSG:4326")
    for steps in (np.diff(data[axis]) for axis in "yx"):
        if not len(steps) or not np.allclose(steps, steps[0], rtol=0.01):
            raise InputError("A GeoTIFF needs evenly spaced cells. Save the result as .nc or .csv.")
    data = data.sortby("y", ascending=False).sortby("x").transpose("y", "x")
    bands = data.astype(np.float32).to_dataarray("band").drop_attrs(deep=False)
    bands = bands.rio.write_crs(data["spatial_ref"].attrs["crs_wkt"]).rio.write_nodata(np.nan)
    bands.attrs["long_name"] = tuple(map(str, data.data_vars))
    units = [{"units": each.attrs.get("units", "")} for each in data.values()]
    tags = {**provenance(result.attrs), "band_tags": units}
    bands.rio.to_raster(
        path,
        driver="GTiff",
        tags=tags,
        compress="deflate",
        tiled=True,
        windowed=True,
        BIGTIFF="IF_SAFER",
    )
