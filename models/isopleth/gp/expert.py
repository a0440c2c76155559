"""A low-rank Gaussian process as pure functions: a basis, statistics that add up, a posterior.

The notation is that of Foster et al. (2009): K ≈ VV', and V11 is the block of V at the pivots.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from isopleth.gp.chunks import slices
from isopleth.gp.kernels import Floats, Integers, compiled, correlation
from isopleth.gp.search import RATIO_PRIOR, Hyperparameters

_BLOCK_VALUES = 24_000  # two blocks of this size fit in a core's own cache
_LEAST_BLOCK_ROWS = 256
_RATIOS = np.logspace(-10, 3, 131)
_LARGEST_USUAL_GAP = 0.9
_GAP_SLOPE = 3.0


class Basis(NamedTuple):
    """A prior, and the pivots whose kernel columns stand for all the others."""

    prior: Hyperparameters
    pivots: Floats
    """In length scales, one row each."""
    whitener: Floats
    """V11⁻¹."""

    @classmethod
    def from_factor(cls, prior: Hyperparameters, pivots: Floats, factor: Floats) -> "Basis":
        inverse = solve_triangular(factor, np.eye(len(factor)), lower=True, check_finite=False)
        return cls(prior, pivots, np.ascontiguousarray(inverse))


class Statistics(NamedTuple):
    """All that a fit needs of its rows. Those of two chunks add up to those of both."""

    gram: Floats
    """V'V."""
    moment: Floats
    """V'y."""
    squares: float
    """y'y."""
    weight: float
    """The number of rows, each counted by its weight."""

    def plus(self, other: "Statistics") -> "Statistics":
        return Statistics._make(a + b for a, b in zip(self, other, strict=True))  # type: ignore[operator]

    def times(self, share: float) -> "Statistics":
        """As if every row had this share of its weight."""
        return Statistics._make(share * each for each in self)


class Expert(NamedTuple):
    """A fitted low-rank Gaussian process, in the eigenvectors of V'V.

    There the posterior covariance is diagonal, so one product gives both mean and variance.
    """

    prior: Hyperparameters
    pivots: Floats
    projection: Floats
    coefficients: Floats
    variances: Floats
    """The posterior variance of each coefficient."""
    usual_gap: float
    """How much of 1 - v'v, the share of the prior that the pivots miss, the noise already holds."""


def statistics(
    basis: Basis, X: Floats, y: Floats, rows: Integers, weights: Floats, *, stable: bool = True
) -> Statistics:
    """The statistics of some rows of X and y.

    Without `stable`, this sums K1'K1 as the subset of regressors does, which squares the
    condition number.
    """
    rank, roots = len(basis.pivots), np.sqrt(weights)
    target = (y[rows] - basis.prior.mean) * roots
    gram, moment = np.zeros((rank, rank)), np.zeros(rank)
    for block, columns in _kernel_blocks(basis.prior, basis.pivots, X, rows):
        features = basis.whitener @ columns if stable else columns
        features *= roots[block]
        gram += features @ features.T
        moment += features @ target[block]
    if not stable:
        gram, moment = basis.whitener @ gram @ basis.whitener.T, basis.whitener @ moment
    return Statistics(gram, moment, float(target @ target), float(weights.sum()))


def solve(basis: Basis, total: Statistics, floor: float | None) -> tuple[Expert, float]:
    """The posterior, and its negative log marginal likelihood up to a constant.

    Given a `floor` for the noise variance, signal and noise are estimated again from all the
    rows. Without one they stay as in the prior.
    """
    prior = basis.prior
    eigenvalues, vectors = np.linalg.eigh(total.gram)
    eigenvalues, moment = np.maximum(eigenvalues, 0.0), vectors.T @ total.moment
    ratios = np.array([prior.noise / prior.signal]) if floor is None else _RATIOS
    shrunk = eigenvalues + ratios[:, None]
    noises = (total.squares - (moment**2 / shrunk).sum(axis=1)) / total.weight
    noises = np.maximum(noises, floor or prior.noise)
    costs = total.weight * np.log(noises) + np.log(shrunk / ratios[:, None]).sum(axis=1)
    # With about as many pivots as rows, the likelihood alone would often choose no noise at all.
    best = np.argmin(costs + ((np.log(ratios) - RATIO_PRIOR[0]) / RATIO_PRIOR[1]) ** 2)
    noise, usual_gap = float(noises[best]), 0.0
    if floor is not None:
        signal = noise / float(ratios[best])
        prior = prior._replace(signal=signal, noise=noise)
        usual_gap = float(
            np.clip(2 * (1 - eigenvalues.sum() / total.weight), 0, _LARGEST_USUAL_GAP)
        )
    variances = ratios[best] * prior.signal / shrunk[best]
    projection = vectors.T @ basis.whitener
    fitted = Expert(prior, basis.pivots, projection, moment / shrunk[best], variances, usual_gap)
    return fitted, 0.5 * float(costs[best])


def predict(expert: Expert, X: Floats, rows: Integers) -> tuple[Floats, Floats]:
    """The mean and the variance of a new observation at some rows of X."""
    sums = np.zeros((3, len(rows)))
    for block, columns in _kernel_blocks(expert.prior, expert.pivots, X, rows):
        features = expert.projection @ columns
        _add_terms(features, expert.coefficients, expert.variances, sums, block.start)
    mean, explained, variance = sums
    prior, explicable = expert.prior, 1.0 - expert.usual_gap
    # The noise holds the usual gap. Well past that, as in a hole in the data, all of it counts.
    gap = np.minimum(_GAP_SLOPE * (1.0 - explained / explicable), 1.0 - explained).clip(0.0)
    return mean + prior.mean, variance + prior.noise + prior.signal * gap


def predict_mean(expert: Expert, X: Floats) -> Floats:
    """The mean alone, which costs the rank for each row and not its square."""
    weights = expert.coefficients @ expert.projection
    blocks = _kernel_blocks(expert.prior, expert.pivots, X, np.arange(len(X)))
    return np.concatenate([weights @ columns for _, columns in blocks]) + expert.prior.mean


def _kernel_blocks(
    prior: Hyperparameters, pivots: Floats, X: Floats, rows: Integers
) -> Iterator[tuple[slice, Floats]]:
    for block in slices(len(rows), max(_BLOCK_VALUES // len(pivots), _LEAST_BLOCK_ROWS)):
        columns = _scaled_columns(X, rows[block], prior.origin, prior.lengths)
        yield block, correlation(prior.kernel, pivots, columns)


@compiled
def _scaled_columns(X: Floats, rows: Integers, origin: Floats, lengths: Floats) -> Floats:
    columns = np.empty((X.shape[1], len(rows)))
    for axis in range(X.shape[1]):
        centre, scale = origin[axis], 1.0 / lengths[axis]
        for i in range(len(rows)):
            columns[axis, i] = (X[rows[i], axis] - centre) * scale
    return columns


@compiled
def _add_terms(
    features: Floats, coefficients: Floats, variances: Floats, sums: Floats, start: int
) -> None:
    mean, explained, variance = sums[0, start:], sums[1, start:], sums[2, start:]
    for j in range(len(features)):
        feature, coefficient, uncertainty = features[j], coefficients[j], variances[j]
        for i in range(len(feature)):
            square = feature[i] * feature[i]
            mean[i] += coefficient * feature[i]
            explained[i] += square
            variance[i] += uncertainty * square
