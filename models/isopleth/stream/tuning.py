"""The adaptive method's bandwidths: the paper's rule times a factor learned from the errors."""

import math
from typing import NamedTuple

import numpy as np

from isopleth.stream.codebook import RISE, TARGET, Codebook
from isopleth.stream.compiled import Doubles, Singles, step, vectorised
from isopleth.stream.slopes import NARROW_RISE, WIDE_RISE, WIDE_TARGET
from isopleth.stream.smoother import ONE, ZERO, Neighbourhood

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
    influence = _influence(near, book, coefficients, room[0], room[1])
    size = max(LAST_STEP, FIRST_STEP / math.sqrt(1 + steps / 1000))
    rate, (lowest, highest) = max(1 / steps, 0.001), LOG_FACTOR_RANGE
    for j in range(len(widths.rule)):
        gradient = error * _along(near, j, influence)
        widths.gradient_square[j] += rate * (gradient * gradient - widths.gradient_square[j])
        if widths.gradient_square[j] > 0:
            moved = widths.log_factor[j] + size * gradient / math.sqrt(widths.gradient_square[j])
            widths.log_factor[j] = min(highest, max(lowest, moved))
            widths.current[j] = widths.rule[j] * math.exp(widths.log_factor[j])


@vectorised
def _influence(
    near: Neighbourhood, book: Codebook, beta: Doubles, narrow: Singles, wide: Singles
) -> Singles:
    """How much the prediction rises as each prototype's squared distance shrinks.

    The prediction is a narrow mean of one linear function of the prototypes plus a wide mean of
    another. Those functions are worked out first, each less its own mean.
    """
    found, d = near.found[0], len(near.query)
    for k in range(found.places):
        narrow[k] = wide[k] = ZERO
    for j in range(d):
        if near.sharpness[j] > 0:
            _add(near, j, near.offsets[j], beta[d + j] - beta[j], -beta[d + j], narrow, wide)
    _add(
        near, TARGET, book.standard[TARGET], 1 - beta[WIDE_TARGET], beta[WIDE_TARGET], narrow, wide
    )
    _add(near, RISE, book.standard[RISE], beta[NARROW_RISE], beta[WIDE_RISE], narrow, wide)
    by_narrow, by_wide = np.float32(4 / found.narrow_total), np.float32(2 / found.wide_total)
    for k in range(found.places):
        pull = by_narrow * near.narrow[k] * narrow[k] + by_wide * near.wide[k] * wide[k]
        narrow[k] = pull / (ONE + near.squared[k])
    return narrow


@vectorised
def _add(
    near: Neighbourhood, j: int, row: Singles, a: float, b: float, narrow: Singles, wide: Singles
) -> None:
    narrow_mean, wide_mean = np.float32(near.narrow_mean[j]), np.float32(near.wide_mean[j])
    for k in range(near.found[0].places):
        narrow[k] += np.float32(a) * (row[k] - narrow_mean)
        wide[k] += np.float32(b) * (row[k] - wide_mean)


@vectorised
def _along(near: Neighbourhood, j: int, influence: Singles) -> float:
    """Half the derivative of the prediction by the log of input j's bandwidth."""
    offsets, total = near.offsets[j], ZERO
    for k in range(near.found[0].places):
        total += influence[k] * offsets[k] * offsets[k]
    return float(total) * float(near.sharpness[j]) ** 2
