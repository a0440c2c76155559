"""Read gridded data lazily: NetCDF, Zarr, GeoTIFF and MODIS tiles, from files or from memory."""

from typing import Any

import numpy as np
import pandas as pd
import pyproj
import xarray as xr

from isopleth.errors import InputError
from isopleth.geo import wrap_longitude
from isopleth.io import axes, habits
from isopleth.io.files import Files, Paths, blamed, gather
from isopleth.io.netcdf import chunked, decoded, open_raw
from isopleth.io.numbers import numeric_codes
from isopleth.io.options import ReadOptions
from isopleth.io.report import Report, reading_report

_UNDECLARED_CODES = (-9999.0, -32768.0, -99999.0)
_CODES_UNLESS_METRES = (-999.0, -999.9)  # -999 m is a common sea floor
# Fluxes and heights do take these values, so they are codes only where nothing else comes near.
_CODES_IF_APART, _APART = (-99.0, -99.9, -99.99), 5.0
_SPENT_ATTRS = ("valid_range", "valid_min", "valid_max", "grid_mapping", "coordinates")
_CHECKED = "isopleth_masked"  # in a variable's encoding, so that a second read adds no work


def read_grid(source: Paths | xr.Dataset | xr.DataArray, **options: Any) -> xr.Dataset:
    """Open a grid without loading it, as a Dataset of floats with NaN where data is missing.

    `source` is a path, folder, pattern or URL, a list of them, a Dataset or a DataArray. A
    geographic grid has dimensions time, lat and lon, all ascending, and one that crosses the
    dateline runs on past 180. Any other has y and x. docs/inputs.md lists formats and options.

    >>> sst = xr.DataArray(np.eye(2), {"Latitude": [5, -5], "Longitude": [-170, 170]}, name="sst")
    >>> read_grid(sst)["lon"].values
    array([170., 190.])
    """
    settings = ReadOptions.of(options)
    if isinstance(source, pd.DataFrame):
        raise InputError(
            "A DataFrame is a table: read it with read_observations. To make a grid of it, use "
            'set_index(["time", "lat", "lon"]).to_xarray().'
        )
    if isinstance(source, xr.DataArray):
        source = _as_dataset(source)
    if isinstance(source, xr.Dataset):
        if source.encoding.get("source") or any("source" in v.encoding for v in source.values()):
            source = chunked(source)  # opened from a file, so perhaps not yet loaded
        source = source if "band" in settings.select else _bands_apart(source)
        report = reading_report(source)
        roles = dict(report.roles)
        grid = _in_time_order(_normalised(source, settings, report), report)
        report.roles |= roles
        return grid.assign_attrs(report.attrs())
    with gather(source, settings) as files:
        return grid_from(files, settings)


def grid_from(files: Files, options: ReadOptions) -> xr.Dataset:
    """The grid in files that are already gathered."""
    from isopleth.io.rasters import open_geotiffs, open_modis  # GDAL is slow to import

    report, parts = Report(), []
    rasters = all(file.kind == "tiff" for file in files.members)
    for file in files.members[: 1 if rasters else None]:
        with blamed(files.name if rasters else file.name):
            if rasters:
                raw = open_geotiffs(files.members, options)
            elif file.kind == "hdf4":
                raw = open_modis(file, options)
            elif file.kind in ("netcdf", "zarr"):
                raw = chunked(open_raw(file, options))
            else:
                raise InputError("It is not a grid, or not of one kind with the other files.")
            parts.append(_normalised(raw, options, report))
    with blamed(files.name):
        grid = _in_time_order(_combined(parts), report)
    files.keep = True
    provenance = files.provenance()
    for variable in grid.data_vars.values():
        variable.attrs |= provenance  # so that grid["sst"] still knows where it came from
    return grid.assign_attrs({**provenance, **report.attrs()})


def cell_positions(grid: xr.Dataset | xr.DataArray) -> tuple[xr.DataArray, xr.DataArray]:
    """The latitude and the longitude, in [-180, 180), of every cell's centre, on the map's axes."""
    if "lat" in grid.coords and "lon" in grid.coords:
        lat, lon = xr.broadcast(grid["lat"], grid["lon"].copy(data=wrap_longitude(grid["lon"])))
    else:
        crs = pyproj.CRS.from_cf(grid["spatial_ref"].attrs)
        to_degrees = pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
        y, x = xr.broadcast(grid["y"], grid["x"])
        east, north = to_degrees.transform(x.values, y.values)
        on_earth = np.isfinite(east)
        lat = y.copy(data=np.where(on_earth, north, np.nan))
        lon = x.copy(data=wrap_longitude(np.where(on_earth, east, np.nan)))
    return lat.rename("lat").drop_attrs(deep=False), lon.rename("lon").drop_attrs(deep=False)


def _as_dataset(array: xr.DataArray) -> xr.Dataset:
    provenance = {k: array.attrs[k] for k in ("source", "source_sha256") if k in array.attrs}
    return array.to_dataset(name=array.name or "value").assign_attrs(provenance)


def _bands_apart(data: xr.Dataset) -> xr.Dataset:
    """A lone stack of bands as a variable each, under the numbers or names that they bear."""
    stacks = [name for name, variable in data.items() if "band" in variable.dims]
    if len(stacks) != 1:
        return data
    labels = data.get_index("band")
    numbered = labels.dtype.kind in "iu" and 0 not in labels
    if not labels.is_unique or not (numbered or labels.inferred_type == "string"):
        labels = pd.RangeIndex(1, len(labels) + 1)
    names = [each if isinstance(each, str) else f"band_{each}" for each in labels]
    bands = {name: data[stacks[0]].isel(band=i, drop=True) for i, name in enumerate(names)}
    return data.drop_dims("band").assign(bands)


