"""One-pass quantiles in limited memory (Manku, Rajagopalan and Lindsay, 1998).

Values fill buffers of `k`. Two full buffers of equal weight collapse into one of twice the weight,
which keeps every second value of their sorted union. Nothing is random, so a replay repeats
exactly, and the buffers do not depend on how the values were cut into batches.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


@dataclass
class QuantileSketch:
    """Holds at most `k` values for each doubling of the stream's length."""

    k: int = 256
    count: int = 0
    least: float = np.inf
    most: float = -np.inf
    ascending: bool = True
    filling: Floats = field(default_factory=lambda: np.empty(0))
    full: dict[int, Floats] = field(default_factory=dict)
    """The buffer that waits at each level. A value at level `l` stands for `2**l` of the stream."""

    def add(self, values: Floats) -> None:
        """Take the next values of the stream. Missing ones are skipped."""
        values = values[np.isfinite(values)]
        if not len(values):
            return
        if self.ascending:
            self.ascending = bool(values[0] >= self.most and np.all(values[1:] >= values[:-1]))
        self.least, self.most = min(self.least, values.min()), max(self.most, values.max())
        buffers_before = self.count // self.k
        self.count += len(values)
        values = np.concatenate([self.filling, values])
        whole = len(values) - len(values) % self.k
        self.filling = values[whole:].copy()
        buffers, level = values[:whole], 0
        while len(buffers):
            buffers = self._collapse(buffers, level, earlier=buffers_before >> (level + 1))
            level += 1

    def _collapse(self, buffers: Floats, level: int, earlier: int) -> Floats:
        """Pair off a level's buffers, leave an odd one waiting, and return the next level's."""
        if level in self.full:
            buffers = np.concatenate([self.full.pop(level), buffers])
        if len(buffers) // self.k % 2:
            buffers, self.full[level] = buffers[: -self.k], buffers[-self.k :].copy()
        unions = np.sort(buffers.reshape(-1, 2 * self.k), axis=1)
        # Successive collapses keep the lower and the upper of each pair in turn, to cancel bias.
        kept, first_upper = unions[:, 0::2], 1 - earlier % 2
        kept[first_upper::2] = unions[first_upper::2, 1::2]
        return kept.ravel()

    @property
    def rank_error(self) -> int:
        """A bound on how many places any quantile is off: the weight of each collapse so far."""
        buffers = self.count // self.k
        return sum((buffers >> (level + 1)) << level for level in range(buffers.bit_length()))

    def items(self) -> tuple[Floats, NDArray[np.int64]]:
        """The values held, in order, and how many of the stream each stands for."""
        values = np.concatenate([self.filling, *self.full.values()])
        weights = np.array([1, *(1 << level for level in self.full)])
        weights = weights.repeat([len(self.filling)] + [self.k] * len(self.full))
        order = values.argsort()
        return values[order], weights[order]


def quantiles(values: Floats, weights: NDArray[np.int64], fractions: ArrayLike) -> Floats:
    """Quantiles of sorted, weighted values; the mean of two where a fraction falls between them.

    >>> quantiles(np.array([1.0, 2.0, 6.0, 9.0]), np.array([1, 1, 1, 1]), [0.5, 0.6])
    array([4., 6.])
    """
    ranks = weights.cumsum()
    wanted = ranks[-1] * np.asarray(fractions)
    return (values[ranks.searchsorted(wanted)] + values[ranks.searchsorted(wanted, "right")]) / 2


def median_absolute_deviation(values: Floats, weights: NDArray[np.int64], median: float) -> float:
    """The median distance of weighted values from their median."""
    deviations = np.abs(values - median)
    order = deviations.argsort(kind="stable")
    return float(quantiles(deviations[order], weights[order], 0.5))
