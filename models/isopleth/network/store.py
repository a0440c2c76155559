"""A series for each node, read and written in pieces, so that a record can outgrow memory.

A small record lies in memory and a large one in a temporary file, laid out alike: bands of time,
each holding one node after another. So a run of times and a run of nodes are both quick to reach.
"""

import io
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from isopleth.errors import InputError

MOST_BYTES_IN_MEMORY = 128_000_000
_BAND_VALUES = 2_000_000
_PIECE_VALUES = 1_000_000
_LEAST_PIECE_NODES = 8
# Unwanted nodes between wanted ones are read too, unless they take this many values.
_SKIPPED_VALUES = 20_000


class _Bands:
    """The bytes, in single precision. The system deletes the file, even after a crash."""

    def __init__(self, times: int, nodes: int) -> None:
        self.nodes, self.length = nodes, max(1, min(times, _BAND_VALUES // max(nodes, 1)))
        size = 4 * nodes * self.length * -(-times // self.length)
        self._file: Any = io.BytesIO() if size <= MOST_BYTES_IN_MEMORY else _scratch_file(size)
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def read(self, band: int, first: int, stop: int) -> np.ndarray:
        piece = np.zeros((stop - first, self.length), np.float32)
        with self._lock:
            self._file.seek(4 * self.length * (band * self.nodes + first))
            self._file.readinto(piece)
        return piece

    def write(self, band: int, first: int, piece: np.ndarray) -> None:
        try:
            with self._lock:
                self._file.seek(4 * self.length * (band * self.nodes + first))
                self._file.write(piece)
        except OSError as error:
            raise _no_room(str(error.strerror)) from error


def _scratch_file(size: int) -> Any:
    if size > (free := shutil.disk_usage(tempfile.gettempdir()).free):
        raise _no_room(f"they take {size / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB are free")
    return tempfile.TemporaryFile()


def _no_room(cause: str) -> InputError:
    return InputError(
        f"The nodes' series do not fit in {tempfile.gettempdir()}: {cause}. Name a larger folder "
        "in TMPDIR, coarsen, or choose a region or a season."
    )


class Store:
    """Node by time, NaN in gaps. A selection shares the bytes, and pickles only its own values."""

    def __init__(self, bands: _Bands, nodes: np.ndarray, times: np.ndarray) -> None:
        self._bands, self._nodes, self._times = bands, nodes, times
        self.n_nodes, self.n_times = len(nodes), len(times)

    @classmethod
    def empty(cls, n_nodes: int, n_times: int) -> "Store":
        """Room for a record."""
        return cls(_Bands(n_times, n_nodes), np.arange(n_nodes), np.arange(n_times))

    @classmethod
    def of(cls, values: np.ndarray) -> "Store":
        """A copy of an array of node by time."""
        store = cls.empty(*values.shape)
        store.write(values)
        return store

    def __reduce__(self) -> tuple[Any, ...]:
        return Store.of, (self.read(),)

    def select(self, nodes: Any = slice(None), times: Any = slice(None)) -> "Store":
        """Some nodes, in ascending order, at some times, in any order. Nothing is read."""
        return Store(self._bands, self._nodes[nodes], self._times[times])

    def node_runs(self) -> list[slice]:
        """Runs of nodes whose whole series are small enough to work on at once."""
        width = max(_PIECE_VALUES // max(self.n_times, 1), _LEAST_PIECE_NODES)
        return [slice(start, start + width) for start in range(0, self.n_nodes, width)]

    def read(self) -> np.ndarray:
        """All the values of this selection."""
        values = np.empty((self.n_nodes, self.n_times), np.float32)
        for band, first, stop, here, there in self._pieces():
            values[here] = self._bands.read(band, first, stop)[there]
        return values

    def write(self, values: np.ndarray) -> None:
        """Replace all the values of this selection. Only one thread may write."""
        for band, first, stop, here, there in self._pieces():
            piece = self._bands.read(band, first, stop)
            piece[there] = values[here]
            self._bands.write(band, first, piece)

    def _pieces(self) -> Iterator[tuple[int, int, int, Any, Any]]:
        """Each band and run of nodes touched, with the index into the selection and the piece."""
        if not self.n_nodes or not self.n_times:
            return
        skips = (np.diff(self._nodes) - 1) * self._bands.length > _SKIPPED_VALUES
        runs = list(_groups(np.arange(self.n_nodes), self._nodes, skips))
        bands, within = np.divmod(self._times, self._bands.length)
        order = np.argsort(bands, kind="stable")
        for at, times, steps in _groups(order, within[order], np.diff(bands[order]) > 0):
            for _, nodes, stored in runs:
                first, last = self._nodes[nodes][[0, -1]].tolist()
                rows = slice(None) if isinstance(stored, slice) else stored - first
                yield int(bands[at]), first, last + 1, _both(nodes, times), _both(rows, steps)


def _groups(
    here: np.ndarray, there: np.ndarray, cuts: np.ndarray
) -> Iterator[tuple[int, Any, Any]]:
    """Two indexes cut alike, each group with its first of `here`. Runs become quicker slices."""
    jumps = [np.append(0, np.cumsum(np.diff(each) != 1)) for each in (here, there)]
    for start, stop in pairwise([0, *(np.flatnonzero(cuts) + 1).tolist(), len(here)]):
        ours, theirs = (
            each[start:stop]
            if jumped[start] < jumped[stop - 1]
            else slice(each[start], each[stop - 1] + 1)
            for each, jumped in zip((here, there), jumps, strict=True)
        )
        yield here[start], ours, theirs


def _both(rows: Any, columns: Any) -> tuple[Any, Any]:
    """Every row at every column."""
    listed = isinstance(rows, np.ndarray) and isinstance(columns, np.ndarray)
    return rows[:, None] if listed else rows, columns
