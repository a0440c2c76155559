"""Run one method on a problem."""

from copy import deepcopy
from time import perf_counter, thread_time
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.impute import SimpleImputer

from isopleth.baselines.persistence import LastValue
from isopleth.comparison.blocks import time_blocks
from isopleth.comparison.methods import METHODS
from isopleth.gp.block import BlockGP
from isopleth.progress import Progress, part
from isopleth.stream.compiled import Doubles
from isopleth.stream.problem import DEPTH, Problem
from isopleth.stream.quantiser import WORK_PER_CHUNK
from isopleth.stream.replay import predict_all
from isopleth.stream.streaming import Streaming

HELD_OUT_BLOCKS, HELD_OUT_EVERY = 25, 5
_ROWS_PER_PREDICTION = 1000

Guess = tuple[Doubles, Doubles | None]
"""Each row's mean, NaN where the method made none, and its standard deviation if there is one."""


class Outcome(NamedTuple):
    """What one method gave: a guess for each way of scoring it, or else why it failed."""

    guesses: dict[str, Guess]
    seconds: float = np.nan
    note: str = ""
    failure: str = ""


def attempt(
    problem: Problem, codebook_size: int, sample: int | None, name: str, progress: Progress
) -> Outcome:
    """Run a method, and record its failure. What `progress` raises still cancels the job."""
    method, cancelled = METHODS[name], []

    def watched(fraction: float, step: str) -> None:
        try:
            progress(fraction, method.label)
        except Exception as error:
            cancelled.append(error)
            raise

    try:
        watched(0.0, "")
        model = method.build(problem, codebook_size)
        if method.online:
            return run_online(problem, model, watched)
        return _run_offline(problem, model, sample or method.sample, watched)
    except Exception as error:
        if cancelled:
            raise cancelled[0] from None
        return Outcome({}, failure=str(error) or type(error).__name__)


def run_online(problem: Problem, model: Streaming, progress: Progress) -> Outcome:
    """Predict each row and then learn it, with forecasts, as a replay does."""
    X, y, moments = problem.X, problem.y, problem.moments
    stride = WORK_PER_CHUNK // max(getattr(model, "codebook_size", 0), 500)
    if isinstance(model, LastValue):
        depth = X[:, DEPTH].round() if "depth" in problem.place else np.zeros(len(y))
        X, stride = np.column_stack([problem.sites, depth]), 20 * stride
    deepcopy(model).stream(X[:2], y[:2], moments[:2])  # so that compiling is not timed
    began = thread_time()  # other methods run beside it
    made = predict_all(problem, model, X, stride, progress)
    guesses: dict[str, Guess] = {
        "row by row": (made.mean, made.std),
        "forecast": (made.forecast, made.forecast_std),
    }
    return Outcome(guesses, thread_time() - began)


def _run_offline(problem: Problem, model: Any, sample: int | None, progress: Progress) -> Outcome:
    rows, began = problem.measured, perf_counter()
    blocks = time_blocks(problem.obs["time"].values[rows], HELD_OUT_BLOCKS)
    held = blocks % HELD_OUT_EVERY == HELD_OUT_EVERY // 2
    fitted = _sampled(rows, sample)
    guesses = {"fit": _fit_predict(problem, model, fitted, fitted, part(progress, 0, 0.6))}
    notes = []
    if len(fitted) < len(rows):
        notes.append(f"Fitted to a random {len(fitted):,} of {len(rows):,} rows.")
    if held.any():
        split = _sampled(rows[~held], sample), rows[held]
        guesses["held out"] = _fit_predict(problem, model, *split, part(progress, 0.6, 1))
    else:
        notes.append("There are too few times to hold any out.")
    return Outcome(guesses, perf_counter() - began, " ".join(notes))


def _sampled(rows: NDArray[np.intp], most: int | None) -> NDArray[np.intp]:
    return np.sort(np.random.default_rng(0).permutation(rows)[:most])


def _fit_predict(
    problem: Problem,
    model: Any,
    train: NDArray[np.intp],
    test: NDArray[np.intp],
    progress: Progress,
) -> Guess:
    X, y, model = problem.X, problem.y, clone(model)
    mean, std = np.full((2, len(y)), np.nan)
    if isinstance(model, BlockGP):
        X = SimpleImputer(strategy="median", keep_empty_features=True).fit(X[train]).transform(X)
        model.fit(X[train], y[train], progress=part(progress, 0, 0.8))
        mean[test], std[test] = model.predict(X[test], True, progress=part(progress, 0.8, 1))
        return mean, std
    progress(0.0, "Fitting")
    model.fit(X[train], y[train])
    for start in range(0, len(test), _ROWS_PER_PREDICTION):
        progress(start / len(test), "Predicting")
        rows = test[start : start + _ROWS_PER_PREDICTION]
        mean[rows] = model.predict(X[rows])
    return mean, None
