"""One pass over files of observations, a batch at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import xarray as xr

from isopleth.errors import InputError
from isopleth.io.assembly import assembled
from isopleth.io.columns import Table
from isopleth.io.evidence import Evidence
from isopleth.io.files import File, Files, blamed
from isopleth.io.report import Report
from isopleth.io.rows import clean_rows
from isopleth.io.tables import Portions, read_in_portions
from isopleth.progress import Progress, silent


@dataclass
class Pass:
    """Its batches and its fault can be trusted only if it ends `settled`.

    A batch that cannot be read is skipped, since a later row may settle how to read it.
    """

    files: Files
    size: int  # bytes of a file to a batch
    each: dict[File, Evidence] = field(default_factory=dict)  # of the files of several batches
    joint: Evidence = field(default_factory=Evidence)  # of all of them together
    report: Report = field(default_factory=Report)
    fault: InputError | None = None  # the first
    disorder: str = ""  # a sentence on the first row that steps back in time
    done: float = 0.0  # the share of the files' bytes

    def again(self) -> "Pass":
        """A new pass, which knows what this one found."""
        each = {file: evidence.next_pass() for file, evidence in self.each.items()}
        return Pass(self.files, self.size, each, self.joint.next_pass())

    def settled(self) -> bool:
        return all(evidence.settled() for evidence in (self.joint, *self.each.values()))

    def batches(self, progress: Progress = silent) -> Iterator[xr.Dataset]:
        """Observations in the order of the files, with all the rows of one time in one batch."""
        for tables in _whole_times(self._cleaned(progress)):
            obs = xr.Dataset()
            with self._noting_faults(self.files.name):
                obs = assembled(tables, self.files.options, self.report, self.joint)
            self.joint.next_batch()
            if obs.sizes.get("obs"):
                yield obs

    @contextmanager
    def _noting_faults(self, name: str) -> Iterator[None]:
        try:
            with blamed(name):
                yield
        except InputError as error:
            self.fault = self.fault or error

    def _cleaned(self, progress: Progress) -> Iterator[Table]:
        sizes = [file.path.stat().st_size for file in self.files.members]
        before, total, latest = 0, max(1, sum(sizes)), None
        for file, size in zip(self.files.members, sizes, strict=True):
            for table, share in self._portions(file):
                self.done, rows = (before + share * size) / total, Table(pd.DataFrame())
                with self._noting_faults(file.name):
                    rows = clean_rows(table, self.files.options, self.report)
                if len(rows.frame) and "time" in rows.frame:
                    self.disorder = self.disorder or _step_back(rows, latest, file)
                    latest = rows.frame["time"].to_numpy()[-1]
                progress(self.done, "Checking the table")
                if len(rows.frame):
                    yield rows
            before += size

    def _portions(self, file: File) -> Portions:
        evidence, start, count = self.each.setdefault(file, Evidence()), 0, 0
        with blamed(file.name):
            options = self.files.options
            for table, share in read_in_portions(file, options, self.report, evidence, self.size):
                if len(table.frame):
                    yield replace(table, evidence=evidence, start=start), share
                evidence.next_batch()
                start, count = start + len(table.frame), count + 1
        if count == 1:
            del self.each[file]  # it needs none, and there may be thousands of such files


def _step_back(rows: Table, latest: np.datetime64 | None, file: File) -> str:
    times = rows.frame["time"].to_numpy()
    above = np.append(times[0] if latest is None else latest, times[:-1])
    if not (back := times < above).any():
        return ""
    at = int(back.argmax())
    return (
        f"{file.name}: row {rows.start + rows.frame.index[at] + 1:,} of the data is out of time "
        f"order: {pd.Timestamp(times[at])} comes after {pd.Timestamp(above[at])} (UTC)."
    )


def _whole_times(tables: Iterator[Table]) -> Iterator[list[Table]]:
    """Hold back the rows of each table's last time, as the next table may have more of them."""
    held: list[Table] = []
    latest = None
    for table in tables:
        frame, cut = table.frame, len(table.frame)
        if "time" in frame:
            times = frame["time"].to_numpy()
            cut = int(np.flatnonzero(times != times[-1]).max(initial=-1)) + 1
            goes_on, latest = not held or times[-1] == latest, times[-1]
            if not cut and goes_on:
                held.append(table)
                continue
        yield [*held, replace(table, frame=frame.iloc[:cut])]
        held = [replace(table, frame=frame.iloc[cut:])] if cut < len(frame) else []
    if held:
        yield held
