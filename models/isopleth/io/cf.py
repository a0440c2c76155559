"""Results in the CF conventions, as NetCDF or Zarr.

xarray writes the layout and the small variables. The large ones are then filled a tile at a time.
"""

import re
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
import xarray as xr

from isopleth.io import tiles
from isopleth.io.atomic import cause_of_failure
from isopleth.io.writers import WRITING, plain, provenance
from isopleth.progress import Progress, part


def write_netcdf(result: xr.Dataset, path: Path, progress: Progress) -> None:
    """NetCDF-4, deflated."""
    layout, groups = _split(_described(result))
    for name, variable in layout.variables.items():
        if name not in layout.dims and variable.ndim and variable.dtype.kind in "fiubM":
            variable.encoding |= {"zlib": True, "complevel": 1}
        if variable.chunks:
            variable.encoding["chunksizes"] = variable.data.chunksize
    # HDF5 takes one thread at a time, and tasks may be reading. No worker writes, so this lock
    # will do where xarray would choose a cluster's.
    lock = xr.backends.netCDF4_.NETCDF4_PYTHON_LOCK
    try:
        with xr.backends.NetCDF4DataStore.open(path, "w", lock=lock) as store:
            layout.dump_to_store(store)
            file = store.ds
            with lock:
                file.set_auto_maskandscale(False)
                for name in (name for group in groups for name in group.data_vars):
                    file[name].set_var_chunk_cache(size=1)  # whole chunks need none

            def put(window: tiles.Window, tile: xr.Dataset) -> None:
                for name, values in tile.variables.items():
                    with lock:
                        tiles.fill({name: file[name]}, window, {name: values})

            _fill(groups, put, progress)
    except RuntimeError as error:
        if not str(error).startswith("NetCDF"):
            raise
        raise cause_of_failure(path, error) from error
    except PermissionError as error:  # NetCDF's word for any failure to start a file
        raise cause_of_failure(path, error.strerror) from error


def write_zarr(result: xr.Dataset, path: Path, progress: Progress) -> None:
    """Zarr's format 2, which GDAL and the NetCDF library read too."""
    import zarr

    layout, groups = _split(_described(result))
    # Zarr writes in the background. Even on Ctrl-C, wait for it before the folder is removed.
    with ThreadPoolExecutor(1) as writer:
        writer.submit(layout.to_zarr, path, zarr_format=2, compute=False).result()
        store = zarr.open_group(path, mode="r+", use_consolidated=False)

        def put(window: tiles.Window, tile: xr.Dataset) -> None:
            arrays = {name: store[str(name)] for name in tile.data_vars}
            writer.submit(tiles.fill, arrays, window, tile.variables).result()

        _fill(groups, put, progress)


def _described(result: xr.Dataset) -> xr.Dataset:
    """With names and attributes that both formats take."""
    data = result.drop_encoding().copy()
    # NetCDF forbids slashes and control characters in a name, and punctuation at its start.
    names = {name: re.sub(r"[/\\\x00-\x1f]|^\W|\s$", "_", str(name)) for name in data.variables}
    data = data.rename({old: new for old, new in names.items() if old != new})
    for name, variable in data.variables.items():
        variable.attrs = {key: plain(value) for key, value in variable.attrs.items()}
        if name in data.dims:
            variable.encoding["_FillValue"] = None
        if name in data.data_vars and "spatial_ref" in data.coords:
            variable.attrs.pop("grid_mapping", None)
            variable.encoding["grid_mapping"] = "spatial_ref"
    data.attrs = {key: plain(value) for key, value in data.attrs.items()}
    data.attrs |= {"Conventions": "CF-1.8", **provenance(result.attrs)}
    if set(data.dims) == {"obs"} and "time" in data.coords:
        data.attrs["featureType"] = "point"
    return data


def _split(data: xr.Dataset) -> tuple[xr.Dataset, list[xr.Dataset]]:
    """The data with stand-ins for its large variables, and those in groups of equal dimensions."""
    large: dict[tuple[Hashable, ...], dict[Hashable, xr.Variable]] = {}
    for name, variable in data.variables.items():
        if (
            variable.dtype.kind in "fiub"
            and variable.size
            and variable.ndim > (not variable.chunks)
        ):
            large.setdefault(variable.dims, {})[name] = variable.copy(deep=False)
        else:
            variable.load()
    groups = [xr.Dataset(variables, attrs=data.attrs) for variables in large.values()]
    for group in groups:
        chunks = tuple(max(lengths) for lengths in _sizes(group).values())
        for name, each in group.variables.items():
            data.variables[name].data = da.empty(each.shape, chunks=chunks, dtype=each.dtype)
    return data, groups


def _sizes(group: xr.Dataset) -> tiles.Sizes:
    return tiles.tile_sizes(group, next(iter(group.values())).dims)


def _fill(
    groups: list[xr.Dataset], put: Callable[[tiles.Window, Any], None], progress: Progress
) -> None:
    ends = np.cumsum([0, *(group.nbytes for group in groups)])
    for group, start, stop in zip(groups, ends, ends[1:], strict=False):
        share = part(progress, start / ends[-1], stop / ends[-1])
        for window, tile in tiles.each_tile(group, _sizes(group), share, WRITING):
            put(window, tile)
