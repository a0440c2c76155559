"""Each kind of file as a table of cells."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow.parquet
from python_calamine import CalamineWorkbook

from isopleth.errors import InputError, unknown
from isopleth.io import header, tao, text, untrusted
from isopleth.io.blocks import WHOLE
from isopleth.io.columns import Table, labelled
from isopleth.io.evidence import Evidence
from isopleth.io.files import DECOMPRESSORS, File, check_cells
from isopleth.io.netcdf import open_raw
from isopleth.io.numbers import TEXT
from isopleth.io.options import ReadOptions
from isopleth.io.report import Report
from isopleth.io.stations import flatten

_MOST_UPLOADED_CELLS = 2e7  # of a workbook, each of which becomes a Python object


Portions = Iterator[tuple[Table, float]]
"""Rows of a file, each time with the share of it that has been read."""


def read_table(file: File, options: ReadOptions, report: Report) -> Table:
    """The whole of a file."""
    if file.kind in ("netcdf", "zarr"):
        with open_raw(file, options) as data:
            return flatten(data, options)
    if file.kind == "parquet":
        with pyarrow.parquet.ParquetFile(file.path) as parquet:
            check_cells(parquet.metadata.num_rows * parquet.metadata.num_columns, options)
            return from_frame(parquet.read(use_pandas_metadata=True).to_pandas())
    if file.kind == "excel":
        return _read_workbook(file.path, options, report)
    if file.kind != "text":
        raise InputError("It is a grid, not a table of observations. Read it with read_grid.")
    if file.path.stat().st_size > options.max_unpacked_mb * 1e6:
        raise InputError(
            f"It is over {options.max_unpacked_mb:,g} MB. Split it, or raise max_unpacked_mb."
        )
    moored = _is_tao(file, options)
    options = replace(options, columns=tao.COLUMNS) if moored else options
    [(table, _)] = _text_portions(file, options, report, Evidence(), WHOLE)
    return tao.with_moorings(table) if moored else table


def read_in_portions(
    file: File, options: ReadOptions, report: Report, evidence: Evidence, size: int
) -> Portions:
    """Text and Parquet about `size` bytes at a time, and any other file whole."""
    if file.kind == "parquet":
        return _parquet_portions(file.path, size)
    if file.kind == "text" and not _is_tao(file, options):
        return _text_portions(file, options, report, evidence, size)
    return iter([(read_table(file, options, report), 1.0)])


def _is_tao(file: File, options: ReadOptions) -> bool:
    return file.path.name.removesuffix(".gz") == tao.FILE and not options.columns


def _text_portions(
    file: File, options: ReadOptions, report: Report, evidence: Evidence, size: int
) -> Portions:
    with file.path.open("rb") as raw:
        stream = DECOMPRESSORS[file.packing](raw) if file.packing else raw
        for table in text.read_text(stream, options, report, evidence, size):
            yield table, raw.tell() / file.path.stat().st_size


def _parquet_portions(path: Path, size: int) -> Portions:
    # Without a buffer size, each column of a row group is read whole.
    with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False) as parquet:
        done, step = 0, max(1, size // (8 * parquet.metadata.num_columns))
        indexes = (parquet.schema_arrow.pandas_metadata or {}).get("index_columns", [])
        for batch in parquet.iter_batches(step, use_pandas_metadata=True):
            frame = batch.to_pandas()
            for index in indexes:
                if isinstance(index, dict):  # pandas saves an evenly rising index as its rule
                    whole = pd.RangeIndex(index["start"], index["stop"], index["step"])
                    if len(whole) == parquet.metadata.num_rows:
                        frame.index = whole[done : done + len(frame)].rename(index["name"])
            done += len(frame)
            yield from_frame(frame), done / parquet.metadata.num_rows


def from_frame(frame: pd.DataFrame) -> Table:
    """A user's DataFrame, with an index of names or times as columns."""
    if isinstance(frame.index, pd.DatetimeIndex) and frame.index.name is None:
        frame = frame.rename_axis("timestamp")
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(level=levels or None, drop=not levels).reset_index(drop=True)
    return labelled(frame, frame.columns)


def _read_workbook(path: Path, options: ReadOptions, report: Report) -> Table:
    """The sheet asked for, or else the first whose header names most roles."""
    if options.untrusted:
        check_cells(
            untrusted.workbook_cells(path), replace(options, max_cells=_MOST_UPLOADED_CELLS)
        )
    with path.open("rb") as stream:
        book = CalamineWorkbook.from_filelike(stream)
    if options.sheet and options.sheet not in book.sheet_names:
        raise unknown("sheet", options.sheet, book.sheet_names)
    sheets = {}
    for name in [options.sheet] if options.sheet else book.sheet_names:
        head = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
            nrows=header.HEAD_ROWS
        )
        sheets[name] = [[_spelled(cell) for cell in row] for row in head]
    name = max(sheets, key=lambda each: header.best_header(sheets[each], options)[0])
    if len(sheets) > 1:
        report.remark(f"read sheet {name!r} of {', '.join(sheets)}; choose another with sheet=")
    headings, units, start = header.find_header(sheets[name], options)
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    check_cells(sheet.height * sheet.width, options)
    cells = [[_spelled(cell) for cell in row] for row in sheet.to_python()[start:]]
    if not cells or len(cells[0]) != len(headings):
        raise InputError(f"Sheet {name!r} has no rows of data that match its column names.")
    return text.tidy(pd.DataFrame(cells, dtype=TEXT), headings, units, report)


def _spelled(cell: object) -> str:
    """A cell as text that reads back exactly, whatever its neighbours' decimal mark."""
    if isinstance(cell, float):
        spelled = repr(cell).removesuffix(".0")
        return spelled + "0" if spelled[-4:-3] == "." and "e" not in spelled else spelled
    return cell.isoformat() if isinstance(cell, dt.date | dt.time) else str(cell)
