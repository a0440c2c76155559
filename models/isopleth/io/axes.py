"""Give a grid's dimensions their usual names and order, whatever its producer called them."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import pyproj
import xarray as xr

from isopleth.errors import InputError, unknown
from isopleth.geo import wrap_longitude
from isopleth.io import untrusted
from isopleth.io.assembly import COORDINATE_ATTRS
from isopleth.io.calendars import finest
from isopleth.io.columns import Table
from isopleth.io.dates import read_times
from isopleth.io.habits import folded
from isopleth.io.options import NONE, ReadOptions
from isopleth.io.report import Report
from isopleth.io.stations import role_variable

_PROJECTED = {
    "y": ("y", "rlat", "northing", "projectionycoordinate", "gridlatitude"),
    "x": ("x", "rlon", "easting", "projectionxcoordinate", "gridlongitude"),
}
_MOST_CHOICES = 1000
_VERTICAL = ("lev", "depth", "height", "pressure")
_ELAPSED = {"s", "seconds", "minutes", "h", "hours", "d", "days", "months"}


def with_map_axes(data: xr.Dataset, options: ReadOptions, report: Report) -> xr.Dataset:
    """Dimensions lat and lon; or y and x, with a CRS or with positions for every cell."""
    lat, lon = (role_variable(data, role, options) for role in ("lat", "lon"))
    for name in filter(None, (lat, lon)):
        if folded(data[name].attrs.get("units")) in ("rad", "radian", "radians"):
            data = data.assign_coords({name: (data[name].dims, np.degrees(data[name].values))})
    y, x = (_projected_axis(data, axis) for axis in "yx")
    crs = _crs(data, options)
    plain = crs is None or (crs.is_geographic and not crs.is_derived)
    if lat and lon and data[lat].ndim == data[lon].ndim == 1 and (plain or not (y and x)):
        if data[lat].dims == data[lon].dims:
            raise InputError("It holds stations, not a grid. Read it with read_observations.")
    elif y and x and crs is not None:
        report.roles |= {"lat": y, "lon": x, "crs": _crs_name(crs)}
        if not plain:
            import rioxarray  # noqa: F401 (adds the .rio accessor, and is slow to import)

            data = _renamed(data, {y: "y", x: "x"})
            return (
                _in_metres(data, crs)
                .drop_vars([lat, lon], errors="ignore")
                .rio.write_crs(crs, grid_mapping_name="spatial_ref")
            )
        lat, lon = y, x
    elif lat and lon and data[lat].ndim == 2 and data[lat].dims == data[lon].dims:
        report.roles |= {"lat": lat, "lon": lon}
        data = _renamed(data.set_coords([lat, lon]), {lat: "lat", lon: "lon"})
        data = _renamed(data, dict(zip(data["lat"].dims, "yx", strict=True)))
        return data.assign_coords(lon=data["lon"].copy(data=wrap_longitude(data["lon"])))
    else:
        raise InputError(
            f"It has no latitude and longitude among {', '.join(map(str, data.variables))[:200]}. "
            "Name them with lat= and lon=, or give the system of x and y, as in crs=EPSG:32633."
        )
    report.roles |= {"lat": lat, "lon": lon}
    data = _renamed(_as_dimension(_as_dimension(data, lat), lon), {lat: "lat", lon: "lon"})
    return _ascending(data.drop_vars("spatial_ref", errors="ignore"), report)


def _projected_axis(data: xr.Dataset, axis: str) -> str | None:
    for name in data.dims:
        attrs = data[name].attrs
        marks = {folded(name), folded(attrs.get("standard_name")), folded(attrs.get("axis"))}
        if name in data.variables and marks & set(_PROJECTED[axis]):
            return str(name)
    return None


def _crs(data: xr.Dataset, options: ReadOptions) -> pyproj.CRS | None:
    marks = {"grid_mapping_name", "crs_wkt", "spatial_ref"}
    mappings = [v.attrs for v in data.variables.values() if marks & set(v.attrs)]
    if options.untrusted:
        untrusted.check_crs(f"{options.crs} {mappings}")
    try:
        if options.crs:
            return pyproj.CRS(options.crs)
        return pyproj.CRS.from_cf(mappings[0]) if mappings else None
    except (pyproj.exceptions.CRSError, KeyError) as error:
        raise InputError(
            f"Its CRS is not known ({error}). Pass one, as in crs=EPSG:32633."
        ) from error


def _crs_name(crs: pyproj.CRS) -> str:
    named = crs.name not in ("unknown", "undefined", "unnamed") or not crs.coordinate_operation
    return crs.name if named else crs.coordinate_operation.method_name  # type: ignore[union-attr]


def _in_metres(data: xr.Dataset, crs: pyproj.CRS) -> xr.Dataset:
    for axis in "yx":
        if data[axis].attrs.get("units") == "km" and crs.axis_info[0].unit_name == "metre":
            data = data.assign_coords({axis: (axis, data[axis].values * 1000.0, {"units": "m"})})
    return data


def _renamed(data: xr.Dataset, names: dict[Any, str]) -> xr.Dataset:
    names = {old: new for old, new in names.items() if old != new}
    in_the_way = [new for new in names.values() if new in data.variables and new not in names]
    return data.drop_vars(in_the_way).rename(names)


def _as_dimension(data: xr.Dataset, name: str) -> xr.Dataset:
    (dim,) = data[name].dims
    return data if dim == name else data.set_coords(name).swap_dims({dim: name})


def _ascending(data: xr.Dataset, report: Report) -> xr.Dataset:
    """Latitudes from south to north, and longitudes eastward from the region's western edge."""
    lat, lon = (data[name].values.astype(np.float64) for name in ("lat", "lon"))
    if not (lat.size and lon.size):
        raise InputError("The grid has no cells. Choose a larger region; its latitudes ascend.")
    if not ((np.abs(lat) <= 90.001).all() and (np.abs(lon) <= 720).all()):
        raise InputError(
            "Its latitudes or longitudes are not degrees. Pass lat= and lon=, or crs=."
        )
    wrapped = wrap_longitude(lon)
    meridians, columns = np.unique(wrap_longitude(wrapped.round(5)), return_index=True)
    report.count(len(lon) - len(columns), "repeated meridians dropped")
    gaps = np.diff(meridians, prepend=meridians[-1] - 360)
    # A region starts after its widest gap; a whole globe has none, and starts at -180.
    west = int(gaps.argmax()) if gaps.max() > 1.5 * np.median(gaps) else 0
    columns = np.roll(columns, -west)
    rows = np.argsort(lat, kind="stable")
    eastward = np.unwrap(wrapped[columns], period=360)
    data = data.isel(lat=_indexer(rows), lon=_indexer(columns))
    return data.assign_coords(
        lat=("lat", lat[rows], COORDINATE_ATTRS["lat"]),
        lon=("lon", eastward, COORDINATE_ATTRS["lon"]),
    )


