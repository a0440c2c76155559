"""The codebook, and the vector quantisation that maintains it (Algorithm 1 of the paper)."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isopleth.stream.compiled import Doubles, Record, Singles, aligned_rows, clip, record, step

LANES = 32
"""Rows are padded to a multiple of this, so that SIMD loops have no remainder."""
STANDARD_LIMIT = 1e6
"""Standard values are held within this, so that single precision cannot overflow."""

# The rows of `Codebook.standard` that follow the inputs.
TARGET, RISE = -2, -1


class Codebook(NamedTuple):
    """One column for each prototype, so that a loop over prototypes reads memory in order."""

    prototypes: Doubles
    """The inputs, then the target, in the user's units."""
    standard: Singles
    """The same as (value - origin) / scale, for the loops. Then RISE, how far the target lay above
    the kernel mean that came before it."""
    error: Singles
    """The recent absolute error at each prototype, in the target's standard units."""
    origin: Doubles
    scale: Doubles
    """Zero for a column that has not varied yet."""
    period: Doubles
    """Zero for a column that is not periodic."""
    newer: NDArray[np.int32]
    older: NDArray[np.int32]
    """With `newer`, a ring of the prototypes in the order they last won. The last place is the
    ring's head."""
    size: Record


def empty_codebook(capacity: int, periods: Doubles) -> Codebook:
    """A codebook for `capacity` prototypes of `len(periods)` inputs."""
    d, places = len(periods), -(-capacity // LANES) * LANES
    return Codebook(
        prototypes=np.zeros((d + 1, capacity)),
        standard=aligned_rows(d + 2, places),
        error=np.zeros(capacity, np.float32),
        origin=np.full(d + 1, np.nan),
        scale=np.zeros(d + 1),
        period=np.append(periods, 0.0),
        newer=np.arange(capacity + 1, dtype=np.int32),
        older=np.arange(capacity + 1, dtype=np.int32),
        size=record(used=0, capacity=capacity),
    )


def restandardise(book: Codebook, medians: Doubles, scale: Doubles) -> None:
    """Adopt new scales, about an origin among the prototypes.

    The origin follows the stream, so single precision still tells apart the latest times of a long
    record. A prototype made before an input was ever seen gets that input's median.
    """
    held = book.prototypes[:, : book.size[0]["used"]]
    np.copyto(held, medians[:, None], where=np.isnan(held))
    middle = held.shape[1] // 2
    book.origin[:] = np.partition(held, middle)[:, middle] if held.size else medians
    book.scale[:] = scale
    varies = scale[:, None] > 0
    standard = np.where(varies, held - book.origin[:, None], 0) / np.where(
        varies, scale[:, None], 1
    )
    book.standard[: len(held), : held.shape[1]] = standard.clip(-STANDARD_LIMIT, STANDARD_LIMIT)


@step
def standardise(book: Codebook, column: int, value: float) -> float:
    """A value in the units of `Codebook.standard`."""
    if book.scale[column] == 0:
        return 0.0
    return clip((value - book.origin[column]) / book.scale[column], STANDARD_LIMIT)


@step
def admit(book: Codebook, reading: Doubles) -> int:
    """Make the reading a prototype: in a free place, else that of the longest without a win."""
    size = book.size[0]
    if size.used < size.capacity:
        k = size.used
        size.used += 1
    else:
        k = book.newer[size.capacity]
    for j in range(len(reading)):
        _store(book, j, k, reading[j])
    _mark_win(book, k)
    return k


@step
def move(book: Codebook, k: int, reading: Doubles, learning_rate: float) -> None:
    """p <- (1 - alpha) p + alpha x, the short way round for a periodic input."""
    for j in range(len(reading)):
        towards = reading[j] - book.prototypes[j, k]
        if book.period[j] > 0:
            towards -= book.period[j] * np.rint(towards / book.period[j])
        if not math.isnan(towards):
            _store(book, j, k, book.prototypes[j, k] + learning_rate * towards)
    _mark_win(book, k)


@step
def _store(book: Codebook, j: int, k: int, value: float) -> None:
    book.prototypes[j, k] = value
    book.standard[j, k] = standardise(book, j, value)


@step
def _mark_win(book: Codebook, k: int) -> None:
    newer, older, head = book.newer, book.older, book.size[0].capacity
    newer[older[k]], older[newer[k]] = newer[k], older[k]
    older[k], newer[k] = older[head], head
    newer[older[head]] = k
    older[head] = k
