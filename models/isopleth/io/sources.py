"""Read whatever a user names, as observations or as a grid."""

import os
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from isopleth import datasets
from isopleth.errors import InputError, unknown
from isopleth.io.files import File, Files, Paths, blamed, gather
from isopleth.io.grids import grid_from, read_grid
from isopleth.io.netcdf import open_raw
from isopleth.io.observations import observations_from, read_observations
from isopleth.io.options import ROLES, ReadOptions
from isopleth.io.report import Report
from isopleth.io.stations import holds_stations
from isopleth.io.tables import read_table
from isopleth.progress import Progress, silent


def read_any(
    source: Paths | pd.DataFrame | pd.Series | xr.Dataset | xr.DataArray,
    *,
    progress: Progress = silent,
    **options: Any,
) -> xr.Dataset:
    """Observations (on the dimension "obs") or a grid, from a data set's name, files or memory."""
    settings = ReadOptions.of(options)
    if isinstance(source, pd.Series):
        source = source.to_frame("value" if source.name is None else source.name)
    if isinstance(source, pd.DataFrame):
        return read_observations(source, **options)
    if isinstance(source, xr.Dataset | xr.DataArray):
        layout = source.coords.to_dataset() if isinstance(source, xr.DataArray) else source
        reader = read_observations if holds_stations(layout, settings) else read_grid
        return reader(source, **options)
    names = _listed(source)
    if files_named(names, settings) is None:
        return datasets.load(names[0], progress=progress, **options)
    with gather(names, settings) as files:
        return from_files(files)


def files_named(source: Any, options: ReadOptions) -> list[Any] | None:
    """The paths, patterns or URLs in a source; None for a data set's name or data in memory."""
    if isinstance(source, pd.DataFrame | pd.Series | xr.Dataset | xr.DataArray):
        return None
    names = _listed(source)
    if len(names) == 1 and isinstance(name := names[0], str) and not options.untrusted:
        # A folder of downloads may share its data set's name.
        if name in datasets.CATALOGUE and not Path(name).is_file():
            return None
        if name.replace("-", "").isalnum() and not Path(name).exists():
            raise unknown("file or data set", name, datasets.CATALOGUE)
    return names


def _listed(source: Paths) -> list[Any]:
    return [source] if isinstance(source, str | os.PathLike) else list(source)


def from_files(files: Files) -> xr.Dataset:
    """Observations or a grid, from files that are already gathered."""
    gridded = {is_grid(file, files.options) for file in files.members}
    if len(gridded) > 1:
        raise InputError(f"{files.name}: these mix tables and grids. Read one kind at a time.")
    return (grid_from if gridded.pop() else observations_from)(files, files.options)


def is_grid(file: File, options: ReadOptions) -> bool:
    if file.kind not in ("netcdf", "zarr"):
        return file.kind in ("tiff", "hdf4")
    with blamed(file.name), open_raw(file, options) as data:
        return not holds_stations(data, options)


def columns_of(source: Paths, **options: Any) -> list[str]:
    """The names that a role can be given to, in files that may not be readable until one is."""
    settings = ReadOptions.of({k: v for k, v in options.items() if k not in ROLES})
    with gather(source, settings) as files, blamed((file := files.members[0]).name):
        if file.kind in ("netcdf", "zarr"):
            with open_raw(file, settings) as data:
                return list(map(str, data.variables))
        return list(read_table(file, settings, Report()).attrs)
