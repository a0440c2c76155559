"""Join columns that only mean something together, so that later steps see one plain layout."""

from dataclasses import replace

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
    table = replace(table, frame=table.frame.copy(deep=False), attrs=dict(table.attrs))
    for role, letters in (("lat", "NS"), ("lon", "EW")):
        if role in roles:
            if folded(roles[role]).endswith("deg"):
                _append(table, roles[role], _named(table, habits.MINUTES[role]))
            _append(table, roles[role], _hemisphere_beside(table, roles[role], letters))
    clock, zone = roles.get("clock") or roles.get("time"), _named(table, habits.ZONE_COLUMNS)
    if clock and zone:
        complete = table.frame[clock].astype(TEXT).str.contains(r":\d\d.*[Z+-]|^[^:]*$").any()
        if not table.evidence.any("some time needs no zone", complete):
            _append(table, clock, zone)
    _spread_parameters(table)
    return table


def filled_down(table: Table, roles: dict[str, str]) -> Table:
    """Ocean Data View writes a cast's time and place on its first row only."""
    cells = table.frame[[name for role, name in roles.items() if role != "depth"]]

    def fill(before: pd.DataFrame | None) -> pd.DataFrame:
        rows = cells if before is None else pd.concat([before.tail(1), cells], ignore_index=True)
        blank = (rows.isna() | rows.isin([""])).all(axis=1).to_numpy(bool)
        above = np.maximum.accumulate(np.where(blank, 0, np.arange(len(rows))))
        return rows.iloc[above[len(rows) - len(cells) :]].set_axis(cells.index)

    filled = table.evidence.relay("the casts", fill)
    return replace(table, frame=table.frame.assign(**{str(name): filled[name] for name in filled}))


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
        cells = table.frame[other]
        if is_text(cells) and table.evidence.head(cells, 200, _hemispheres) == letters:
            return other
    return None


def _hemispheres(text: pd.Series) -> str:
    """The pair of letters, NS or EW, that the cells are drawn from, if there is one."""
    found = set(text.dropna().str.strip().str.upper()) - {""}
    return next((pair for pair in ("NS", "EW") if found and found <= set(pair)), "")


def _spread_parameters(table: Table) -> None:
    """A long table, with a column of names and one of values, gets a column for each name."""
    parameter, value = _named(table, habits.PARAMETER_COLUMNS), _named(table, habits.VALUE_COLUMNS)
    if not (parameter and value):
        return
    unit = _named(table, ("unit", "units"))
    names, values = _take(table, parameter).astype(TEXT).fillna("").str.strip(), _take(table, value)
    units = _take(table, unit).astype(TEXT).fillna("").str.strip() if unit else ""
    rows = pd.DataFrame({"name": names, "units": units}).groupby(["name", "units"], sort=False)
    here = list(rows.size().index)[: _MOST_PARAMETERS + 1]
    kinds = table.evidence.distinct("parameters", here)
    if len(kinds) > _MOST_PARAMETERS:
        raise InputError(
            f"Column {parameter!r} names over {_MOST_PARAMETERS} variables. Keep fewer."
        )
    group, numbers = rows.ngroup(), {kind: i for i, kind in enumerate(here)}
    for name, units in kinds:
        clashes = name in table.attrs or sum(name == other for other, _ in kinds) > 1
        heading = f"{name} [{units}]" if clashes else name or value
        table.frame[heading] = values.where(group == numbers.get((name, units), -1))
        table.attrs[heading] = {"units": units}
