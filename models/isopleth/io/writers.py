"""What every saved result says about itself, and results as CSV."""

import json
import re
from collections.abc import Hashable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from isopleth.errors import InputError
from isopleth.io.grids import cell_positions
from isopleth.io.tiles import cut, each_tile, tile_sizes
from isopleth.progress import Progress

FORMAT_VERSION = 1
_PROVENANCE = ("job", "settings", "source", "source_sha256", "credit")
_FORMULA = re.compile(r"^(?=\s*[=+\-@]|[\t\r])")
_FIRST_COLUMNS = ("time", "station", "lat", "lon", "depth", "y", "x")
WRITING = "Writing the file"


def provenance(attrs: Mapping[Any, Any]) -> dict[str, Any]:
    """What every saved result says about itself."""
    known = {key: plain(attrs[key]) for key in _PROVENANCE if key in attrs}
    return {**known, "isopleth_version": version("isopleth"), "isopleth_format": FORMAT_VERSION}


def plain(value: Any) -> Any:
    """An attribute that NetCDF can hold: JSON for anything but text, numbers and arrays."""
    if isinstance(value, str | int | float | np.number | np.ndarray) and not isinstance(
        value, bool
    ):
        return value
    return json.dumps(value, default=str)


def write_csv(result: xr.Dataset, path: Path, progress: Progress) -> None:
    """A row for each observation, or for each cell that has a value; units in the headings."""
    data = mapped(result)
    dims = list(next(iter(data.values())).dims)
    for _, tile in each_tile(data, tile_sizes(data, dims), progress, WRITING):
        # A chunk can be far larger than a table should be in memory.
        for _, block in cut(tile, tile_sizes(tile, dims)):
            write_table(_as_table(block, dims), path, append=path.exists())


def _as_table(data: xr.Dataset, dims: list[Hashable]) -> pd.DataFrame:
    if "y" in data.dims and "lat" not in data.coords:
        lat, lon = cell_positions(data)
        data = data.assign_coords(lat=lat.variable, lon=lon.variable)
    measured = [name for name, each in data.items() if each.dtype.kind == "f"]
    columns = [*(name for name in _FIRST_COLUMNS if name in data.coords), *data.data_vars]
    headings = {k: f"{k} [{v.attrs['units']}]" for k, v in data.items() if v.attrs.get("units")}
    table = data.to_dataframe(dims).reset_index()
    if "obs" not in dims and measured:
        table = table.dropna(subset=measured, how="all")
    table["lon"] = table["lon"].mask(table["lon"] >= 180, table["lon"] - 360)
    return table[columns].rename(columns=headings)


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


def mapped(result: xr.Dataset) -> xr.Dataset:
    """The variables that lie on the map, without side tables such as one row per cluster."""
    for space in ({"obs"}, {"lat", "lon"}, {"y", "x"}):
        allowed = space | {"time"}
        if names := [k for k, v in result.items() if space <= set(v.dims) <= allowed]:
            return result[names]
    raise InputError("This result has no values at positions. Save it as .nc.")
