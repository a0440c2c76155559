"""Nadaraya-Watson regression on the codebook: distances, kernel weights and weighted means."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from isopleth.stream.codebook import LANES, TARGET, Codebook, standardise
from isopleth.stream.compiled import (
    Doubles,
    Record,
    Singles,
    aligned_rows,
    record,
    step,
    vectorised,
)

ZERO, ONE = np.float32(0), np.float32(1)
VACANT = np.float32(1e30)
"""The squared distance to a place that holds no prototype."""
NEGLIGIBLE = np.float32(1e-7)
"""A floor on the tailed kernel's base, which keeps its powers clear of slow subnormal numbers."""
GAUSSIAN_REACH = np.float32(40)
"""Beyond this squared distance past the nearest, a Gaussian weight is under 3e-9."""


class Neighbourhood(NamedTuple):
    """How the codebook looks from one query, in standard units. Overwritten for each query."""

    query: Singles
    sharpness: Singles
    """One over each bandwidth; zero for a missing input, which so drops out of the product."""
    unwrapped: Singles
    """Room for `values` of the periodic inputs."""
    squared: Singles
    """Squared distances, in bandwidths."""
    squared_bits: NDArray[np.int32]
    """The same memory. Floats that are not negative sort as their bits do."""
    narrow: Singles
    wide: Singles
    """With `narrow`, the weights of two kernels. The paper has one, so there they are equal."""
    narrow_mean: Doubles
    wide_mean: Doubles
    """With `narrow_mean`, the weighted mean of each input less the query's, TARGET and RISE."""
    found: Record


def blank_neighbourhood(book: Codebook) -> Neighbourhood:
    """Room to work in. Each caller has its own, so predicting never changes a model."""
    rows, places = book.standard.shape
    squared, narrow, wide = aligned_rows(3, places)
    return Neighbourhood(
        query=np.zeros(rows - 2, np.float32),
        sharpness=np.zeros(rows - 2, np.float32),
        unwrapped=aligned_rows(rows - 2, places),
        squared=squared,
        squared_bits=squared.view(np.int32),
        narrow=narrow,
        wide=wide,
        narrow_mean=np.zeros(rows),
        wide_mean=np.zeros(rows),
        found=record(places=0, nearest=0, least=0.0, narrow_total=0.0, wide_total=0.0),
    )


@step
def locate(near: Neighbourhood, book: Codebook, x: Doubles, bandwidths: Doubles) -> None:
    """Measure from `x` to every prototype, and find the nearest. Bandwidths are standard."""
    for j in range(len(x)):
        usable = math.isfinite(x[j]) and bandwidths[j] > 0
        near.query[j] = standardise(book, j, x[j]) if usable else 0.0
        near.sharpness[j] = 1 / bandwidths[j] if usable else 0.0
    near.found[0].places = -(-book.size[0].used // LANES) * LANES
    _measure(near, book)
    _find_nearest(near, book.size[0].used)


@njit(inline="always")  # without the runtime, a real call cannot return an array
def values(near: Neighbourhood, book: Codebook, j: int) -> Singles:
    """Row j of the codebook; if periodic, as seen the short way round from the query."""
    return near.unwrapped[j] if j < len(near.query) and book.period[j] > 0 else book.standard[j]


@vectorised
def _measure(near: Neighbourhood, book: Codebook) -> None:
    places, squared = near.found[0].places, near.squared
    for k in range(places):
        squared[k] = ZERO
    for k in range(book.size[0].used, places):
        squared[k] = VACANT
    for j in range(len(near.query)):
        row, at, sharp = values(near, book, j), near.query[j], near.sharpness[j]
        if book.period[j] > 0:
            period = np.float32(book.period[j] / book.scale[j]) if sharp > 0 else VACANT
            stored = book.standard[j]
            for k in range(places):
                row[k] = stored[k] - period * np.rint((stored[k] - at) / period)
        for k in range(places):
            distance = (row[k] - at) * sharp
            squared[k] += distance * distance


@vectorised
def _find_nearest(near: Neighbourhood, used: int) -> None:
    # Two reductions of integers vectorise; a search for the least float's place does not.
    found, order = near.found[0], near.squared_bits
    least = order[0]
    for k in range(found.places):
        least = min(least, order[k])
    nearest = last = np.int32(used - 1)
    for k in range(found.places):
        nearest = min(nearest, np.int32(k) if order[k] == least else last)
    found.nearest, found.least = nearest, near.squared[nearest]


@vectorised
def weigh_gaussian(near: Neighbourhood) -> None:
    """The paper's kernel, over the nearest prototype's weight so that it never gives 0 / 0."""
    found, total = near.found[0], ZERO
    for k in range(found.places):
        beyond = near.squared[k] - np.float32(found.least)
        weight = math.exp(np.float32(-0.5) * beyond) if beyond < GAUSSIAN_REACH else ZERO
        near.narrow[k] = near.wide[k] = weight
        total += weight
    found.narrow_total = found.wide_total = total


@vectorised
def weigh_tailed(near: Neighbourhood) -> None:
    """(1 + d^2)^-4 and (1 + d^2)^-2. Their tails widen the average where prototypes are sparse."""
    found, narrow_total, wide_total = near.found[0], ZERO, ZERO
    nearest = ONE + np.float32(found.least)
    for k in range(found.places):
        base = nearest / (ONE + near.squared[k])
        base = base if base > NEGLIGIBLE else ZERO
        wide = base * base
        near.wide[k], near.narrow[k] = wide, wide * wide
        wide_total += wide
        narrow_total += wide * wide
    found.narrow_total, found.wide_total = narrow_total, wide_total


@vectorised
def average(near: Neighbourhood, book: Codebook) -> None:
    """sum K(x, p_k) v_k / sum K(x, p_k), for every row v and both kernels."""
    found, d = near.found[0], len(near.query)
    for j in range(len(near.narrow_mean)):
        row, at = values(near, book, j), near.query[j] if j < d else ZERO
        narrow = wide = ZERO
        for k in range(found.places):
            narrow += near.narrow[k] * (row[k] - at)
            wide += near.wide[k] * (row[k] - at)
        near.narrow_mean[j] = narrow / found.narrow_total
        near.wide_mean[j] = wide / found.wide_total


@vectorised
def disagreement(near: Neighbourhood, book: Codebook) -> float:
    """The weighted mean distance of the neighbours' targets from the kernel mean."""
    targets, mean, total = book.standard[TARGET], np.float32(near.narrow_mean[TARGET]), ZERO
    for k in range(near.found[0].places):
        total += near.wide[k] * abs(targets[k] - mean)
    return total / near.found[0].wide_total
