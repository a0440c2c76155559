"""A standard deviation for each prediction, calibrated on the errors before it.

The paper gives none. Here log(std) is linear in three signs of trouble, with coefficients learned
by online quantile regression: a reading outside the 95% interval widens it nineteen times as much
as one inside narrows it. That settles at 95% coverage whatever the shape of the errors, and one
huge error counts no more than any other miss.
"""

import math

import numpy as np
from numpy.typing import NDArray

from isopleth.scores import Z95
from isopleth.stream.compiled import Doubles, Row, clip, entry, step

GUESS = np.dtype(
    [
        ("mean", float),
        ("recent_error", float),  # the mean absolute error of the latest rows, wherever they were
        ("local_error", float),  # the same around the query
        ("disagreement", float),  # among the prototypes that were averaged
        ("remoteness", float),  # log(1 + d^2) to the nearest prototype, less its usual value
        ("floor", float),  # the least std; it rises to the target's spread far from all prototypes
        ("ceiling", float),
    ]
)
"""A prediction with the evidence on how far to trust it, in the target's units."""

FIRST_STEP, LAST_STEP = 0.2, 0.02


def uncalibrated() -> Doubles:
    """The starting coefficients, then the count of readings that they have learned from."""
    return np.array([0.3, 0.5, 0.1, 0.1, 0.0])


@entry
def calibrate(
    state: Doubles, guesses: NDArray[np.void], y: Doubles, groups: NDArray[np.int64], std: Doubles
) -> None:
    """Fill in `std`, learning from `y` as it goes.

    `groups[i]` rows get their std before row `i` is learned: all ones for a plain stream.
    """
    for i in range(len(y)):
        for row in range(i, i + groups[i]):
            std[row] = _std(state, guesses[row])
        error = abs(y[i] - guesses[i].mean)
        if math.isfinite(error) and guesses[i].recent_error > 0:
            _learn(state, guesses[i], error > Z95 * std[i])


@step
def _signs(guess: Row) -> tuple[float, float, float]:
    local = math.log(0.1 + 0.9 * guess.local_error / guess.recent_error)
    split = math.log(0.25 + 0.75 * guess.disagreement / guess.recent_error)
    return clip(local, 3.0), clip(split, 3.0), clip(guess.remoteness, 5.0)


@step
def _std(state: Doubles, guess: Row) -> float:
    if not guess.recent_error > 0:
        return guess.floor
    local, split, remote = _signs(guess)
    factor = math.exp(state[0] + state[1] * local + state[2] * split + state[3] * remote)
    return max(guess.floor, min(guess.ceiling, guess.recent_error * factor))


@step
def _learn(state: Doubles, guess: Row, missed: bool) -> None:
    state[4] += 1
    push = max(LAST_STEP, FIRST_STEP / math.sqrt(1 + state[4] / 50)) * (missed - 0.05)
    # The bounds stop a long spell of perfect predictions from winding the width down to nothing.
    state[0] = min(4.0, max(-2.0, state[0] + push))
    for place, sign in enumerate(_signs(guess)):
        state[1 + place] = min(1.5, max(0.0, state[1 + place] + push * sign / 2))
