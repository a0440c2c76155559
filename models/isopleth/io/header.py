"""Find a table's separator, its header and its row of units, among titles and comments."""

import csv
import re
from collections.abc import Sequence
from itertools import islice

from isopleth.errors import InputError
from isopleth.io import habits
from isopleth.io.columns import split_units
from isopleth.io.habits import folded
from isopleth.io.options import ReadOptions

Rows = Sequence[Sequence[str]]
SPACES = " "
HEAD_ROWS = 2000  # the header must start within these
_VALUE = re.compile(r"""\s*['"<>−+-]?\s*[.,]?\d[\d\s.,:/TZeE+-]*['"]?\s*""")
_ROLE_OF = {name: role for role, names in habits.NAMES.items() for name in names}


def find_header(rows: Rows, options: ReadOptions) -> tuple[list[str], list[str], int]:
    """The headings, the row of units if there is one, and the number of the first row of data."""
    if options.columns:
        return (
            list(options.columns),
            [],
            next((i for i, r in enumerate(rows) if count_values(r)), 0),
        )
    _, at = best_header(rows, options)
    if at is None:
        raise InputError(
            "It has no row of column names. Add one, or name them in order, as in "
            "columns=time,lat,lon,sst."
        )
    headings = [cell.strip() for cell in rows[at]]
    headings[0] = headings[0].lstrip("#% ")
    placed = [i for i, heading in enumerate(headings) if role_of(heading) in ("lat", "lon")]

    def is_data(row: Sequence[str]) -> bool:
        # Units can be numbers (1e-3), but only units put words under latitude and longitude.
        worded = [re.match(r"(?i)\W*(deg|dec|°)\D*$", row[i]) for i in placed if i < len(row)]
        return count_values(row) > 0 and not any(worded)

    start = next((i for i in range(at + 1, len(rows)) if is_data(rows[i])), len(rows))
    between = [row for row in rows[at + 1 : start] if len(row) == len(headings)]
    units = [row for row in between if any(cell.strip("-=: ") for cell in row[1:])]
    return headings, list(units[0]) if units else [], start


def role_of(heading: str) -> str | None:
    """The role that a heading's name suggests."""
    return _ROLE_OF.get(folded(split_units(heading)[0]))


def count_values(row: Sequence[str]) -> int:
    """How many cells are numbers or dates; none in a comment."""
    if row and row[0].lstrip().startswith(habits.COMMENT_MARKS) and not row[0][1:2].isdigit():
        return 0
    return sum(bool(_VALUE.fullmatch(cell)) for cell in row)


def best_header(rows: Rows, options: ReadOptions) -> tuple[int, int | None]:
    """The row above the data that names most roles, and how many it names."""
    given = {folded(split_units(name)[0]): role for role, name in options.roles.items()}
    best, at = (0, 1), None
    for i, row in enumerate(rows):
        filled = [cell for cell in row if cell.strip()]
        named = [given.get(folded(split_units(cell)[0])) or role_of(cell) for cell in filled]
        roles = set(named) - {None}
        if values := count_values(row):
            if best[0] >= 2 and values >= 2:
                break
            pairs = sum(
                bool(role and _VALUE.fullmatch(cell))
                for role, cell in zip(named, filled[1:], strict=False)
            )
            if len(roles) < 2 or pairs >= 2:
                continue  # data, or a preamble such as "Latitude, 54.1, Longitude, 7.9"
        if at == i - 1 and best[0] >= 3 and len(filled) == best[1]:
            continue  # a row of units, which may look like names: "yr mo dy"
        if len(filled) > 1 and (len(roles), len(filled)) > best:
            best, at = (len(roles), len(filled)), i
    return best[0], at


def split_rows(lines: Sequence[str], separator: str) -> list[list[str]]:
    if separator == SPACES:
        lines = [line.replace("\t", " ").strip().replace("# ", "#", 1) for line in lines]
        lines = [re.sub(r"(?<=[^\W\d]) ([(\[])", r"\1", line) for line in lines]  # "t (C)" is one
    limit = csv.field_size_limit()
    return [
        next(csv.reader([line[:limit]], delimiter=separator, skipinitialspace=True), [])
        for line in lines
    ]


def find_separator(lines: Sequence[str], options: ReadOptions) -> str:
    """The separator under which the header names most roles. Spaces come last: titles hold them."""
    if not any(line.strip() for line in lines):
        raise InputError("It is empty.")
    present = [each for each in "\t;,|" if any(each in line for line in lines)]
    if options.columns:
        last = list(islice(filter(str.strip, lines), 50))[-1]
        widths = {each: len(split_rows([last], each)[0]) for each in (*present, SPACES)}
        return min(widths, key=lambda each: abs(widths[each] - len(options.columns)))
    scores = {each: best_header(split_rows(lines, each), options)[0] for each in present}
    if max(scores.values(), default=0) < 2:
        scores[SPACES] = best_header(split_rows(lines, SPACES), options)[0]
    return max(scores, key=lambda each: scores[each])
