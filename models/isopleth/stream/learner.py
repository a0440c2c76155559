"""One row of KSR-VQ: predict from the codebook, then learn the reading."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isopleth.stream import codebook, slopes, smoother
from isopleth.stream.codebook import RISE, TARGET, Codebook
from isopleth.stream.compiled import (
    Doubles,
    Record,
    Row,
    Singles,
    aligned_rows,
    clip,
    entry,
    record,
    step,
)
from isopleth.stream.slopes import LOCAL, Slopes
from isopleth.stream.smoother import Neighbourhood
from isopleth.stream.tuning import Bandwidths, tune

WILD = 100.0
"""A target this many times larger than any before is not learned. Each such reading raises the
bar fourfold for a while, so a real change of scale is soon followed."""
HUBER = 12.0
"""An error counts in the slopes and bandwidths as at most this many recent errors."""
NOVEL = 0.3
"""A reading is new when its squared distance to the codebook passes this, or the usual one."""
LOCAL_ERROR_RATE = 0.08
SETTLING_ROWS, LONGEST_STRIDE = 8000, 8
"""Bandwidths follow every one of the first rows, then every second, and so on, for speed."""


class Learner(NamedTuple):
    """All that KSR-VQ remembers between rows."""

    book: Codebook
    widths: Bandwidths
    slopes: Slopes
    state: Record


class Desk(NamedTuple):
    """Room for the working of one row."""

    near: Neighbourhood
    terms: Doubles
    reading: Doubles
    room: Singles


def new_learner(capacity: int, periods: Doubles, adaptive: bool, learning_rate: float) -> Learner:
    """A learner that has seen nothing."""
    d = len(periods)
    state = record(
        adaptive=int(adaptive),
        learning_rate=float(learning_rate),
        learned=0,
        least=np.inf,
        most=-np.inf,
        wild=WILD,
        recent_error=0.0,
        usual_remoteness=0.0,
        usual_log_distance=0.0,
    )
    book = codebook.empty_codebook(capacity, periods)
    return Learner(book, Bandwidths(*np.zeros((4, d))), slopes.flat_slopes(capacity, d), state)


def clear_desk(learner: Learner) -> Desk:
    """A desk of the right size for this learner."""
    near = smoother.blank_neighbourhood(learner.book)
    terms, reading = np.zeros_like(learner.slopes.moment), np.zeros_like(learner.book.origin)
    return Desk(near, terms, reading, aligned_rows(2, len(near.squared)))


def relearn(learner: Learner, median: float) -> None:
    """Forget what was learned in the target's old standard units, after its scale has leapt.

    Either the target has really changed, or one of the very first readings was wild, when there
    was nothing to tell that by. Such a reading is now plain, and is taken out of the codebook.
    """
    book, state = learner.book, learner.state
    used = book.size[0]["used"]
    targets = book.prototypes[-1, :used]
    wild = np.abs(targets - median) > 10 * WILD * book.scale[-1]
    if wild.any():
        targets[wild] = median
        book.standard[TARGET, :used] = (targets - book.origin[-1]) / book.scale[-1]
        state["least"], state["most"] = targets.min(), targets.max()
    for learned in (*learner.slopes, learner.widths.gradient_square, book.standard[RISE]):
        learned.fill(0)
    book.error[:] = state["recent_error"] = 0.5


@entry
def run(
    learner: Learner,
    desk: Desk,
    X: Doubles,
    y: Doubles,
    groups: NDArray[np.int64],
    guesses: NDArray[np.void],
    forecasts: NDArray[np.void],
    refused: NDArray[np.bool_],
) -> None:
    """Predict and then learn the first `len(y)` rows; one with no target is only predicted.

    The `groups[i]` rows from `i` on are also forecast before row `i` is learned.
    """
    for i in range(len(y)):
        # Row i comes last, so that the desk holds its working when it is learned.
        for row in range(i + max(groups[i], 1) - 1, i - 1, -1):
            _predict(learner, desk, X[row], guesses[row])
            if groups[i]:
                forecasts[row] = guesses[row]
        if math.isfinite(y[i]):
            refused[i] = _is_wild(learner.state[0], y[i])
            if not refused[i]:
                _learn(learner, desk, X[i], y[i], guesses[i].mean)


@step
def _predict(learner: Learner, desk: Desk, x: Doubles, guess: Row) -> None:
    book, near, state = learner.book, desk.near, learner.state[0]
    if not state.learned:
        guess.mean = guess.floor = guess.recent_error = np.nan
        return
    smoother.locate(near, book, x, learner.widths.current)
    if state.adaptive:
        smoother.weigh_tailed(near)
    else:
        smoother.weigh_gaussian(near)
    smoother.average(near, book)
    mean, scale = near.narrow_mean[TARGET], book.scale[-1]
    if state.adaptive:
        mean += slopes.correction(learner.slopes, near, desk.terms)
    guess.mean = _within_reason(state, book.origin[-1] + scale * mean)
    guess.recent_error = scale * state.recent_error
    guess.local_error = scale * book.error[near.found[0].nearest]
    guess.disagreement = scale * smoother.disagreement(near, book)
    guess.remoteness = math.log1p(near.found[0].least) - state.usual_remoteness
    guess.ceiling = state.most - state.least
    guess.floor = max(2 * scale * _ignorance(near, book), 1e-6 * (scale or abs(guess.mean) or 1.0))


@step
def _within_reason(state: Row, mean: float) -> float:
    """Slopes may pass the targets seen by a tenth of their range, but not to a sign never seen."""
    margin = 0.1 * (state.most - state.least)
    lowest = max(state.least - margin, 0.0) if state.least >= 0 else state.least - margin
    highest = min(state.most + margin, 0.0) if state.most <= 0 else state.most + margin
    return min(highest, max(lowest, mean))


@step
def _ignorance(near: Neighbourhood, book: Codebook) -> float:
    """Near zero among the prototypes, and near one many standard deviations from the nearest."""
    squared = 0.0
    for j in range(len(near.query)):
        if near.sharpness[j] > 0:
            nearest = smoother.values(near, book, j)[near.found[0].nearest]
            squared += float(nearest - near.query[j]) ** 2
    return (squared / (squared + 16.0 * len(near.query))) ** 2


@step
def _is_wild(state: Row, y: float) -> bool:
    largest = max(abs(state.least), abs(state.most))
    wild = state.learned >= 3 and 0 < state.wild * largest < abs(y)
    state.wild = 4 * state.wild if wild else max(WILD, 0.999 * state.wild)
    return wild


@step
def _learn(learner: Learner, desk: Desk, x: Doubles, y: float, predicted: float) -> None:
    book, near, state = learner.book, desk.near, learner.state[0]
    _complete(book, near, x, y, desk.reading)
    if not state.learned:
        codebook.admit(book, desk.reading)
    else:
        target = codebook.standardise(book, len(x), y)
        error = target - codebook.standardise(book, len(x), predicted)
        rise = target - near.narrow_mean[TARGET]
        _track(state, near.found[0].least, error)
        weight = min(1.0, HUBER * state.recent_error / abs(error)) if error else 1.0
        if state.adaptive:
            _adapt(learner, desk, error, rise, weight)
        winner = _quantise(learner, desk, rise, abs(weight * error))
        if state.adaptive:
            shared_error = error + learner.slopes.coefficients[LOCAL] * desk.terms[LOCAL]
            parent, rate = near.found[0].nearest, max(1 / state.learned, 0.001)
            slopes.bequeath(learner.slopes, parent, winner, desk.terms, shared_error, weight, rate)
    state.learned += 1
    state.least, state.most = min(state.least, y), max(state.most, y)


@step
def _complete(book: Codebook, near: Neighbourhood, x: Doubles, y: float, reading: Doubles) -> None:
    """Join inputs and target. A missing input takes the kernel mean of the prototypes' values."""
    for j in range(len(x)):
        known = math.isfinite(x[j])
        reading[j] = x[j] if known else book.origin[j] + book.scale[j] * near.narrow_mean[j]
    reading[-1] = y


