"""A table's columns: their names, their units and the role that each plays."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from isopleth.errors import InputError, unknown
from isopleth.io import habits
from isopleth.io.habits import folded
from isopleth.io.options import NONE, ReadOptions

_UNITS = (re.compile(r"(.*?)\s*\[([^\[\]]*)\](?::\w+)*"), re.compile(r"(.*?)\s*\(([^()]*)\)"))


@dataclass
class Table:
    """Cells as the file has them, under unique names, with each column's CF attributes."""

    frame: pd.DataFrame
    attrs: dict[str, dict[str, Any]] = field(default_factory=dict)
    padded: bool = False  # rows with no value only fill out a rectangular array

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
    given = {
        role: column_named(name, table.attrs)
        for role, name in options.roles.items()
        if name != NONE
    }
    roles = dict(given)
    wanted = [role for role in habits.NAMES if role not in options.roles]
    if options.time == NONE:
        wanted = [role for role in wanted if role not in ("clock", *habits.TIME_PARTS)]
    if options.position:
        wanted = [role for role in wanted if role not in ("lat", "lon")]
    for role in wanted:
        free = [name for name in candidates(role, table.attrs) if name not in roles.values()]
        if role == "depth":
            free = [name for name in free if folded(table.units(name)) not in habits.DECIBARS]
        if role == "minute" and "hour" in roles:  # "mm" and "min" mean minutes only beside hours
            free += [name for name in table.attrs if name in ("mm", "min", "Min", "MIN", "mm.2")]
        if (
            role == "station"
            and free
            and folded(free[0]) == "id"
            and table.frame[free[0]].is_unique
        ):
            continue  # it numbers the rows
        if free := [name for name in free if name not in roles.values()]:
            _refuse_twins(role, free[0], table)
            roles[role] = free[0]
    if "time" not in roles:
        dated = table.frame.select_dtypes(["datetime", "datetimetz"]).columns
        if len(dated) and options.time != NONE:
            roles["time"] = dated[0]
    if not {"time", "year"} & set(roles):
        roles = {role: name for role, name in roles.items() if role not in habits.TIME_PARTS}
    return roles


def _refuse_twins(role: str, name: str, table: Table) -> None:
    twin = f"{name}.2"
    if role in ("lat", "lon", "time") and twin in table.attrs:
        if table.frame[name].equals(table.frame[twin]):
            del table.frame[twin], table.attrs[twin]
        else:
            raise InputError(f"Two columns are named {name!r}. Pass {role}={name} or {twin}.")
