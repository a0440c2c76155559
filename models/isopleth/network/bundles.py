"""Bundles of similar series, which rule out most neighbours of a node without looking at them.

Angles between series obey the triangle inequality. So a residual that is far from a bundle's
centre is far from each member near that centre, and cannot pull on it by as much as lam. This is
a proof, not a guess: on a rough field it rules out less, and the answer stays the same.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from isopleth.progress import Progress, silent
from isopleth.tasks import in_order

_MEMBERS = 32
_NEAR_BUNDLES = 6
_ROWS_AT_ONCE = 1024


class Bundles(NamedTuple):
    """Angles are in radians, and ignore sign, as the lasso's penalty does."""

    centres: np.ndarray
    label: np.ndarray
    """Each node's bundle."""
    angle: np.ndarray
    """From each node to its bundle's centre."""

    def order(self) -> np.ndarray:
        """The nodes, with similar ones side by side."""
        families, _ = _closest(self.centres, _seeds(self.centres, _NEAR_BUNDLES), silent)
        return np.lexsort([self.label, families[self.label]])

    def near(self, nodes: np.ndarray) -> np.ndarray:
        """The likeliest neighbours of some nodes: the members of the bundles nearest to theirs."""
        likeness = np.abs(self.centres[np.unique(self.label[nodes])] @ self.centres.T)
        return np.flatnonzero(np.isin(self.label, np.argsort(-likeness)[:, :_NEAR_BUNDLES]))

    def in_reach(self, residuals: np.ndarray, lam: float) -> np.ndarray:
        """Nodes that include every one whose product with some residual is over `lam`."""
        length = np.maximum(np.linalg.norm(residuals, axis=1, keepdims=True), 1e-6)
        clearance = _angle(residuals @ self.centres.T / length) - _angle(lam / length)
        return np.flatnonzero(self.angle >= clearance.min(axis=0)[self.label])


def bundled(series: np.ndarray, progress: Progress) -> Bundles:
    """One step of k-means on the sphere. Each row of `series` has unit length, or is zero."""
    seeds = _seeds(series, _MEMBERS)
    label, cosine = _closest(series, seeds, progress)
    signs = np.sign(cosine), (label, np.arange(len(series)))
    centres = sparse.csr_array(signs, (len(seeds), len(series))) @ series
    centres /= np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-6)
    cosine = np.concatenate(
        [np.einsum("it,it->i", series[rows], centres[label[rows]]) for rows in _runs(series)]
    )
    return Bundles(centres, label, np.where(series.any(axis=1), _angle(cosine), -np.inf))


def _angle(cosine: np.ndarray) -> np.ndarray:
    return np.arccos(np.minimum(np.abs(cosine), 1))


def _seeds(series: np.ndarray, every: int) -> np.ndarray:
    """Drawn at random, since a fixed stride could line up in a few columns of a grid."""
    return series[np.random.default_rng(0).permutation(len(series))[::every]]


def _runs(series: np.ndarray) -> list[slice]:
    return [slice(k, k + _ROWS_AT_ONCE) for k in range(0, len(series), _ROWS_AT_ONCE)]


def _closest(
    series: np.ndarray, seeds: np.ndarray, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """For each series, the seed that it correlates with most strongly, and that correlation."""
    pieces = [series[rows] for rows in _runs(series)]
    found = in_order(partial(_best, seeds), pieces, progress, "Solving", local=True)
    label, cosine = map(np.concatenate, zip(*found, strict=True))
    return label, cosine


def _best(seeds: np.ndarray, series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    cosines = series @ seeds.T
    best = np.abs(cosines).argmax(axis=1)
    return best, cosines[np.arange(len(best)), best]
