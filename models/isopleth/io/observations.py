"""Read station data: tables and station NetCDF, from files or from memory."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from isopleth.errors import InputError
from isopleth.geo import wrap_longitude
from isopleth.io.calendars import finest
from isopleth.io.columns import Table
from isopleth.io.files import Files, Paths, blamed, gather
from isopleth.io.options import ROLES, ReadOptions
from isopleth.io.report import Report, reading_report
from isopleth.io.rows import clean_rows
from isopleth.io.stations import flatten
from isopleth.io.tables import from_frame, read_table

COORDINATE_ATTRS = {
    "time": {"standard_name": "time"},
    "lat": {"standard_name": "latitude", "units": "degrees_north"},
    "lon": {"standard_name": "longitude", "units": "degrees_east"},
    "depth": {"standard_name": "depth", "units": "m", "positive": "down"},
    "station": {"long_name": "station"},
}
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_KEPT_ATTRS = ("units", "long_name", "standard_name")


def read_observations(
    source: Paths | pd.DataFrame | xr.Dataset | xr.DataArray, **options: Any
) -> xr.Dataset:
    """Read measurements at points, as a Dataset on "obs" in time order.

    `source` is a path, folder, pattern or URL, a list of them, a DataFrame or a Dataset. The
    coordinates are time (UTC), lat, lon, and station and depth (m) where known. docs/inputs.md
    lists the formats and the options.

    >>> table = pd.DataFrame({"Date": ["2019-04-03"], "Lat": "54.5 N", "Lon": 350, "T [°C]": 7})
    >>> obs = read_observations(table)
    >>> obs["lon"].item(), obs["T"].attrs["units"]
    (-10.0, '°C')
    """
    settings = ReadOptions.of(options)
    if isinstance(source, xr.DataArray):
        source = source.to_dataset(name=source.name or "value")
    if isinstance(source, xr.Dataset):
        if _is_tidy(source) and not (settings.roles or settings.position or settings.missing):
            return _retouched(source, settings)
        table, attrs = flatten(source, settings), source.attrs
    elif isinstance(source, pd.DataFrame):
        table, attrs = from_frame(source), {}
    else:
        with gather(source, settings) as files:
            return observations_from(files, settings)
    report = Report()
    return _assembled([clean_rows(table, settings, report)], attrs, settings, report)


def observations_from(files: Files, options: ReadOptions) -> xr.Dataset:
    """The observations in files that are already gathered."""
    report, tables = Report(), []
    with ThreadPoolExecutor(1) as pool:
        # Hashing needs no GIL, so it runs beside parsing.
        provenance = pool.submit(files.provenance)
        for file in files.members:
            with blamed(file.name):
                tables.append(clean_rows(read_table(file, options, report), options, report))
        with blamed(files.name):
            return _assembled(tables, provenance.result(), options, report)


def _assembled(
    tables: list[Table], attrs: dict[Any, Any], options: ReadOptions, report: Report
) -> xr.Dataset:
    rows, described, shared = _joined([table for table in tables if len(table.frame)], report)
    rows = _without_repeats(rows, shared, report)
    # Taking each column in this order is also the one copy that makes it the Dataset's own.
    times = rows["time"].to_numpy().view(np.int64) if "time" in rows else np.zeros(len(rows))
    order = np.argsort(times, kind="stable")
    coords = {role: _coordinate(rows[role], order) for role in ROLES if role in rows}
    variables = {}
    for name, known in described.items():
        if rows[name].notna().any():
            kept = {key: known[key] for key in _KEPT_ATTRS if known.get(key)}
            variables[name] = ("obs", rows[name].to_numpy().take(order), kept)
        else:
            report.remark("has no values, left out", name)
    if not variables:
        raise InputError(f"It has no usable values. {_reasons(report)}")
    obs = _within_depths(xr.Dataset(variables, coords), options, report)
    report.rows_kept = obs.sizes["obs"]
    return obs.assign_attrs({**attrs, **report.attrs()})


def _coordinate(column: pd.Series, order: np.ndarray) -> tuple[str, np.ndarray, dict[str, str]]:
    if column.name == "station":
        stations = column.astype("category").cat
        codes, names = stations.codes.to_numpy(), stations.categories
        # Fixed width is quicker to sort and compare, but one long name would widen every row.
        short = max(map(len, names), default=0) <= 40
        values = np.array([*names, ""], dtype=str if short else object).take(codes.take(order))
    else:
        values = finest(column.to_numpy().take(order))
    return "obs", values, COORDINATE_ATTRS[str(column.name)]


def _reasons(report: Report) -> str:
    return "".join(f"{note}. " for note in report.notes[:6]) + "Check its columns and codes."


def _joined(
    tables: list[Table], report: Report
) -> tuple[pd.DataFrame, dict[str, dict[str, Any]], list[str]]:
    """All rows, each measurement's attributes, and the columns that every table has."""
    if not tables:
        raise InputError(f"It has no usable rows. {_reasons(report)}")
    if len({"time" in table.frame for table in tables}) > 1:
        raise InputError("Some of these files have times and some have none. Read them apart.")
    units: dict[str, set[str]] = defaultdict(set)
    for table in tables:
        for name in table.attrs:
            units[name] |= {table.units(name)} - {""}
    frames, described = [], dict[str, dict[str, Any]]()
    for table in tables:
        apart = {n: f"{n} [{table.units(n)}]" for n in table.attrs if len(units[n]) > 1}
        for name, known in table.attrs.items():
            described.setdefault(apart.get(name, name), {}).update(known)
            if name in apart:
                report.remark("the files differ in units, so each has its own variable", name)
        frames.append(table.frame.rename(columns=apart))
    shared = [name for name in frames[0] if all(name in frame for frame in frames)]
    return pd.concat(frames, ignore_index=True), described, list(map(str, shared))


