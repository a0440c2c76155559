"""Open NetCDF and Zarr lazily, and decode what CF encodes."""

import warnings
from typing import Any

import netCDF4
import numpy as np
import pandas as pd
import xarray as xr
from dask.array.core import normalize_chunks

from isopleth.io import untrusted
from isopleth.io.calendars import decode_times, finest, real_days
from isopleth.io.files import File, check_cells
from isopleth.io.options import ReadOptions

_CHUNK_BYTES = 32_000_000
_SAMPLE_SIDE, _SAMPLE_CELLS = 300, 90_000
_MOST_CODES = 10

# By default each open file keeps its last 64 MB, and xarray keeps 128 files open, so a pass over
# yearly files would hold 8 GB. We read whole chunks, which need no cache. This is HDF5's own size.
netCDF4.set_chunk_cache(2**20)


def open_raw(file: File, options: ReadOptions) -> xr.Dataset:
    """The file's variables as stored. Nothing is read yet, not even the coordinates."""
    if options.untrusted:
        (untrusted.check_zarr if file.kind == "zarr" else untrusted.check_hdf5)(file.path)
    engine: dict[str, Any] = {"engine": "netcdf4"}
    if file.kind == "zarr":
        engine = {"engine": "zarr", "consolidated": False}
    data = xr.open_dataset(file.path, decode_cf=False, create_default_indexes=False, **engine)
    # Coordinates are read whole; so is an upload, sooner or later.
    read_whole = data.variables if options.untrusted else data.coords
    check_cells(sum(data.variables[name].size for name in read_whole), options)
    return data


def chunked(data: xr.Dataset) -> xr.Dataset:
    """Dask chunks made of whole stored chunks, or of whole rows where the file has none."""

    def chunks(variable: xr.Variable) -> dict[Any, Any]:
        stored = variable.encoding.get("preferred_chunks", {})
        last = variable.dims[-1]
        unit = [stored.get(d, n if d == last else 1) for d, n in variable.sizes.items()]
        # A map too large for one chunk is cut finer, so that a field's tasks are short.
        limit = _CHUNK_BYTES // (4 if 8 * np.prod(variable.shape[-2:]) > _CHUNK_BYTES else 1)
        sizes = normalize_chunks("auto", variable.shape, limit, np.float64, tuple(unit))
        return dict(zip(variable.dims, sizes, strict=True))

    large = {k: v.variable for k, v in data.items() if v.ndim > 1 and v.size and not v.chunks}
    return data.assign({name: variable.chunk(chunks(variable)) for name, variable in large.items()})


def decoded(raw: xr.Dataset) -> xr.Dataset:
    """Unpacked values, NaN for fill and invalid ones, text as text and times as dates."""
    data = _plain_indexes(raw).copy()
    invalid = {}
    for name, variable in data.variables.items():
        if variable.dtype.kind in "iuf" and "source" in variable.encoding | raw.encoding:
            _declare_default_fill(variable)
        if name in data.data_vars and (outside := _outside_valid_range(variable)) is not None:
            invalid[name] = outside
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", xr.SerializationWarning)  # several fill values: all masked
        data = xr.decode_cf(data, decode_times=False, decode_timedelta=False)
    for name, outside in invalid.items():
        data[name] = data[name].copy(data=data[name].variable.where(~outside).data)
    for name, variable in list(data.variables.items()):
        if " since " in str(variable.attrs.get("units")) and variable.dtype.kind in "iuf":
            if variable.ndim <= 1 or "time" in str(name).lower():
                attrs = {k: v for k, v in variable.attrs.items() if k not in ("units", "calendar")}
                times = finest(decode_times(np.asarray(variable.values), variable.attrs))
                data[name] = (variable.dims, times, attrs)
        elif variable.dtype.kind == "O" and variable.dims == (name,):
            data[name] = (variable.dims, finest(real_days(variable.values)), variable.attrs)
    return data


def _plain_indexes(data: xr.Dataset) -> xr.Dataset:
    """NumPy coordinates in place of pandas' stacked indexes, periods and zoned times."""
    for name, index in data.indexes.items():
        if isinstance(index, pd.MultiIndex) and name in data.dims:
            data = data.reset_index(name)
        elif isinstance(index, pd.PeriodIndex):
            data = data.assign_coords({name: index.to_timestamp().to_numpy()})
        elif isinstance(index, pd.DatetimeIndex) and index.tz:
            data = data.assign_coords({name: index.tz_convert(None).to_numpy()})
    return data


def _declare_default_fill(variable: xr.Variable) -> None:
    """A cell that was never written holds NetCDF's default, which no attribute names."""
    declared = {"_FillValue", "missing_value"} & {*variable.attrs, *variable.encoding}
    packed = "scale_factor" in variable.attrs
    if (
        not declared
        and variable.dtype.itemsize > 1
        and (variable.dtype.kind == "f" or variable.ndim > 1 or packed)
    ):
        default = netCDF4.default_fillvals.get(variable.dtype.str[1:])
        if default is not None:
            variable.attrs["_FillValue"] = variable.dtype.type(default)


def _outside_valid_range(variable: xr.Variable) -> xr.Variable | None:
    attrs = variable.attrs
    limits = np.ravel(attrs.get("valid_range", [attrs.get("valid_min"), attrs.get("valid_max")]))
    numeric = [isinstance(limit, int | float | np.number) for limit in limits]
    if variable.dtype.kind not in "iuf" or len(limits) != 2 or not any(numeric):
        return None
    low, high = np.where(numeric, limits, [-np.inf, np.inf]).astype(float)
    # CF states the range in packed units, but some producers give it unpacked, as floats.
    unpacked = "scale_factor" in attrs and any(isinstance(x, float | np.floating) for x in limits)
    if unpacked or "scale_factor" in variable.encoding or "_Unsigned" in attrs or low >= high:
        return None
    return None if _is_stale(variable, low, high) else (variable < low) | (variable > high)


def _is_stale(variable: xr.Variable, low: float, high: float) -> bool:
    """Whether a range has outlived a change of units or the making of anomalies.

    xarray keeps attributes through arithmetic. What a true range shuts out is a few codes or, in
    a file's own values, the odd wild one.
    """
    middle, room = {}, _SAMPLE_CELLS
    for dim, size in reversed(variable.sizes.items()):
        length = max(1, min(size, room, _SAMPLE_SIDE if variable.ndim > 1 else room))
        middle[dim], room = slice((size - length) // 2, (size + length) // 2), room // length
    values = np.unique(variable.isel(middle).values)
    outside = int(np.count_nonzero((values < low) | (values > high)))
    return outside > max(_MOST_CODES, len(values) / 4 if "source" in variable.encoding else 0)