def _normalised(raw: xr.Dataset, options: ReadOptions, report: Report) -> xr.Dataset:
    report.columns = report.columns or list(map(str, raw.variables))
    data = axes.with_time_axis(axes.with_map_axes(decoded(raw), options, report), options, report)
    space = ("lat", "lon") if "lat" in data.dims else ("y", "x")
    names = [k for k, v in data.items() if set(space) <= set(v.dims) and v.dtype.kind in "fiub"]
    if not names:
        raise InputError("It has no variable of numbers on its grid.")
    # Described variables first, since a job takes the first as its default.
    names.sort(key=lambda name: not {"units", "long_name"} & set(data[name].attrs))
    grid = axes.with_one_level(data[names], options, report)
    strays = [
        k for k, v in grid.coords.items() if v.ndim and k not in ("time", "lat", "lon", *space)
    ]
    grid = grid.drop_vars(strays).transpose(..., *space)
    grid = grid.assign({name: _masked(grid[name], options, report) for name in names})
    if "spatial_ref" in grid.coords:
        for name in names:
            grid[name].encoding["grid_mapping"] = "spatial_ref"
    return grid


def _masked(array: xr.DataArray, options: ReadOptions, report: Report) -> xr.DataArray:
    """Floats, with NaN for the user's codes and for fill values that no attribute declares."""
    codes = numeric_codes(options)
    if array.encoding.get(_CHECKED) and not codes:
        return array
    if codes:
        report.remark(f"missing-value code {', '.join(options.missing)} masked")
    values = array.variable.astype(np.result_type(array.dtype, np.float32), copy=False)
    fill = np.ravel(array.encoding.get("_FillValue") or np.nan).astype(float)[0]
    in_metres = habits.folded(array.attrs.get("units")) in ("m", "meters", "metres")
    undeclared = not abs(fill) < habits.HUGE * 0.999
    if undeclared:
        codes += _UNDECLARED_CODES + _CODES_UNLESS_METRES * (not in_metres)
    how = {"codes": tuple(codes), "if_apart": _CODES_IF_APART * undeclared}
    values = xr.apply_ufunc(
        _without_codes, values, kwargs=how, dask="parallelized", output_dtypes=[values.dtype]
    )
    masked = array.copy(data=values.data, deep=False)
    masked.attrs = {k: v for k, v in array.attrs.items() if k not in _SPENT_ATTRS}
    masked.encoding = {_CHECKED: True}
    return masked


def _without_codes(
    values: np.ndarray, codes: tuple[float, ...], if_apart: tuple[float, ...]
) -> np.ndarray:
    """One chunk, with NaN for huge values and codes. Most codes lie outside its range."""
    values = np.where(np.abs(values) < habits.HUGE * 0.999, values, np.nan)
    low = np.fmin.reduce(values, axis=None, initial=np.inf)
    for code in (*codes, *if_apart):
        if low > code + abs(code) * 1e-6:
            continue
        apart = np.abs(values - code)
        same = apart <= abs(code) * 1e-6
        if code in codes or not ((apart < _APART) & ~same).any():
            values[same] = np.nan
    return values


def _combined(parts: list[xr.Dataset]) -> xr.Dataset:
    """Join files that hold other times or other variables of one grid."""
    if len(parts) == 1:
        return parts[0]
    series: dict[Any, list[xr.DataArray]] = {}
    for part in parts:
        for axis in {"lat", "lon", "y", "x"} & {*part.dims, *parts[0].dims}:
            ours, first = part.coords.get(axis, []), parts[0].coords.get(axis, [])
            if len(ours) != len(first) or not np.allclose(ours, first, rtol=0, atol=1e-4):
                raise InputError("The files lie on different grids. Read them one at a time.")
        for name, array in part.items():
            series.setdefault(name, []).append(array)
    joined = []
    for name, arrays in series.items():
        if len(units := {str(array.attrs.get("units")) for array in arrays}) > 1:
            raise InputError(f"The files give {name!r} in {' and '.join(sorted(units))}. Use one.")
        if len(levels := {axes.level_of(array) for array in arrays} - {""}) > 1:
            raise InputError(f"The files give {name!r} at {' and '.join(sorted(levels))}. Use one.")
        if len(arrays) > 1 and any("time" not in array.coords for array in arrays):
            if all("time" not in part.coords for part in parts):
                raise InputError(f"Several files hold {name!r} and none has times. Read one.")
            arrays = arrays[:1]  # a mask or a height, repeated in every year's file
        if len(arrays) > 1:
            arrays = [
                xr.concat(arrays, "time", coords="minimal", compat="override", join="override")
            ]
        joined.append(arrays[0].to_dataset())
    aligned = {axis: parts[0][axis].variable for axis in parts[0].indexes if axis != "time"}
    joined = [each.assign_coords(aligned) for each in joined]
    return xr.merge(joined, join="outer", compat="override").assign_attrs(parts[0].attrs)


def _in_time_order(grid: xr.Dataset, report: Report) -> xr.Dataset:
    times = grid.indexes.get("time")
    if times is None or (times.is_monotonic_increasing and times.is_unique):
        return grid
    kept = ~times.duplicated() & times.notna()
    report.count((~kept).sum(), "repeated or undated time steps dropped, the first of each kept")
    return grid.isel(time=kept).sortby("time")
