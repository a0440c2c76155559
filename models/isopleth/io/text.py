"""Tables as people save them: find the separator and the header, and return the cells as text."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from isopleth.errors import InputError
from isopleth.io import habits
from isopleth.io.columns import Table, labelled, split_units
from isopleth.io.files import check_cells
from isopleth.io.habits import folded
from isopleth.io.options import ReadOptions
from isopleth.io.report import Report

Rows = Sequence[Sequence[str]]
SPACES = " "
HEAD_ROWS = 2000  # the header must start within these
_HEAD_BYTES = 1_000_000
_VALUE = re.compile(r"""\s*['"<>−+-]?\s*[.,]?\d[\d\s.,:/TZeE+-]*['"]?\s*""")
_ROLE_OF = {name: role for role, names in habits.NAMES.items() for name in names}


def read_text(path: Path, options: ReadOptions, report: Report) -> Table:
    """A delimited or spaced text file."""
    if path.stat().st_size > options.max_unpacked_mb * 1e6:
        raise InputError(
            f"It is over {options.max_unpacked_mb:,g} MB. Split it, or raise max_unpacked_mb."
        )
    match = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None:
        raise InputError("It is not a table or a grid that Isopleth reads. Save it as UTF-8 CSV.")
    data = str(match).rstrip("\x1a\x00").encode()
    lines = data[:_HEAD_BYTES].splitlines(keepends=True)[:HEAD_ROWS]
    texts = [line.decode(errors="ignore").strip("\r\n") for line in lines]
    separator = _separator(texts, options)
    headings, units, start = find_header(_split(texts, separator), options)
    check_cells(data.count(b"\n") * len(headings), options)
    body = memoryview(data)[sum(map(len, lines[:start])) :]
    frame = _cells(body, separator, len(headings), first_line=start + 1)
    return tidy(frame, headings, units, report)


def find_header(rows: Rows, options: ReadOptions) -> tuple[list[str], list[str], int]:
    """The headings, the row of units if there is one, and the number of the first row of data."""
    if options.columns:
        return list(options.columns), [], next((i for i, r in enumerate(rows) if _values(r)), 0)
    _, at = best_header(rows, options)
    if at is None:
        raise InputError(
            "It has no row of column names. Add one, or name them in order, as in "
            "columns=time,lat,lon,sst."
        )
    headings = [cell.strip() for cell in rows[at]]
    headings[0] = headings[0].lstrip("#% ")
    start = next((i for i in range(at + 1, len(rows)) if _values(rows[i])), len(rows))
    between = [row for row in rows[at + 1 : start] if len(row) == len(headings)]
    units = [row for row in between if sum(bool(cell.strip("-=: ")) for cell in row[1:])]
    return headings, list(units[0]) if units else [], start


def tidy(frame: pd.DataFrame, headings: list[str], units: list[str], report: Report) -> Table:
    """Name the cells, and drop comments and repeats of the header, as in files joined by `cat`."""
    first, second = frame.iloc[:, 0], frame.iloc[:, min(1, len(headings) - 1)]
    comment = first.str.startswith(("# ", "//"))
    if (marked := first.str.startswith(habits.COMMENT_MARKS)).any():
        comment |= marked & ~second.str.contains(r"\d")  # "#1, 54.2" is a station and a value
    repeat = second.isin([row[1] for row in (headings, units) if len(row) > 1 and row[1]])
    total = first.str.fullmatch(habits.SUMMARY_ROW, case=False)
    report.count(total.sum(), "rows of totals or averages left out")
    report.count((comment | repeat).sum(), "comments and repeated headers skipped")
    if (skipped := total | comment | repeat).any():
        frame = frame[~skipped].reset_index(drop=True)
    return labelled(frame, headings, units)


def _values(row: Sequence[str]) -> int:
    """How many cells are numbers or dates; none in a comment."""
    if row and row[0].lstrip().startswith(habits.COMMENT_MARKS) and not row[0][1:2].isdigit():
        return 0
    return sum(bool(_VALUE.fullmatch(cell)) for cell in row)


