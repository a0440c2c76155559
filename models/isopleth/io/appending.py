"""Save rows of observations that come a batch at a time, in the formats of `save`."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import netCDF4
import numpy as np
import xarray as xr

from isopleth.io.atomic import atomic, cause_of_failure
from isopleth.io.cf import write_netcdf
from isopleth.io.writers import write_csv
from isopleth.progress import silent

_CHUNK_ROWS = 8192
_TIME = {"units": "microseconds since 1970-01-01", "calendar": "proleptic_gregorian"}


@contextmanager
def appending(path: Path, overwrite: bool = False) -> Iterator[Callable[[xr.Dataset], None]]:
    """A function that adds a Dataset on "obs" to a .nc or .csv file, made whole or not at all.

    A batch is written in the background while the caller makes the next.
    """
    write = APPENDERS[path.suffix.lower()]
    with atomic(path, overwrite) as partial, ThreadPoolExecutor(1) as pool:
        writing = pool.submit(lambda: None)

        def append(batch: xr.Dataset) -> None:
            nonlocal writing
            writing.result()
            writing = pool.submit(write, batch, partial)

        yield append
        writing.result()


def _append_csv(batch: xr.Dataset, path: Path) -> None:
    write_csv(batch, path, silent)


def _append_netcdf(batch: xr.Dataset, path: Path) -> None:
    batch = _with_counted_times(batch)
    try:
        if not path.exists():
            _start_netcdf(batch, path)
        # HDF5 takes one thread at a time, and the next batch may be coming from a NetCDF file.
        with xr.backends.netCDF4_.NETCDF4_PYTHON_LOCK, netCDF4.Dataset(path, "a") as file:
            file.set_auto_maskandscale(False)
            start = len(file.dimensions["obs"])
            for name, column in file.variables.items():
                column[start : start + batch.sizes["obs"]] = batch[name].values
    except (RuntimeError, PermissionError) as error:  # how NetCDF reports a full disk
        raise cause_of_failure(path, error) from error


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
    layout.to_netcdf(path, engine="netcdf4", unlimited_dims=["obs"])


APPENDERS = {".nc": _append_netcdf, ".csv": _append_csv}
