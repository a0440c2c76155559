"""The reading report: what a reader found, and what it left out or changed, and why."""

import json
from dataclasses import asdict, dataclass, field, replace

import dask
import pandas as pd
import xarray as xr

ATTRIBUTE = "reading_report"
_MOST_SUMMARISED = 2e8  # values; a larger grid is described without being read


@dataclass
class Note:
    """One thing that a reader did. `count` is of rows or values, and None for a plain remark."""

    what: str
    column: str = ""
    count: int | None = None

    def __str__(self) -> str:
        where = f"{self.column}: " if self.column else ""
        return where + self.what + ("" if self.count is None else f" ({self.count:,})")


@dataclass
class Report:
    """Kept as JSON in a Dataset's attributes, so that it travels with the data."""

    rows_read: int = 0
    rows_kept: int = 0
    columns: list[str] = field(default_factory=list)  # what a role can be given to
    roles: dict[str, str] = field(default_factory=dict)
    choices: dict[str, list[str]] = field(default_factory=dict)  # what `select` can pick
    notes: list[Note] = field(default_factory=list)

    def count(self, count: int, what: str, column: str = "") -> None:
        """Add to the tally of `what`."""
        if not count:
            return
        for note in self.notes:
            if (note.what, note.column) == (what, column):
                note.count = (note.count or 0) + int(count)
                return
        self.notes.append(Note(what, column, int(count)))

    def remark(self, what: str, column: str = "") -> None:
        if Note(what, column) not in self.notes:
            self.notes.append(Note(what, column))

    def attrs(self) -> dict[str, str]:
        """The report as an attribute. Notes go column by column, whichever row gave them first."""
        places = {name: i for i, name in enumerate(self.columns)}
        notes = sorted(self.notes, key=lambda n: (places.get(n.column, len(places)), str(n)))
        ordered = replace(self, notes=notes) if self.rows_read else self
        return {ATTRIBUTE: json.dumps(asdict(ordered), ensure_ascii=False)}


def reading_report(data: xr.Dataset | xr.DataArray) -> Report:
    """The report of the read that gave `data`; empty if no reader has seen it."""
    saved = json.loads(data.attrs.get(ATTRIBUTE, "{}"))
    return Report(**{**saved, "notes": [Note(**note) for note in saved.get("notes", [])]})


def summary(data: xr.Dataset) -> pd.DataFrame:
    """Each variable's units, range, and counts of values present and missing."""
    table = pd.DataFrame(index=pd.Index(list(data), name="variable"))
    table["units"] = [str(each.attrs.get("units", "")) for each in data.values()]
    sizes = [each.size for each in data.values()]
    if sum(sizes) > _MOST_SUMMARISED:
        return table.reindex(columns=["units", "values", "missing", "min", "mean", "max"])
    figures = dask.compute(data.count(), data.min(), data.astype(float).mean(), data.max())
    for name, figure in zip(("values", "min", "mean", "max"), figures, strict=True):
        table[name] = [float(each) for each in figure.values()]
    return table.assign(missing=sizes - table["values"])
