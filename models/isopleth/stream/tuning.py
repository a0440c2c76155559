"""The adaptive method's bandwidths: the paper's rule times a factor learned from the errors."""

import math
from typing import NamedTuple

import numpy as np

from isopleth.stream.codebook import Codebook
from isopleth.stream.compiled import Doubles, Singles, step, vectorised
from isopleth.stream.slopes import NARROW_RISE, WIDE_RISE, WIDE_TARGET
from isopleth.stream.smoother import ONE, ZERO, Neighbourhood, values

LOG_FACTOR_RANGE = (-14.0, 4.0)
"""Time needs the low end: its spread grows with the record, and the step between readings not."""
FIRST_STEP, LAST_STEP = 0.03, 0.012


class Bandwidths(NamedTuple):
    """For each input, in standard units."""

    rule: Doubles
    log_factor: Doubles
    current: Doubles
    """rule * exp(log_factor)"""
    gradient_square: Doubles


@step
def tune(
    widths: Bandwidths,
    near: Neighbourhood,
    book: Codebook,
    coefficients: Doubles,
    room: Singles,
    error: float,
    steps: int,
) -> None:
    """Take the `steps`-th step down the squared error, each scaled by its own recent size."""
    influence = room[0]
    _influence(near, book, coefficients, influence, room[1])
    size = max(LAST_STEP, FIRST_STEP / math.sqrt(1 + steps / 1000))
    rate, (lowest, highest) = max(1 / steps, 0.001), LOG_FACTOR_RANGE
    for j in range(len(widths.rule)):
        gradient = error * _along(near, book, j, influence)
        widths.gradient_square[j] += rate * (gradient * gradient - widths.gradient_square[j])
        if widths.gradient_square[j] > 0:
            moved = widths.log_factor[j] + size * gradient / math.sqrt(widths.gradient_square[j])
            widths.log_factor[j] = min(highest, max(lowest, moved))
            widths.current[j] = widths.rule[j] * math.exp(widths.log_factor[j])


@vectorised
def _influence(
    near: Neighbourhood, book: Codebook, beta: Doubles, narrow: Singles, wide: Singles
) -> None:
    """Leave in `narrow` how much the prediction rises as each squared distance shrinks.

    The prediction is a narrow mean of one linear function of the prototypes plus a wide mean of
    another. Those functions are worked out first, each less its own mean.
    """
    found, d = near.found[0], len(near.query)
    for k in range(found.places):
        narrow[k] = wide[k] = ZERO
    for j in range(len(near.narrow_mean)):
        if j >= d:
            a, b = (
                (1 - beta[WIDE_TARGET], beta[WIDE_TARGET])
                if j == d
                else (beta[NARROW_RISE], beta[WIDE_RISE])
            )
            _add(near, j, book.standard[j], ZERO, a, b, narrow, wide)
        elif near.sharpness[j] > 0:
            a, b = beta[d + j] - beta[j], -beta[d + j]
            _add(near, j, values(near, book, j), near.query[j], a, b, narrow, wide)
    by_narrow, by_wide = np.float32(4 / found.narrow_total), np.float32(2 / found.wide_total)
    for k in range(found.places):
        pull = by_narrow * near.narrow[k] * narrow[k] + by_wide * near.wide[k] * wide[k]
        narrow[k] = pull / (ONE + near.squared[k])


@vectorised
def _add(
    near: Neighbourhood,
    j: int,
    row: Singles,
    at: np.float32,
    a: float,
    b: float,
    narrow: Singles,
    wide: Singles,
) -> None:
    narrow_mean, wide_mean = (
        np.float32(at + near.narrow_mean[j]),
        np.float32(at + near.wide_mean[j]),
    )
    for k in range(near.found[0].places):
        narrow[k] += np.float32(a) * (row[k] - narrow_mean)
        wide[k] += np.float32(b) * (row[k] - wide_mean)


@vectorised
def _along(near: Neighbourhood, book: Codebook, j: int, influence: Singles) -> float:
    """Half the derivative of the prediction by the log of input j's bandwidth."""
    row, at, total = values(near, book, j), near.query[j], ZERO
    for k in range(near.found[0].places):
        total += influence[k] * (row[k] - at) * (row[k] - at)
    return float(total) * float(near.sharpness[j]) ** 2