def _indexer(order: np.ndarray) -> np.ndarray | slice:
    """A slice where one will do: it copies nothing and keeps the chunks."""
    if (np.diff(order) == 1).all():
        return slice(order[0], order[-1] + 1)
    return slice(None, None, -1) if (np.diff(order) == -1).all() and order[-1] == 0 else order


def with_time_axis(data: xr.Dataset, options: ReadOptions, report: Report) -> xr.Dataset:
    """Name the axis of dates "time", if there is one."""
    if options.time == NONE:
        return data
    dated = [str(k) for k, v in data.variables.items() if v.ndim == 1 and _holds_dates(v)]
    name = role_variable(data, "time", options)
    if not options.time and name not in dated:
        named = [str(dim) for dim in data.dims if folded(dim) in ("time", "t", "year")]
        name = next(iter([*(each for each in dated if each in data.dims), *named, name]))
    if name is None or data[name].ndim > 1:
        return data
    report.roles["time"] = name
    if data[name].ndim:
        data = _as_dimension(data, name)
    data = _renamed(data, {name: "time"})
    if "time" in data.variables:
        times = data["time"].values
        if folded(name) == "year" and times.dtype.kind in "iu":
            times = (times - 1970).astype("M8[Y]").astype("M8[s]")
        elif times.ndim and not _holds_dates(data["time"].variable):
            times = _written_dates(data["time"], options)
        data = data.assign_coords(time=(data["time"].dims, finest(times)))
    return data


