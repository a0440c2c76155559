"""Save rows of observations that come a batch at a time, in the formats of `save`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import netCDF4
import numpy as np
import xarray as xr

from isopleth.io.atomic import atomic, cause_of_failure
from isopleth.io.cf import write_netcdf
from isopleth.io.writers import write_csv
from isopleth.progress import silent

_CHUNK_ROWS = 32_768
_TIME = {"units": "microseconds since 1970-01-01", "calendar": "proleptic_gregorian"}


def save_batches(batches: Iterable[xr.Dataset], path: Path, overwrite: bool = False) -> None:
    """Write Datasets on "obs" one after another, as .nc or .csv, whole or not at all."""
    with atomic(path, overwrite) as partial:
        APPENDERS[path.suffix.lower()](batches, partial)


def _append_csv(batches: Iterable[xr.Dataset], path: Path) -> None:
    for batch in batches:
        write_csv(batch, path, silent)


def _append_netcdf(batches: Iterable[xr.Dataset], path: Path) -> None:
    rest = map(_with_counted_times, batches)
    first = next(rest)
    _start_netcdf(first, path)
    with _writing(path):
        file = netCDF4.Dataset(path, "a")
        file.set_auto_maskandscale(False)
        for column in file.variables.values():
            column.set_var_chunk_cache(size=32 * _CHUNK_ROWS)
    try:
        for batch in chain([first], rest):
            with _writing(path):
                start = len(file.dimensions["obs"])
                for name, column in file.variables.items():
                    column[start : start + batch.sizes["obs"]] = batch[name].values
    finally:
        with _writing(path):
            file.close()


def _with_counted_times(batch: xr.Dataset) -> xr.Dataset:
    """xarray would choose units that suit the first batch alone."""
    counts = batch["time"].values.astype("M8[us]").view(np.int64)
    return batch.assign_coords(time=("obs", counts, batch["time"].attrs | _TIME))


def _start_netcdf(batch: xr.Dataset, path: Path) -> None:
    """A file with no rows yet, which says about itself what any saved result does."""
    write_netcdf(batch.isel(obs=slice(1)), path, silent)
    layout = xr.load_dataset(path, decode_cf=False).isel(obs=slice(0)).drop_encoding()
    for column in layout.variables.values():
        column.encoding = {
            "chunksizes": (_CHUNK_ROWS,),
            "zlib": column.dtype.kind != "U",
            "complevel": 1,
        }
    with _disk_errors(path):
        layout.to_netcdf(path, engine="netcdf4", unlimited_dims=["obs"])


@contextmanager
def _disk_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, PermissionError) as error:  # how NetCDF reports a full disk
        raise cause_of_failure(path, error) from error


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    """HDF5 takes one thread at a time, and the next batch may be coming from a NetCDF file."""
    with _disk_errors(path), xr.backends.netCDF4_.NETCDF4_PYTHON_LOCK:
        yield


APPENDERS = {".nc": _append_netcdf, ".csv": _append_csv}
