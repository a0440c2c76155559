"""Clean rows from one or more files as one Dataset, in time order and without repeats."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from isopleth.errors import InputError
from isopleth.io.calendars import finest
from isopleth.io.columns import Table
from isopleth.io.evidence import Evidence
from isopleth.io.options import ROLES, ReadOptions
from isopleth.io.report import Report

COORDINATE_ATTRS = {
    "time": {"standard_name": "time"},
    "lat": {"standard_name": "latitude", "units": "degrees_north"},
    "lon": {"standard_name": "longitude", "units": "degrees_east"},
    "depth": {"standard_name": "depth", "units": "m", "positive": "down"},
    "station": {"long_name": "station"},
}
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_KEPT_ATTRS = ("units", "long_name", "standard_name")


class _Layout(NamedTuple):
    """A file's columns, and the attributes of those that are measurements."""

    columns: tuple[str, ...]
    described: tuple[tuple[str, tuple[tuple[str, str], ...]], ...]


def assembled(
    tables: Sequence[Table], options: ReadOptions, report: Report, evidence: Evidence
) -> xr.Dataset:
    """The observations in tables of clean rows, which must hold all the rows of their times."""
    filled = [table for table in tables if len(table.frame)]
    rows, described, shared = _joined(filled, report, evidence)
    rows = _without_repeats(rows, shared, report)
    # Taking each column in this order is also the one copy that makes it the Dataset's own.
    times = rows["time"].to_numpy().view(np.int64) if "time" in rows else np.zeros(len(rows))
    order = np.argsort(times, kind="stable")
    coords = {role: _coordinate(rows[role], order, evidence) for role in ROLES if role in rows}
    variables = {}
    for name, known in described.items():
        if evidence.on(name).any("values", rows[name].notna().any()):
            variables[name] = ("obs", rows[name].to_numpy().take(order), known)
        else:
            report.remark("has no values, left out", name)
    if not variables:
        raise InputError(f"It has no usable values. {_reasons(report)}")
    obs = within_depths(xr.Dataset(variables, coords), options, report, evidence)
    report.rows_kept += obs.sizes["obs"]
    return obs


def _coordinate(
    column: pd.Series, order: np.ndarray, evidence: Evidence
) -> tuple[str, np.ndarray, dict[str, str]]:
    if column.name == "station":
        stations = column.astype("category").cat
        codes, names = stations.codes.to_numpy(), stations.categories
        # Fixed width is quicker to sort and compare, but one long name would widen every row.
        short = max(map(len, names), default=0) <= 40
        values = np.array([*names, ""], dtype=str if short else object).take(codes.take(order))
    else:
        values = column.to_numpy().take(order)
        fine = finest(values)
        values = (
            fine if evidence.on(column.name).all("fit finer units", fine is not values) else values
        )
    return "obs", values, COORDINATE_ATTRS[str(column.name)]


def _reasons(report: Report) -> str:
    return "".join(f"{note}. " for note in report.notes[:6]) + "Check its columns and codes."


def _layout(table: Table) -> _Layout:
    described = (
        (name, tuple((key, str(attrs[key])) for key in _KEPT_ATTRS if attrs.get(key)))
        for name, attrs in table.attrs.items()
    )
    return _Layout(tuple(table.frame.columns), tuple(described))


def _joined(
    tables: list[Table], report: Report, evidence: Evidence
) -> tuple[pd.DataFrame, dict[str, dict[str, str]], list[str]]:
    """All rows, each measurement's attributes, and the columns that every file has."""
    if not tables:
        raise InputError(f"It has no usable rows. {_reasons(report)}")
    layouts = evidence.distinct("layouts", map(_layout, tables))
    if len({"time" in layout.columns for layout in layouts}) > 1:
        raise InputError("Some of these files have times and some have none. Read them apart.")
    units: dict[str, set[str]] = defaultdict(set)
    for layout in layouts:
        for name, attrs in layout.described:
            units[name] |= {value for key, value in attrs if key == "units"}
    described: dict[str, dict[str, str]] = defaultdict(dict)
    headings = {}
    for layout in layouts:
        apart = {}
        for name, attrs in layout.described:
            if len(units[name]) > 1:
                apart[name] = f"{name} [{dict(attrs).get('units', '')}]"
                report.remark("the files differ in units, so each has its own variable", name)
            described[apart.get(name, name)].update(attrs)
        headings[layout] = [apart.get(name, name) for name in layout.columns]
    every = list(dict.fromkeys(name for names in headings.values() for name in names))
    shared = [name for name in every if all(name in names for names in headings.values())]
    frames = [table.frame.set_axis(headings[_layout(table)], axis=1) for table in tables]
    return pd.concat(frames, ignore_index=True).reindex(columns=every), described, shared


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


def within_depths(
    obs: xr.Dataset, options: ReadOptions, report: Report, evidence: Evidence
) -> xr.Dataset:
    """The rows within the range of depths asked for, if any was."""
    if options.depth_range is None:
        return obs
    if "depth" not in obs.coords:
        raise InputError("depth_range needs a column of depths. Name one with depth=.")
    (top, bottom), depth = options.depth_range, obs["depth"].values
    inside = (depth >= top) & (depth <= bottom)
    if not evidence.any("rows within the depths", inside.any()):
        span = "{:g} to {:g} m".format(*evidence.span("depths", depth, tuple))
        raise InputError(f"No row lies within {top:g} to {bottom:g} m. Its depths are {span}.")
    report.count((~inside).sum(), f"rows outside {top:g} to {bottom:g} m left out")
    return obs.isel(obs=inside)