def _written_dates(axis: xr.DataArray, options: ReadOptions) -> np.ndarray:
    """Dates from text, decimal years or digits such as 198001. Other labels stay as they are."""
    labels = axis.values
    if labels.dtype.kind in "fiu":
        years = (labels >= 1600) & (labels < 2300)
        stamps = (labels >= 160_001) & (labels < 23_000_000) & (labels % 1 == 0)
        # Hours or days from an unstated origin must not pass for dates.
        if not (years | stamps).all() or folded(axis.attrs.get("units")) in _ELAPSED:
            return labels
    elif labels.dtype.kind not in "UO":
        return labels
    try:
        table = Table(pd.DataFrame({"time": labels}), {"time": {}})
        times = read_times(table, {"time": "time"}, options)[0]
    except InputError:
        return labels
    return labels if times is None else times.to_numpy()


def _holds_dates(variable: xr.Variable) -> bool:
    return variable.dtype.kind == "M" or (
        variable.dtype.kind == "O" and variable.size > 0 and hasattr(variable.values[0], "calendar")
    )


def with_one_level(data: xr.Dataset, options: ReadOptions, report: Report) -> xr.Dataset:
    """Choose along every dimension that is neither time nor space: as asked, or else the first."""
    if options.depth_range:
        raise InputError("depth_range is for tables. Choose a grid's level, as in select=depth:25.")
    if "expver" in data.dims and "expver" not in options.select:
        data = data.max("expver", keep_attrs=True)  # ERA5's final and early data never overlap
    extra = [str(dim) for dim in data.dims if dim not in ("time", "lat", "lon", "y", "x")]
    if strangers := [name for name in options.select if name not in extra]:
        raise unknown("extra dimension", strangers[0], extra)
    for dim in extra:
        labels = data[dim].values
        at = _place(dim, labels, options.select[dim]) if dim in options.select else 0
        is_depth = "depth" in f"{dim} {data[dim].attrs.get('standard_name')}".lower()
        if dim not in options.select and is_depth and labels.dtype.kind in "fi":
            at = int(np.abs(labels).argmin())
        if len(labels) > 1:
            report.choices[dim] = [_label(each) for each in labels[:_MOST_CHOICES]]
            how = "" if dim in options.select else f"; choose another with select={dim}:VALUE"
            report.remark(f"read at {_label(labels[at])}, one of {len(labels)}{how}", dim)
        data = data.isel({dim: at})
    return data


def level_of(array: xr.DataArray) -> str:
    """The depth, height or pressure at which a variable was read, or nothing if it has none."""
    return ", ".join(
        f"{name} {each.item():.4g}"
        for name, each in array.coords.items()
        if not each.ndim
        and each.dtype.kind in "fiu"
        and ("positive" in each.attrs or any(word in folded(name) for word in _VERTICAL))
    )


def _label(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float | np.floating) else str(value)


def _place(dim: Hashable, labels: np.ndarray, wanted: Any) -> int:
    names = [_label(each) for each in labels]
    if _label(wanted) in names:
        return names.index(_label(wanted))
    number = pd.to_numeric(str(wanted), errors="coerce")
    if labels.dtype.kind in "fiu" and (close := np.isclose(labels, number, rtol=1e-3)).any():
        return int(close.argmax())
    raise unknown(str(dim), wanted, names)