@step
def _track(state: Row, squared_distance: float, error: float) -> None:
    rate = max(1 / state.learned, 0.002)
    counted = clip(error, HUBER * state.recent_error) if state.recent_error > 1e-4 else error
    state.recent_error += rate * (abs(counted) - state.recent_error)
    state.usual_remoteness += rate * (math.log1p(squared_distance) - state.usual_remoteness)
    state.usual_log_distance += rate * (
        math.log(squared_distance + 1e-9) - state.usual_log_distance
    )


@step
def _adapt(learner: Learner, desk: Desk, error: float, rise: float, weight: float) -> None:
    learned, beta = learner.state[0].learned, learner.slopes.coefficients
    stride = min(1 + learned // SETTLING_ROWS, LONGEST_STRIDE)
    if learned % stride == 0:
        tune(learner.widths, desk.near, learner.book, beta, desk.room, weight * error, learned)
    slopes.accumulate(learner.slopes, desk.terms, rise, weight)
    if learned % (2 * stride) == 0:
        slopes.refine(learner.slopes, learner.state[0].recent_error, 2 * stride)


@step
def _quantise(learner: Learner, desk: Desk, rise: float, absolute_error: float) -> int:
    """Algorithm 1, and the adaptive method's rule that a new kind of reading gets a prototype.

    Without that rule, prototypes that stop winning are left behind in time for good.
    """
    book, found, state = learner.book, desk.near.found[0], learner.state[0]
    novel = state.adaptive and found.least > min(NOVEL, math.exp(state.usual_log_distance))
    if novel or book.size[0].used < book.size[0].capacity:
        winner, rate = codebook.admit(book, desk.reading), 1.0
    else:
        winner, rate = found.nearest, state.learning_rate
        codebook.move(book, winner, desk.reading, rate)
    book.standard[RISE, winner] += rate * (rise - book.standard[RISE, winner])
    around = book.error[found.nearest]
    book.error[winner] = around + LOCAL_ERROR_RATE * (absolute_error - around)
    return winner