def best_header(rows: Rows, options: ReadOptions) -> tuple[int, int | None]:
    """The row above the data that names most roles, and how many it names."""
    role_of = _ROLE_OF | {folded(split_units(v)[0]): k for k, v in options.roles.items()}
    best, at = (0, 1), None
    for i, row in enumerate(rows):
        filled = [cell for cell in row if cell.strip()]
        roles = {role_of.get(folded(split_units(cell)[0])) for cell in filled} - {None}
        if values := _values(row):
            if best[0] >= 2 and values >= 2:
                break
            if len(roles) < 2 or any(re.search(r"\d[.,]\d", cell) for cell in row[:4]):
                continue  # data, or a preamble such as "Latitude, 54.1, Longitude, 7.9"
        if at == i - 1 and best[0] >= 3 and len(filled) == best[1]:
            continue  # a row of units, which may look like names: "yr mo dy"
        if len(filled) > 1 and (len(roles), len(filled)) > best:
            best, at = (len(roles), len(filled)), i
    return best[0], at


def _split(lines: Sequence[str], separator: str) -> list[list[str]]:
    if separator == SPACES:
        lines = [line.replace("\t", " ").strip().replace("# ", "#", 1) for line in lines]
    limit = csv.field_size_limit()
    return [
        next(csv.reader([line[:limit]], delimiter=separator, skipinitialspace=True), [])
        for line in lines
    ]


def _separator(lines: Sequence[str], options: ReadOptions) -> str:
    """The separator under which the header names most roles. Spaces come last: titles hold them."""
    if not any(line.strip() for line in lines):
        raise InputError("It is empty.")
    present = [each for each in "\t;,|" if any(each in line for line in lines)]
    if options.columns:
        last = list(islice(filter(str.strip, lines), 50))[-1]
        widths = {each: len(_split([last], each)[0]) for each in (*present, SPACES)}
        return min(widths, key=lambda each: abs(widths[each] - len(options.columns)))
    scores = {each: best_header(_split(lines, each), options)[0] for each in present}
    if max(scores.values(), default=0) < 2:
        scores[SPACES] = best_header(_split(lines, SPACES), options)[0]
    return max(scores, key=lambda each: scores[each])


def _cells(body: memoryview, separator: str, width: int, first_line: int) -> pd.DataFrame:
    if not len(body):
        raise InputError("It has column names but no rows of data.")
    names = [str(i) for i in range(width)]
    if separator != SPACES:
        try:
            return _even_cells(body, separator, names)
        except pa.ArrowInvalid:
            pass  # rows differ in length, which only the slower parser can take
    return _uneven_cells(body, separator, names, first_line)


def _even_cells(body: memoryview, separator: str, names: list[str]) -> pd.DataFrame:
    table = pyarrow.csv.read_csv(
        pa.BufferReader(pa.py_buffer(body)),
        pyarrow.csv.ReadOptions(column_names=names),
        pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    if table.num_rows and table.column(len(names) - 1)[-1].as_py().count("\n") > 1:
        raise pa.ArrowInvalid("An open quote has swallowed the rest of the file")
    return table.to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow"))


def _uneven_cells(
    body: memoryview, separator: str, names: list[str], first_line: int
) -> pd.DataFrame:
    spaced = separator == SPACES
    lines = io.TextIOWrapper(io.BytesIO(body), encoding="utf-8", newline="")
    source = (line.replace("\t", " ").strip() for line in lines) if spaced else lines
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    width, blocks = len(names), []

    def fitted(row: list[str]) -> list[str]:
        if len(row) == width:
            return row
        if any("\n" in cell for cell in row[-1:]):
            raise csv.Error("a quotation mark is never closed")
        misfit = any(map(str.strip, row[width:])) or (spaced and len(row) < width)
        if _values(row) < 2 and (misfit or len(row) < 2):
            return ["# ", *[""] * (width - 1)]  # a remark below or among the data
        if misfit:
            raise InputError(
                f"Line {first_line + reader.line_num - 1} has {len(row)} values under {width} "
                f"column names: {separator.join(row)[:80]!r}. Quote values that hold the "
                "separator, and mark each missing one."
            )
        return [*row, *[""] * width][:width]

    try:
        while block := [fitted(row) for row in islice(filter(None, reader), 50_000)]:
            blocks.append(pd.DataFrame(block, columns=names, dtype=pd.StringDtype("pyarrow")))
    except csv.Error as error:
        line = first_line + reader.line_num - 1
        raise InputError(f"Mend the quotes at or above line {line}: {error}.") from error
    return pd.concat(blocks, ignore_index=True)
