"""KSR-VQ's error and cost against the size of its codebook."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from isopleth.comparison.running import run_online
from isopleth.comparison.summary import ERRORS, row_scores
from isopleth.errors import InputError
from isopleth.io.sources import read_any
from isopleth.progress import Progress, part, silent
from isopleth.stream.problem import pose
from isopleth.stream.quantiser import check_settings

SIZES = (25, 50, 100, 200, 500, 1000, 2000)


def compare_sizes(*arguments: Any, **settings: Any) -> pd.DataFrame:
    """The whole table of `size_steps`, which takes the same arguments."""
    return deque(size_steps(*arguments, **settings), maxlen=1).pop()


def size_steps(
    obs: Any,
    target: str,
    inputs: Sequence[str] = (),
    *,
    sizes: Sequence[int] = SIZES,
    until: str | None = None,
    progress: Progress = silent,
) -> Iterator[pd.DataFrame]:
    """As each size ends, from the smallest, the scores and seconds of the replays so far."""
    if not len(sizes):
        raise InputError("Give at least one codebook size.")
    for size in sizes:
        check_settings(size, "adaptive", 0.5)
    problem, sizes, table = pose(read_any(obs), target, inputs, until), sorted(set(sizes)), {}
    ends = np.cumsum([0, *sizes]) / sum(sizes)
    for done, size in enumerate(sizes):
        share = part(progress, ends[done], ends[done + 1])
        outcome = run_online(problem, problem.model(codebook_size=size), share)
        share(1.0, "Learning the stream")
        for scored, (mean, std) in outcome.guesses.items():
            rows = np.isfinite(problem.y - mean)
            row = row_scores(problem.y[rows], mean[rows], None if std is None else std[rows])
            table[scored, size] = row | {"seconds": outcome.seconds}
        index = pd.MultiIndex.from_tuples(table, names=["scored", "codebook size"])
        frame = pd.DataFrame(list(table.values()), index, [*ERRORS, "coverage", "seconds", "rows"])
        yield frame.loc[list(outcome.guesses)]
