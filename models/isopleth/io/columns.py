"""A table's columns: their names, their units and the role that each plays."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from isopleth.errors import InputError, unknown
from isopleth.io import habits
from isopleth.io.evidence import Evidence
from isopleth.io.habits import folded
from isopleth.io.options import NONE, ReadOptions

_UNITS = (re.compile(r"(.*?)\s*\[([^\[\]]*)\](?::\w+)*"), re.compile(r"(.*?)\s*\(([^()]*)\)"))
_MOST_STATIONS = 100_000  # a column "id" with no repeat in as many rows only numbers them


@dataclass
class Table:
    """Cells as the file has them, under unique names, with each column's CF attributes."""

    frame: pd.DataFrame
    attrs: dict[str, dict[str, Any]] = field(default_factory=dict)
    evidence: Evidence = field(default_factory=Evidence)  # shared by the batches of one file
    start: int = 0  # the rows in the batches before

    def units(self, name: str) -> str:
        return str(self.attrs[name].get("units", ""))


def split_units(heading: object) -> tuple[str, str]:
    """A heading's name and units.

    >>> split_units("Nitrate (NO3-N) [umol/l]"), split_units(" wind (m/s)")
    (('Nitrate (NO3-N)', 'umol/l'), ('wind', 'm/s'))
    """
    text = " ".join(str(heading).split())
    for pattern in _UNITS:
        if (match := pattern.fullmatch(text)) and match[1]:
            return match[1], match[2].strip()
    return text, ""


def labelled(frame: pd.DataFrame, headings: Iterable[object], units: Iterable[str] = ()) -> Table:
    """A table from cells and their headings. Names that would clash keep their units."""
    whole = [" ".join(str(heading).split()) for heading in headings]
    parts = [split_units(heading) for heading in whole]
    uses = Counter(name for name, _ in parts)
    below = dict(enumerate(units))
    attrs: dict[str, dict[str, Any]] = {}
    for i, (name, unit) in enumerate(parts):
        unique = first = (name if uses[name] == 1 else whole[i]) or f"Unnamed {i + 1}"
        copy = 1
        while unique in attrs:
            copy += 1
            unique = f"{first}.{copy}"
        unit = unit or below.get(i, "").strip(" #[]()")
        attrs[unique] = {"units": unit} if unit else {}
    return Table(frame.set_axis(list(attrs), axis=1), attrs)


def column_named(name: str, known: Iterable[str]) -> str:
    """The column that a user means, with or without its units, in any letter case."""
    known = list(known)
    for candidates in (
        [each for each in known if each == name],
        [each for each in known if folded(each) in (folded(name), folded(split_units(name)[0]))],
    ):
        if len(candidates) == 1:
            return candidates[0]
    raise unknown("column", name, known)


def candidates(role: str, attrs: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """The columns that could play a role: CF metadata first, then the usual names."""
    marks = habits.CF_ROLES.get(role, {})
    usual = habits.NAMES[role]

    def rank(name: str) -> tuple[int, int]:
        key = folded(split_units(name)[0])
        marked = any(folded(attrs[name].get(mark, "")) in marks[mark] for mark in marks)
        return not marked, usual.index(key) if key in usual else len(usual)

    return sorted((name for name in attrs if rank(name) != (True, len(usual))), key=rank)


def find_roles(table: Table, options: ReadOptions) -> dict[str, str]:
    """The column for each role that has one, the parts of a time included."""
    roles = {
        r: column_named(name, table.attrs) for r, name in options.roles.items() if name != NONE
    }
    settled = {*options.roles, *(("lat", "lon") if options.position else ())}
    if options.time == NONE:
        settled |= {"clock", *habits.TIME_PARTS}
    for role in habits.NAMES:
        if role in settled or (role in habits.NEEDS and habits.NEEDS[role] not in roles):
            continue
        free = [name for name in candidates(role, table.attrs) if name not in roles.values()]
        if free := [name for name in free if _suits(role, name, table)]:
            _refuse_twins(role, free[0], table)
            roles[role] = free[0]
    for role, word in (("lat", "latitude"), ("lon", "longitude")):
        loose = [name for name in table.attrs if word in folded(name)]
        if role not in {*roles, *settled} and len(loose) == 1:
            roles[role] = loose[0]
    if not {"time", "year"} & {*roles, *settled}:
        free = [name for name in table.attrs if name not in roles.values()]
        if dated := next((name for name in free if is_dated(table, name)), None):
            roles["time"] = dated
        else:
            roles.pop("hour", None)
    return roles


def is_dated(table: Table, name: str) -> bool:
    """Whether a column starts with whole dates."""
    cells = table.frame[name]
    if cells.dtype.kind in "fiubM":
        return cells.dtype.kind == "M"
    return table.evidence.head(cells, 200, _mostly_dates)


def _mostly_dates(text: pd.Series) -> bool:
    return bool(text.str.match(habits.DATE).sum() > len(text) / 2)


def _all_differ(text: pd.Series) -> bool:
    return text.is_unique


def _suits(role: str, name: str, table: Table) -> bool:
    if role == "depth":
        return folded(table.units(name)) not in habits.DECIBARS
    if role == "minute":
        return name != "Mn"
    cells = table.frame[name]
    return not (folded(name) == "id" and table.evidence.head(cells, _MOST_STATIONS, _all_differ))


def _refuse_twins(role: str, name: str, table: Table) -> None:
    twin = f"{name}.2"
    if role in ("lat", "lon", "time") and twin in table.attrs:
        if not table.frame[name].equals(table.frame[twin]):
            raise InputError(f"Two columns are named {name!r}. Pass {role}={name} or {twin}.")
        del table.frame[twin], table.attrs[twin]
