"""A replay that keeps only its scores, so that its table may be larger than memory."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

import pandas as pd

from isopleth.io.appending import APPENDERS, appending
from isopleth.io.batches import Batches
from isopleth.io.results import check_output, save
from isopleth.progress import Progress, silent
from isopleth.stream.replay import runs
from isopleth.stream.scoring import Tally


class Outcome(NamedTuple):
    """What is left of a replay once its rows have gone by."""

    scores: pd.DataFrame
    """As `replay_scores` gives them."""
    surprising: int
    """How many readings were."""


def replay_batches(
    batches: Batches,
    target: str,
    inputs: Sequence[str] = (),
    *,
    output: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    **settings: Any,
) -> Outcome:
    """Replay what `read_batches` opened, with the `settings` and the numbers of `replay`.

    The rows of the result go to `output`, a .nc or .csv file, which takes its name only when it is
    complete. Other formats need the whole table in memory.

    >>> import isopleth as ip
    >>> with ip.read_batches("pm10") as batches:
    ...     outcome = replay_batches(batches, "pm10", until="2001-01-01")
    >>> nrmse = outcome.scores["NRMSE"]["row by row"]
    >>> bool(nrmse["KSR-VQ"] < nrmse["last value"])
    True
    """
    path = check_output(output, overwrite, job="replay") if output else None
    if path and path.suffix.lower() not in APPENDERS:
        batches = Batches.of(batches.whole())
    streamed = path if batches.survey else None
    tally, surprising = Tally(), 0
    with appending(streamed, overwrite) if streamed else nullcontext() as append:
        for run in runs(batches, target, inputs, progress=progress, **settings):
            tally.add(run)
            surprising += int(run["surprising"].sum())
            if append:
                append(run)
    if path and not streamed:
        save(run, path, overwrite, progress=progress, data=batches.first)
    return Outcome(tally.table(), surprising)
