"""Delimited and spaced text as a table of cells."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from isopleth.errors import InputError
from isopleth.io import habits, header
from isopleth.io.blocks import WHOLE, end_of_rows, row_blocks, utf8_chunks
from isopleth.io.columns import Table, labelled
from isopleth.io.evidence import Evidence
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


def read_text(
    stream: IO[bytes], options: ReadOptions, report: Report, evidence: Evidence, size: int
) -> Iterator[Table]:
    """The cells under the header, from about `size` bytes at a time.

    They are text, except where a column is plainly numbers or times.
    """
    chunks = utf8_chunks(stream, size if size == WHOLE else max(size, 2 * _HEAD_BYTES))
    data = next(chunks, b"")
    lines = data[:_HEAD_BYTES].rstrip(b"\x1a\x00").splitlines(keepends=True)[: header.HEAD_ROWS]
    texts = [line.decode(errors="ignore").strip("\r\n") for line in lines]
    separator = header.find_separator(texts, options)
    head = header.split_rows(texts, separator)
    headings, units, start = header.find_header(head, options)
    types = _types(headings, head[start : start + _SAMPLE_ROWS], options)
    data = data[sum(map(len, lines[:start])) :]

    line, rows = start + 1, 0
    for block in row_blocks(chain([data], chunks), separator, size):
        if len(block) > options.max_cells:
            check_cells(block.count(b"\n") * len(headings), options)
        if re.search(b"[^\r\n]", block):
            frame = _cells(block, separator, types, line, evidence)
            rows += len(frame)
            yield tidy(frame, headings, units, report)
        if size != WHOLE:
            line += block.count(b"\n") or block.count(b"\r")
    if not rows:
        raise InputError("It has column names but no rows of data.")


def _cells(
    block: bytes, separator: str, types: list[pa.DataType], first_line: int, evidence: Evidence
) -> pd.DataFrame:
    frame, as_text = _even_cells(block, separator, types), [pa.string()] * len(types)
    if types != as_text and not evidence.all("cells of their column's type", frame is not None):
        frame = _even_cells(block, separator, as_text)
    if frame is None:
        frame = _uneven_cells(block, separator, len(types), first_line)
    last = str(frame.iloc[-1, -1]) if len(frame) else ""
    if "\n" in last and end_of_rows(block + b"\n", separator) <= len(block):
        raise InputError(f"A quotation mark is never closed, before {last!r:.40}. Mend it.")
    return frame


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


def _even_cells(block: bytes, separator: str, types: list[pa.DataType]) -> pd.DataFrame | None:
    """The quick parser, which gives up on spaces and on rows that differ in length."""
    if separator == SPACES:
        return None
    columns = {str(i): kind for i, kind in enumerate(types)}
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block),
            pyarrow.csv.ReadOptions(column_names=list(columns)),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=b'"' in block),
            pyarrow.csv.ConvertOptions(column_types=columns, null_values=[""]),
        )
    except pa.ArrowInvalid:
        return None
    return table.to_pandas(types_mapper={pa.string(): TEXT}.get, split_blocks=True)


def _uneven_cells(block: bytes, separator: str, width: int, first_line: int) -> pd.DataFrame:
    spaced = separator == SPACES
    lines = io.TextIOWrapper(io.BytesIO(block), encoding="utf-8", newline="")
    source = (line.replace("\t", " ").strip() for line in lines) if spaced else lines
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    frames = [pd.DataFrame(columns=range(width), dtype=TEXT)]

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
        while rows := [fitted(row) for row in islice(filter(None, reader), 50_000)]:
            frames.append(pd.DataFrame(rows, dtype=TEXT))
    except csv.Error as error:
        line = first_line + reader.line_num - 1
        raise InputError(f"Mend the quotes at or above line {line}: {error}.") from error
    return pd.concat(frames, ignore_index=True)
