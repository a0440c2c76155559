"""Observations in batches, for tables that are larger than memory."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import xarray as xr

from isopleth.errors import InputError
from isopleth.io.assembly import assembled
from isopleth.io.evidence import Evidence
from isopleth.io.files import Files, blamed, gather
from isopleth.io.memory import free_bytes
from isopleth.io.options import ReadOptions
from isopleth.io.passes import Pass
from isopleth.io.sources import files_named, from_files, is_grid, read_any
from isopleth.progress import Progress, silent

BATCH_BYTES = 4_000_000
_PACKING = 10  # about how much Parquet and compression shrink a table
_BYTES_PER_ROW, _BYTES_PER_CELL = 300, 50  # at the peak of reading whole and replaying
_MOST_PASSES = 12
_ROWS_TO_CONFIRM = 1_000_000  # later rows may show that times were misread, and not out of order
_SORT = "Sort its rows by time, give several files in time order, or read one part of it at a time."


@dataclass(frozen=True)
class Batches:
    """Observations to iterate over, as Datasets like those of `read_observations`.

    Rows that share a time share a batch. Each batch has every variable, and the attributes of the
    whole table, its reading report among them.
    """

    first: xr.Dataset
    rows: int
    survey: Pass | None = None  # None if `first` is all that there is

    @classmethod
    def of(cls, data: xr.Dataset) -> "Batches":
        """Data in memory, as one batch."""
        return cls(data, data.sizes.get("obs", 0))

    def __iter__(self) -> Iterator[xr.Dataset]:
        if self.survey is None:
            yield self.first
            return
        reading = self.survey.again()
        batches = reading.batches()
        with ThreadPoolExecutor(1) as pool:  # the next is read while this one is in use
            coming = pool.submit(next, batches, None)
            while (obs := coming.result()) is not None and not reading.fault:
                coming = pool.submit(next, batches, None)
                yield obs.assign_attrs(self.first.attrs)
        if (reading.report, reading.disorder) != (self.survey.report, self.survey.disorder):
            raise InputError(f"{reading.files.name} changed while it was read. Use a copy of it.")

    def whole(self) -> xr.Dataset:
        """All the rows at once, if they fit in memory."""
        if self.survey is None:
            return self.first
        if not _fits(self.survey):
            raise InputError(
                f"{self.survey.files.name} is too large to hold in memory, as this output needs. "
                "Leave it out, or save a replay as .nc or .csv."
            )
        return _read_whole(self.survey.files)


@contextmanager
def read_batches(
    source: Any, *, progress: Progress = silent, any_order: bool = False, **options: Any
) -> Iterator[Batches]:
    """Open observations of any size, which `source` and `options` name as for `read_observations`.

    Large files are checked from end to end first, and then read a batch at a time. Rows out of time
    order are sorted if they fit in memory. If not they are refused, or with `any_order` they come
    as they are.

    >>> with read_batches("pm10") as batches:
    ...     sum(batch.sizes["obs"] for batch in batches)
    149151
    """
    settings = ReadOptions.of(options)
    if (paths := files_named(source, settings)) is None:
        yield Batches.of(read_any(source, progress=progress, **options))
        return
    with gather(paths, settings, streamed=not settings.untrusted) as files:
        if _is_large(files):
            yield _surveyed(files, any_order, progress)
        else:
            yield Batches.of(_read_whole(files))


def _is_large(files: Files) -> bool:
    members = files.members
    size = sum(
        file.path.stat().st_size * (1 if file.kind == "text" and not file.packing else _PACKING)
        for file in members
    )
    divisible = len(members) > 1 or members[0].kind in ("text", "parquet")
    return divisible and size > BATCH_BYTES and not is_grid(members[0], files.options)


def _read_whole(files: Files) -> xr.Dataset:
    if not any(file.packing for file in files.members):
        return from_files(files)
    with gather(files.originals, files.options) as unpacked:
        return from_files(unpacked)


def _fits(survey: Pass) -> bool:
    report = survey.report
    per_row = _BYTES_PER_ROW + _BYTES_PER_CELL * len(report.columns)
    return report.rows_read * per_row < survey.done * free_bytes()


def _surveyed(files: Files, any_order: bool, progress: Progress) -> Batches:
    """Pass over the files until every question about them is settled; mostly, that is once."""
    survey = Pass(files, BATCH_BYTES)
    with ThreadPoolExecutor(1) as pool:
        provenance = pool.submit(files.provenance)
        for _ in range(_MOST_PASSES):
            first = _look_through(survey, any_order, progress)
            if survey.disorder and _fits(survey):
                return _sorted(survey, progress)
            if survey.settled():
                break
            survey = survey.again()
        else:
            raise InputError(f"{files.name} reads differently each time. Use a copy of it.")
    if survey.fault:
        raise survey.fault
    if survey.disorder and not any_order:
        raise InputError(f"{survey.disorder} The table is too large to sort in memory. {_SORT}")
    if first is None:
        with blamed(files.name):
            first = assembled([], files.options, survey.report, Evidence())
    report = deepcopy(survey.report)
    if survey.disorder:
        report.remark(f"{survey.disorder} Some repeats may be left, and a replay needs it sorted")
    first = first.assign_attrs({**provenance.result(), **report.attrs()})
    return Batches(first, report.rows_kept, survey)


def _look_through(survey: Pass, any_order: bool, progress: Progress) -> xr.Dataset | None:
    """The first batch, after a pass that stops early only for rows out of order."""
    first, in_order = None, 0
    for obs in survey.batches(progress):
        first = obs if first is None else first
        if not survey.disorder:
            in_order = survey.report.rows_read
        elif _fits(survey) or (
            not any_order and survey.report.rows_read > in_order + _ROWS_TO_CONFIRM
        ):
            break
    return first


def _sorted(survey: Pass, progress: Progress) -> Batches:
    progress(0.0, "Sorting the table in memory")
    try:
        return Batches.of(_read_whole(survey.files))
    except (InputError, MemoryError) as error:
        cause = str(error) or "There is too little memory."
        raise InputError(
            f"{survey.disorder} {_SORT} It could not be sorted in memory: {cause}"
        ) from error