def _without_repeats(rows: pd.DataFrame, shared: list[str], report: Report) -> pd.DataFrame:
    """Keep one of each set of equal rows. Exports with different columns fill each other in."""
    keys = [name for name in rows if name in shared or name in ROLES]
    twins = rows[_share_time_and_place(rows)]
    if twins.empty:
        return rows
    if others := [name for name in rows if name not in keys]:
        groups = twins.groupby(keys, dropna=False, sort=False, observed=True)[others]
        low, high = groups.transform("min"), groups.transform("max")
        agree = ~(low < high).any(axis=1)
        rows.loc[twins.index[agree], others] = low[agree]
    repeated = rows.loc[twins.index].duplicated()
    report.count(repeated.sum(), "repeated rows dropped")
    return rows.drop(index=twins.index[repeated])


def _share_time_and_place(rows: pd.DataFrame) -> np.ndarray:
    """The few rows worth comparing, found by a hash at a fraction of the cost of comparing all."""
    hashes = np.zeros(len(rows), np.uint64)
    for role in ("time", "lat", "lon", "depth"):
        if role in rows:
            values = rows[role].to_numpy()
            hashes *= _HASH_MULTIPLIER
            hashes += (values if role == "time" else np.fmax(values, -1e9) + 0.0).view(np.uint64)
    ordered = np.sort(hashes)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    return (
        pd.Series(hashes).isin(repeated).to_numpy() if len(repeated) else np.zeros(len(rows), bool)
    )


def _within_depths(obs: xr.Dataset, options: ReadOptions, report: Report) -> xr.Dataset:
    if options.depth_range is None:
        return obs
    if "depth" not in obs.coords:
        raise InputError("depth_range needs a column of depths. Name one with depth=.")
    (top, bottom), depth = options.depth_range, obs["depth"].values
    inside = (depth >= top) & (depth <= bottom)
    if not inside.any():
        span = f"{pd.Series(depth).min():g} to {pd.Series(depth).max():g} m"
        raise InputError(f"No row lies within {top:g} to {bottom:g} m. Its depths are {span}.")
    report.count((~inside).sum(), f"rows outside {top:g} to {bottom:g} m left out")
    return obs.isel(obs=inside)


def _in_time_order(obs: xr.Dataset) -> xr.Dataset:
    if "time" not in obs.coords or np.all((time := obs["time"].values)[1:] >= time[:-1]):
        return obs
    return obs.isel(obs=np.argsort(time, kind="stable"))


def _is_tidy(data: xr.Dataset) -> bool:
    """Whether `data` already has this reader's form, so that it needs no second cleaning."""
    roles = [role for role in ROLES if role in data.variables]
    return (
        set(data.dims) == {"obs"}
        and data.sizes["obs"] > 0
        and {"lat", "lon"} <= set(roles)
        and all(role in data.coords and data[role].dims == ("obs",) for role in roles)
        and all(each.dims and each.dtype.kind in "fiub" for each in data.data_vars.values())
        and (
            "time" not in roles
            or (data["time"].dtype.kind == "M" and bool(data["time"].notnull().all()))
        )
        and data["lat"].dtype.kind == data["lon"].dtype.kind == "f"
        and bool((np.abs(data["lat"].values) <= 90).all() and np.isfinite(data["lon"].values).all())
    )


def _retouched(obs: xr.Dataset, options: ReadOptions) -> xr.Dataset:
    """Undo what a user's own steps may have done: order, longitudes, types."""
    obs = obs.assign({k: v.astype(float) for k, v in obs.items() if v.dtype.kind != "f"})
    if ((lon := obs["lon"].values) >= 180).any() or (lon < -180).any():
        obs = obs.assign_coords(lon=obs["lon"].copy(data=wrap_longitude(lon)))
    if "station" in obs.coords and obs["station"].dtype.kind not in "UO":
        obs = obs.assign_coords(station=obs["station"].astype(str))
    if options.depth_range:
        report = reading_report(obs)
        obs = _within_depths(obs, options, report)
        report.rows_kept = obs.sizes["obs"]
        obs = obs.assign_attrs(report.attrs())
    return _in_time_order(obs)
