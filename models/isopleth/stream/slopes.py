"""The adaptive method's first-order term, added to the kernel mean.

A kernel mean is flat: it ignores that the air is warmer today than at the prototypes it averages.
The correction is linear in such differences, which are themselves kernel means over the codebook.
Its coefficients solve a ridge regression whose sums are updated with each reading.
"""

from typing import NamedTuple

import numpy as np

from isopleth.stream.codebook import RISE, TARGET
from isopleth.stream.compiled import Doubles, Singles, clip, vectorised
from isopleth.stream.smoother import Neighbourhood

# The terms are, for each input, the query less the narrow mean; for each input, the narrow mean
# less the wide one; and then these.
NARROW_RISE, WIDE_RISE, WIDE_TARGET, LOCAL = -4, -3, -2, -1

REACH = 3.0
"""A slope is followed for at most this many of an input's standard deviations."""
MEMORY_ROWS = 10_000
PRIOR_ROWS = 30.0
"""A slope needs the evidence of about this many rows to move half way from zero."""
LOCAL_KEEP = 0.995
"""A prototype's own slopes remember about its last 200 ancestors."""


class Slopes(NamedTuple):
    """The regression shared by all prototypes, and each prototype's departure from it."""

    coefficients: Doubles
    gram: Doubles
    moment: Doubles
    typical_square: Doubles
    """The running mean square of the query's distance from the narrow mean, for each input."""
    local_moment: Singles
    local_square: Singles
    """With `local_moment`, sums for each prototype and input. Their ratio is its own slope."""


def flat_slopes(capacity: int, d: int) -> Slopes:
    """No correction yet."""
    terms = 2 * d + 4
    local = np.zeros((2, capacity, d), np.float32)
    return Slopes(np.zeros(terms), np.zeros((terms, terms)), np.zeros(terms), np.zeros(d), *local)


@vectorised
def correction(slopes: Slopes, near: Neighbourhood, terms: Doubles) -> float:
    """Fill in the terms for this query, and return what they add to the kernel mean."""
    d, k, local = len(near.query), near.found[0].nearest, 0.0
    for j in range(d):
        reach = REACH if near.sharpness[j] > 0 else 0.0
        terms[j] = clip(-near.narrow_mean[j], reach)
        terms[d + j] = clip(near.narrow_mean[j] - near.wide_mean[j], reach)
        evidence = slopes.local_square[k, j] + PRIOR_ROWS * slopes.typical_square[j] + 1e-12
        local += terms[j] * slopes.local_moment[k, j] / evidence
    terms[NARROW_RISE] = clip(near.narrow_mean[RISE], REACH)
    terms[WIDE_RISE] = clip(near.wide_mean[RISE], REACH)
    terms[WIDE_TARGET] = clip(near.wide_mean[TARGET] - near.narrow_mean[TARGET], REACH)
    terms[LOCAL] = clip(local, REACH)
    total = 0.0
    for a in range(len(terms)):
        total += slopes.coefficients[a] * terms[a]
    return total


@vectorised
def accumulate(slopes: Slopes, terms: Doubles, rise: float, weight: float) -> None:
    """Add one reading, which lay `rise` above the kernel mean, to the normal equations."""
    for a in range(len(terms)):
        weighted, row = weight * terms[a], slopes.gram[a]
        slopes.moment[a] += weighted * rise
        for b in range(len(terms)):
            row[b] += weighted * terms[b]


@vectorised
def refine(slopes: Slopes, noise: float, rows: int) -> None:
    """One Gauss-Seidel sweep on the ridge equations, which then forget for `rows` readings.

    Unlike the textbook recursion on the inverse, this cannot wind up while an input stands still.
    """
    ridge, keep = PRIOR_ROWS * noise * noise + 1e-9, 1 - rows / MEMORY_ROWS
    for a in range(len(slopes.moment)):
        row, explained = slopes.gram[a], 0.0
        for b in range(len(row)):
            explained += row[b] * slopes.coefficients[b]
        unexplained = slopes.moment[a] - explained + row[a] * slopes.coefficients[a]
        slopes.coefficients[a] = unexplained / (1.001 * row[a] + ridge)
        slopes.moment[a] *= keep
        for b in range(len(row)):
            row[b] *= keep


@vectorised
def bequeath(
    slopes: Slopes, parent: int, heir: int, terms: Doubles, error: float, weight: float, rate: float
) -> None:
    """Pass the nearest prototype's sums, with this reading added, to the one that now holds it.

    `error` is what the shared slopes alone left, so the local ones never feed back on themselves.
    """
    moment, square = slopes.local_moment, slopes.local_square
    for j in range(len(slopes.typical_square)):
        moment[heir, j] = LOCAL_KEEP * moment[parent, j] + weight * terms[j] * error
        square[heir, j] = LOCAL_KEEP * square[parent, j] + weight * terms[j] * terms[j]
        slopes.typical_square[j] += rate * (terms[j] * terms[j] - slopes.typical_square[j])
