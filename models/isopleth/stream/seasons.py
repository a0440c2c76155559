"""The usual seasonal cycle at each place, which anomalies are measured from.

Like any climatology it is a reference over the whole record. The model never sees it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from isopleth.stream.compiled import Doubles
from isopleth.stream.problem import DEPTH, LAT, LON, TIME, Problem

YEAR_DAYS = 365.2425
CELLS, LEVELS = 48, 8
MOST_ROWS = 500_000


@dataclass(frozen=True)
class Seasons:
    """A mean and two yearly harmonics for each cell of a grid over the data."""

    edges: tuple[Doubles, ...]
    """The inner edges of the cells in latitude, longitude and perhaps depth."""
    coefficients: NDArray[np.floating]

    @classmethod
    def of(cls, problem: Problem) -> "Seasons":
        """Fit by least squares. A record shorter than a year gets the mean alone."""
        rows = problem.measured[:: len(problem.measured) // MOST_ROWS + 1]
        X, y = problem.X[rows], problem.y[rows]
        low, high = np.quantile(y, [0.01, 0.99], method="nearest")
        y = y.clip(low - 3 * (high - low), high + 3 * (high - low))
        edges = [np.linspace(X[:, j].min(), X[:, j].max(), CELLS + 1)[1:-1] for j in (LAT, LON)]
        if len(problem.place) > DEPTH:
            edges.append(np.quantile(np.nan_to_num(X[:, DEPTH]), np.arange(1, LEVELS) / LEVELS))
        shape = tuple(len(each) + 1 for each in edges)
        cell = np.ravel_multi_index(_cells(X, edges), shape)
        terms = _harmonics(X[:, TIME])[: 5 if np.ptp(X[:, TIME]) >= 0.9 * YEAR_DAYS else 1]

        def pooled(values: Doubles) -> Doubles:
            """Sums by cell, with a little of the neighbours' for a cell that has few readings."""
            own = np.bincount(cell, values, np.prod(shape)).reshape(shape)
            around = gaussian_filter(own, 1.5, axes=(0, 1), mode="constant")
            # A mooring that has drifted over a cell's edge keeps its climatology.
            close = gaussian_filter(own, (0.5, 1.0), axes=(0, 1), mode="constant")
            return close + 0.02 * around + 1e-3 * values.mean()

        gram = np.stack([np.stack([pooled(a * b) for a in terms], -1) for b in terms], -1)
        moment = np.stack([pooled(term * y) for term in terms], -1)
        # A place visited in one season alone gets no cycle, rather than a wild one.
        ridge = np.diag([0.0, 1, 1, 1, 1][: len(terms)])
        return cls(tuple(edges), np.linalg.solve(gram + ridge, moment[..., None])[..., 0])

    @property
    def has_cycle(self) -> bool:
        """Whether the record was long enough to show one."""
        return self.coefficients.shape[-1] > 1

    def usual(self, X: Doubles) -> Doubles:
        """The usual value for rows of time, position and depth."""
        coefficients = self.coefficients[_cells(X, list(self.edges))].T
        return (coefficients * _harmonics(X[:, TIME])[: len(coefficients)]).sum(axis=0)


def _cells(X: Doubles, edges: list[Doubles]) -> tuple[NDArray[np.intp], ...]:
    return tuple(each.searchsorted(np.nan_to_num(X[:, j])) for j, each in enumerate(edges, LAT))


def _harmonics(days: Doubles) -> Doubles:
    angle = 2 * np.pi * days / YEAR_DAYS
    waves = [wave(k * angle) for k in (1, 2) for wave in (np.cos, np.sin)]
    return np.stack([np.ones_like(angle), *waves])
