"""Rows in chunks, whose bounds do not depend on the number of threads or workers."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from isopleth.gp.kernels import Floats, Integers

CHUNK_ROWS = 32_768
CHUNKS_PER_TASK = 8
SAMPLE_ROWS = 30_000
_PLENTY = 32

Chunk = Callable[[], tuple[Floats, Floats]]
"""Loads some rows' inputs and target. It holds only its own part, as it may go to a worker."""


class Training(NamedTuple):
    """Training rows: a sample in random order to design a model, and all of them to fit it."""

    X: Floats
    y: Floats
    chunks: Sequence[Chunk]
    n_rows: int

    @classmethod
    def from_arrays(cls, X: Floats, y: Floats, seed: int | None) -> "Training":
        rows = sample_rows(len(y), SAMPLE_ROWS, seed)
        chunks = [partial(_held, X[each], y[each]) for each in task_slices(len(y))]
        return cls(X[rows], y[rows], chunks, len(y))

    def load(self) -> tuple[Floats, Floats]:
        """Every row at once, in the order given."""
        inputs, targets = zip(*(chunk() for chunk in self.chunks), strict=True)
        return np.concatenate(inputs), np.concatenate(targets)


def _held(X: Floats, y: Floats) -> tuple[Floats, Floats]:
    return X, y


def sample_rows(n_rows: int, size: int, seed: int | None) -> Integers:
    """Up to `size` row numbers in random order, so that any first few are a fair sample too."""
    return np.random.default_rng(seed).choice(n_rows, min(size, n_rows), replace=False)


def distinct_rows(table: Floats) -> Integers:
    """The first of each set of equal rows, in order."""
    return np.flatnonzero(~pd.DataFrame(table).duplicated().to_numpy())


def slices(n_rows: int, size: int = CHUNK_ROWS) -> list[slice]:
    """Consecutive slices that cover the rows."""
    return [slice(start, start + size) for start in range(0, n_rows, size)]


def task_slices(n_rows: int, size: int = CHUNK_ROWS) -> list[slice]:
    """Slices for tasks: of `size` rows or, once there are plenty of those, of several times it."""
    return slices(n_rows, size * min(max(n_rows // (_PLENTY * size), 1), CHUNKS_PER_TASK))
