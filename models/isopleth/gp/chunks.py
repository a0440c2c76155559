"""Work in chunks on a pool of threads, with results that do not depend on the number of threads."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
from joblib import effective_n_jobs

from isopleth.gp.kernels import Floats, Integers
from isopleth.progress import Progress
from isopleth.threads import single_threaded

Item = TypeVar("Item")
Result = TypeVar("Result")

CHUNK_ROWS = 32_768
SAMPLE_ROWS = 30_000

Chunk = Callable[[], tuple[Floats, Floats]]
"""Loads some rows' inputs and target."""


class Training(NamedTuple):
    """Training rows: a sample in random order to design a model, and all of them to fit it."""

    X: Floats
    y: Floats
    chunks: Sequence[Chunk]
    n_rows: int

    @classmethod
    def from_arrays(cls, X: Floats, y: Floats, seed: int | None) -> "Training":
        def load(rows: slice) -> tuple[Floats, Floats]:
            return X[rows], y[rows]

        rows = sample_rows(len(y), SAMPLE_ROWS, seed)
        return cls(X[rows], y[rows], [partial(load, each) for each in slices(len(y))], len(y))

    def load(self) -> tuple[Floats, Floats]:
        """Every row at once, in the order given."""
        inputs, targets = zip(*(chunk() for chunk in self.chunks), strict=True)
        return np.concatenate(inputs), np.concatenate(targets)


def sample_rows(n_rows: int, size: int, seed: int | None) -> Integers:
    """Up to `size` row numbers in random order, so that any first few are a fair sample too."""
    return np.random.default_rng(seed).choice(n_rows, min(size, n_rows), replace=False)


def distinct_rows(table: Floats) -> Integers:
    """The first of each set of equal rows, in order."""
    return np.flatnonzero(~pd.DataFrame(table).duplicated().to_numpy())


def slices(n_rows: int, size: int = CHUNK_ROWS) -> list[slice]:
    """Consecutive slices that cover the rows."""
    return [slice(start, start + size) for start in range(0, n_rows, size)]


def in_order(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    n_jobs: int,
    progress: Progress,
    step: str,
) -> Iterator[Result]:
    """Yield each item's result. Few run ahead, so memory is bounded and cancelling is prompt."""
    workers = min(effective_n_jobs(n_jobs), len(items))
    progress(0.0, step)
    with single_threaded():
        results = _ahead(function, items, workers) if workers > 1 else map(function, items)
        for done, result in enumerate(results, start=1):
            progress(done / len(items), step)
            yield result


def _ahead(
    function: Callable[[Item], Result], items: Sequence[Item], workers: int
) -> Iterator[Result]:
    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
