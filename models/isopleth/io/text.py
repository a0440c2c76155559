"""Delimited and spaced text as a table of cells."""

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
from isopleth.io import habits, header
from isopleth.io.columns import Table, labelled
from isopleth.io.files import check_cells
from isopleth.io.header import SPACES, Rows, count_values
from isopleth.io.numbers import TEXT
from isopleth.io.options import ReadOptions
from isopleth.io.report import Report

_HEAD_BYTES = 1_000_000
_SAMPLE_ROWS = 200
_ISO = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?"
# A point proves a measurement; whole numbers may be labels such as 007, so they stay text.
_TYPES = (
    (r"(?:-?\d+(?:\.\d+)?)?", r"\.", pa.float64()),
    (_ISO, "-", pa.timestamp("us")),
    (_ISO + "Z", "-", pa.timestamp("us", "UTC")),
)


def read_text(path: Path, options: ReadOptions, report: Report) -> Table:
    """The cells under the header, as text except where a column is plainly numbers or times."""
    if path.stat().st_size > options.max_unpacked_mb * 1e6:
        raise InputError(
            f"It is over {options.max_unpacked_mb:,g} MB. Split it, or raise max_unpacked_mb."
        )
    match = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None:
        raise InputError("It is not a table or a grid that Isopleth reads. Save it as UTF-8 CSV.")
    # UTF-8 needs no copy. DOS ends a file with Ctrl-Z, and loggers pad theirs with zeros.
    data = bytes(match.raw) if match.encoding == "utf_8" and not match.bom else str(match).encode()
    data = data.rstrip(b"\x1a\x00")
    del match
    lines = data[:_HEAD_BYTES].splitlines(keepends=True)[: header.HEAD_ROWS]
    texts = [line.decode(errors="ignore").strip("\r\n") for line in lines]
    separator = header.find_separator(texts, options)
    head = header.split_rows(texts, separator)
    headings, units, start = header.find_header(head, options)
    if len(data) > options.max_cells:
        check_cells(data.count(b"\n") * len(headings), options)
    body = memoryview(data)[sum(map(len, lines[:start])) :]
    if not len(body):
        raise InputError("It has column names but no rows of data.")

    types = _types(headings, head[start : start + _SAMPLE_ROWS], options)
    frame = _even_cells(body, separator, types, quoted=b'"' in data)
    if frame is None:
        frame = _uneven_cells(body, separator, len(headings), first_line=start + 1)
    if len(frame) and "\n" in str(frame.iloc[-1, -1]) and data.count(b'"') % 2:
        raise InputError(
            f"A quotation mark is never closed, before {frame.iloc[-1, -1]!r:.40}. Mend it."
        )
    return tidy(frame, headings, units, report)


def tidy(frame: pd.DataFrame, headings: list[str], units: list[str], report: Report) -> Table:
    """Name the cells, and drop comments, totals and the repeated headers of joined files."""
    if frame.dtypes.iloc[0].kind in "fM":
        return labelled(frame, headings, units)
    first = frame.iloc[:, 0]
    starts = pd.Series(first.unique()).astype(TEXT)
    repeated = [row[0].strip("#% ") for row in (headings, units) if row and row[0]]
    marked = starts.str.startswith(habits.COMMENT_MARKS) | starts.str.strip("#% \ufeff").isin(
        repeated
    )
    summaries = starts[starts.str.lower().str.fullmatch(habits.SUMMARY_ROW)]
    if marked.any() or len(summaries):
        total = first.isin(summaries)
        # With values beside it, "#1" is a station.
        suspects = frame[first.isin(starts[marked])].iloc[:, 1:].astype(TEXT).fillna("")
        words = [
            at
            for at, *cells in suspects.itertuples()
            if count_values(["", *cells]) < min(2, len(cells))
        ]
        report.count(total.sum(), "rows of totals or averages left out")
        report.count(len(words), "comments and repeated headers skipped")
        frame = frame[~total].drop(index=words).reset_index(drop=True)
    return labelled(frame, headings, units)


def _types(headings: Sequence[str], sample: Rows, options: ReadOptions) -> list[pa.DataType]:
    """The type that the first rows suggest for each column. Parsing straight to it is quickest."""
    types = [pa.string()] * len(headings)
    if options.decimal or options.missing or any("," in cell for row in sample for cell in row):
        return types
    for i, heading in enumerate(headings):
        cells = [row[i] for row in sample if len(row) == len(headings)]
        role = header.role_of(heading)
        if role == "station" and not options.roles:
            types[i] = pa.dictionary(pa.int32(), pa.string())
        for form, proof, kind in _TYPES if role != "station" and not options.station else ():
            if all(re.fullmatch(form, cell) for cell in cells) and re.search(proof, "".join(cells)):
                types[i] = kind
    return types


def _even_cells(
    body: memoryview, separator: str, types: list[pa.DataType], quoted: bool
) -> pd.DataFrame | None:
    """The quick parser, which gives up on spaces and on rows that differ in length."""
    names = [str(i) for i in range(len(types))]
    for attempt in () if separator == SPACES else (types, [pa.string()] * len(types)):
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(pa.py_buffer(body)),
                pyarrow.csv.ReadOptions(column_names=names),
                pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=quoted),
                pyarrow.csv.ConvertOptions(
                    column_types=dict(zip(names, attempt, strict=True)), null_values=[""]
                ),
            )
        except pa.ArrowInvalid:
            continue
        return table.to_pandas(types_mapper={pa.string(): TEXT}.get, split_blocks=True)
    return None


def _uneven_cells(body: memoryview, separator: str, width: int, first_line: int) -> pd.DataFrame:
    spaced = separator == SPACES
    lines = io.TextIOWrapper(io.BytesIO(body), encoding="utf-8", newline="")
    source = (line.replace("\t", " ").strip() for line in lines) if spaced else lines
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    blocks = []

    def fitted(row: list[str]) -> list[str]:
        if len(row) == width:
            return row
        if any("\n" in cell for cell in row[-1:]):
            raise csv.Error("a quotation mark is never closed")
        misfit = any(map(str.strip, row[width:])) or (spaced and len(row) < width)
        if count_values(row) < 2 and (misfit or len(row) < 2):
            return ["#", *[""] * (width - 1)]  # a remark below or among the data
        if misfit:
            raise InputError(
                f"Line {first_line + reader.line_num - 1} has {len(row)} values under {width} "
                f"column names: {separator.join(row)[:80]!r}. Quote values that hold the "
                "separator, and mark each missing one."
            )
        return [*row, *[""] * width][:width]

    try:
        while block := [fitted(row) for row in islice(filter(None, reader), 50_000)]:
            blocks.append(pd.DataFrame(block, dtype=TEXT))
    except csv.Error as error:
        line = first_line + reader.line_num - 1
        raise InputError(f"Mend the quotes at or above line {line}: {error}.") from error
    if not blocks:
        raise InputError("It has column names but no rows of data.")
    return pd.concat(blocks, ignore_index=True)
