"""Join columns that only mean something together, so that later steps see one plain layout."""

import numpy as np
import pandas as pd

from isopleth.errors import InputError
from isopleth.io import habits
from isopleth.io.columns import Table
from isopleth.io.habits import folded
from isopleth.io.numbers import TEXT, is_text

_MOST_PARAMETERS = 100


def plain_layout(table: Table, roles: dict[str, str]) -> Table:
    """One column for each role and for each measurement."""
    table = Table(table.frame.copy(deep=False), dict(table.attrs))
    for role, letters in (("lat", "NS"), ("lon", "EW")):
        if role in roles:
            if folded(roles[role]).endswith("deg"):
                _append(table, roles[role], _named(table, habits.MINUTES[role]))
            _append(table, roles[role], _hemisphere_beside(table, roles[role], letters))
    if clock := roles.get("clock") or roles.get("time"):
        zone = _named(table, habits.ZONE_COLUMNS)
        if zone and not table.frame[clock].astype(TEXT).str.contains(r":\d\d.*[Z+-]|^[^:]*$").any():
            _append(table, clock, zone)
    _spread_parameters(table)
    return table


def filled_down(frame: pd.DataFrame, roles: dict[str, str]) -> pd.DataFrame:
    """Ocean Data View writes a cast's time and place on its first row only."""
    shared = [name for role, name in roles.items() if role != "depth"]
    blank = (frame[shared].isna() | frame[shared].isin([""])).all(axis=1).to_numpy(bool)
    if not blank.any():
        return frame
    above = np.maximum.accumulate(np.where(blank, 0, np.arange(len(frame))))
    return frame.assign(**{name: frame[name].array[above] for name in shared})


def _named(table: Table, names: tuple[str, ...]) -> str | None:
    return next((name for name in table.attrs if folded(name) in names), None)


def _take(table: Table, name: str) -> pd.Series:
    del table.attrs[name]
    return table.frame.pop(name)


def _append(table: Table, name: str, other: str | None) -> None:
    if other:
        cells = table.frame[name].astype(TEXT).str.removesuffix(".0")
        joined = cells + " " + _take(table, other).astype(TEXT).fillna("")
        table.frame[name] = joined.mask(cells == "")


def _hemisphere_beside(table: Table, name: str, letters: str) -> str | None:
    names = list(table.attrs)
    for other in names[names.index(name) + 1 :][:1]:
        first = table.frame[other].iloc[:200]
        if is_text(first) and {""} < {"", *first.dropna().astype(str).str.strip().str.upper()} <= {
            "",
            *letters,
        }:
            return other
    return None


def _spread_parameters(table: Table) -> None:
    """A long table, with a column of names and one of values, gets a column for each name."""
    parameter, value = _named(table, habits.PARAMETER_COLUMNS), _named(table, habits.VALUE_COLUMNS)
    if not (parameter and value):
        return
    unit = _named(table, ("unit", "units"))
    names, values = _take(table, parameter).astype(TEXT).fillna("").str.strip(), _take(table, value)
    units = _take(table, unit).astype(TEXT).fillna("").str.strip() if unit else ""
    rows = pd.DataFrame({"name": names, "units": units}).groupby(["name", "units"], sort=False)
    if rows.ngroups > _MOST_PARAMETERS:
        raise InputError(
            f"Column {parameter!r} names over {_MOST_PARAMETERS} variables. Keep fewer."
        )
    group = rows.ngroup()
    kinds = list(rows.size().index)
    for i, (name, units) in enumerate(kinds):
        clashes = name in table.attrs or sum(name == other for other, _ in kinds) > 1
        heading = f"{name} [{units}]" if clashes else name or value
        table.frame[heading] = values.where(group == i)
        table.attrs[heading] = {"units": units}
