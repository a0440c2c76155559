"""One table's cells to clean rows: roles first, then measurements, with flags applied."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from isopleth.errors import InputError
from isopleth.geo import wrap_longitude
from isopleth.io import habits, numbers
from isopleth.io.columns import Table, find_roles, split_units
from isopleth.io.dates import read_times
from isopleth.io.degrees import to_degrees
from isopleth.io.habits import folded
from isopleth.io.numbers import Floats
from isopleth.io.options import NONE, ROLES, ReadOptions
from isopleth.io.report import Report
from isopleth.io.reshape import filled_down, plain_layout


def clean_rows(table: Table, options: ReadOptions, report: Report) -> Table:
    """Columns time, lat, lon, depth and station, where known, and one of floats per measurement."""
    report.columns += [name for name in table.attrs if name not in report.columns]
    roles = find_roles(table, options)
    table = plain_layout(table, roles)
    by_cruise = {"cruise", "station", "type"} <= {folded(name) for name in table.attrs}
    table = filled_down(table, roles) if by_cruise else table
    bad, flags = _bad_flags(table)
    labels = {*roles.values(), *flags} - {roles.get("depth")}
    values = _measurements(labels, table, options, report)
    for name in values.keys() & bad.keys():
        flagged = bad[name] & ~np.isnan(values[name])
        report.count(flagged.sum(), "flagged as bad, masked", name)
        values[name][flagged] = np.nan

    place = _positions(roles, table, options, report)
    if (depth := _depth(values, roles, table, place["lat"], options, report)) is not None:
        place["depth"] = depth
    if not values:
        raise InputError(f"It has no column of measurements, only {', '.join(table.attrs)}.")
    keep = _usable(place, values, roles, bad, options, report)

    kept = replace(table, frame=table.frame if keep.all() else table.frame[keep])
    names = {name: f"{name}_value" if name in (*ROLES, "obs") else name for name in values}
    rows = pd.DataFrame({**place, **{names[name]: values[name] for name in values}}, copy=False)
    rows = rows if keep.all() else rows[keep]
    if by_cruise and not options.station:
        report.roles["station"] = "position, to 0.1°"  # each cruise numbers its stations afresh
        rows["station"] = site_names(rows["lat"].round(1), rows["lon"].round(1))
    elif "station" in roles:
        report.roles["station"] = roles["station"]
        rows["station"] = _station_names(kept.frame[roles["station"]])
    times, used = read_times(kept, roles, options) if len(rows) else (None, [])
    if times is not None:
        report.roles["time"] = " + ".join(used)
        if any("local" in folded(name + table.units(name)) for name in used):
            report.remark("local times with no offset are read as UTC", used[0])
        report.count(times.isna().sum(), "rows with no time left out")
        rows["time"] = times.to_numpy()
        rows = rows[rows["time"].notna()] if times.hasnans else rows
    return Table(rows, {names[name]: table.attrs[name] for name in values}, start=table.start)


def site_names(lat: pd.Series, lon: pd.Series) -> pd.Categorical:
    """Names for positions.

    >>> list(site_names(pd.Series([0.0, -2.5]), pd.Series([-140.0, 180.0])))
    ['0°N 140°W', '2.5°S 180°']
    """
    codes, sites = pd.factorize(lat.to_numpy() + 1j * wrap_longitude(lon))
    names = np.array([_site_name(site.real, site.imag) for site in sites], dtype=object)
    return pd.Categorical(names).take(codes)


def _site_name(lat: float, lon: float) -> str:
    side = "" if lon == -180 else "W" if lon < 0 else "E"
    return f"{abs(lat):g}°{'S' if lat < 0 else 'N'} {abs(lon):g}°{side}"


def _station_names(cells: pd.Series) -> pd.Categorical:
    codes, text = numbers.distinct_text(cells, ())
    if cells.dtype.kind == "f":
        text = text.str.removesuffix(".0")
    return pd.Categorical(text.fillna("").str.normalize("NFC").to_numpy(object)).take(codes)


def _bad_flags(table: Table) -> tuple[dict[str, np.ndarray], set[str]]:
    """Where each column is flagged as bad, and the names of the flags' own columns."""
    bad: dict[str, np.ndarray] = {}
    flags, previous = set(), ""
    by_key = {folded(name): name for name in table.attrs}
    for name, attrs in table.attrs.items():
        plain = re.sub(r"\.\d+$", "", name)
        found = [(m, codes) for form, codes in habits.FLAGS if (m := form.fullmatch(plain))]
        if not found and "flag_meanings" not in attrs:
            previous = name
            continue
        flags.add(name)
        stem = (found[0][0][1] or "") if found else attrs.get("judges", name)
        judged = by_key.get(folded(stem)) or by_key.get(folded(split_units(stem)[0]))
        judged = judged or (previous if plain.upper().startswith(("QV:", "QF")) else folded(stem))
        codes = list(found[0][1]) if found else []
        if "flag_meanings" in attrs and "flag_values" in attrs:
            meanings = zip(
                np.ravel(attrs["flag_values"]), attrs["flag_meanings"].split(), strict=False
            )
            codes = [code for code, word in meanings if habits.BAD_MEANINGS.search(word)] or codes
        places, text = numbers.distinct_text(table.frame[name], ())
        says_bad = pd.to_numeric(text, errors="coerce").isin(codes).to_numpy(bool)[places]
        bad[judged] = bad.get(judged, False) | says_bad
    return bad, flags


def _measurements(
    labels: set[str], table: Table, options: ReadOptions, report: Report
) -> dict[str, Floats]:
    marks, values = numbers.decimal_marks(table), {}
    for name in table.attrs:
        if name in labels or habits.BOOKKEEPING.fullmatch(folded(name) or name):
            continue
        cells, evidence = table.frame[name], table.evidence.on(name)
        dated = cells.dtype.kind in "mM"
        column = None if dated else numbers.to_numbers(cells, marks, options, report, evidence)
        if column is None:
            report.remark("not a column of numbers, left out", name)
        else:
            ndbc = name in habits.NDBC_99 and set(table.attrs) >= habits.NDBC_MARKS
            codes = replace(options, missing=(*options.missing, "99")) if ndbc else options
            values[name] = numbers.mask_codes(column, name, codes, report, evidence)
    return values


def _positions(
    roles: dict[str, str], table: Table, options: ReadOptions, report: Report
) -> dict[str, Floats]:
    if options.position:
        report.roles |= {"lat": f"{options.position[0]:g}", "lon": f"{options.position[1]:g}"}
        lat, lon = (np.full(len(table.frame), degrees) for degrees in options.position)
        return {"lat": lat, "lon": wrap_longitude(lon)}
    if absent := [word for word in ("latitude", "longitude") if word[:3] not in roles]:
        raise InputError(
            f"It has no {' or '.join(absent)} column among {', '.join(list(table.attrs)[:20])}. "
            "Name them with lat= and lon=, or give the place, as in position=44.6,-124.3."
        )
    place = {}
    for role, reversed_units in (("lat", habits.SOUTHWARD), ("lon", habits.WESTWARD)):
        name = report.roles[role] = roles[role]
        evidence = table.evidence.on(name)
        place[role] = to_degrees(table.frame[name], role, options, report, evidence)
        reverse = folded(table.units(name)) in reversed_units
        if reverse and not evidence.any("signed", (place[role] < 0).any()):
            place[role] = -place[role]
    # Rounding undoes the last bit that wrapping costs, so 350.1 and -9.9 are one place.
    beyond = (place["lon"] >= 180) | (place["lon"] < -180)
    place["lon"][beyond] = wrap_longitude(place["lon"][beyond]).round(10)
    return place


def _depth(
    values: dict[str, Floats],
    roles: dict[str, str],
    table: Table,
    lat: Floats,
    options: ReadOptions,
    report: Report,
) -> Floats | None:
    """Metres below the surface, taken out of `values`; from sea pressure where none is given."""
    if options.depth == NONE:
        return None
    pressures = [name for name in values if folded(table.units(name)) in habits.DECIBARS]
    name, depth = roles.get("depth", ""), None
    if name in pressures:
        pressures = [name]
    elif name in values:
        report.roles["depth"] = name
        depth = values.pop(name) * habits.METRES_PER_UNIT.get(folded(table.units(name)), 1.0)
        negative = table.evidence.any("a negative depth", (depth < 0).any())
        if not table.evidence.any("a positive depth", (depth > 0).any()) and negative:
            report.remark("negative depths read as below the surface", name)
            depth = np.abs(depth)
    if not pressures:
        return depth
    pressure = values[pressures[0]]
    # Saunders (1981), J. Phys. Oceanogr. 11, 573-574.
    metres = pressure * (1 - 5.92e-3 - 5.25e-3 * np.sin(np.radians(lat)) ** 2 - 2.21e-6 * pressure)
    if depth is None:
        report.roles.setdefault("depth", f"{pressures[0]}, converted to metres")
        del values[pressures[0]]
        return metres
    report.count((np.isnan(depth) & ~np.isnan(metres)).sum(), "depths taken from pressure", name)
    return np.where(np.isnan(depth), metres, depth)


def _usable(
    place: dict[str, Floats],
    values: dict[str, Floats],
    roles: dict[str, str],
    bad: dict[str, np.ndarray],
    options: ReadOptions,
    report: Report,
) -> np.ndarray:
    """Which rows to keep, with the others counted by cause."""
    nowhere = np.isnan(place["lat"] + place["lon"])
    blank = np.logical_and.reduce([np.isnan(column) for column in values.values()])
    keep = ~(blank & (nowhere | bool(options.position)))
    report.rows_read += int(keep.sum())
    judged = [
        bad[n] for n in (*map(roles.get, ("time", "lat", "lon", "depth")), "position") if n in bad
    ]
    causes = {"rows with no position": nowhere}
    if judged:
        causes["rows with a time, position or depth flagged as bad"] = np.logical_or.reduce(judged)
    for cause, rows in causes.items():
        report.count((keep & rows).sum(), f"{cause} left out")
        keep &= ~rows
    return keep
