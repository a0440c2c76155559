"""The one hyperparameter search: marginal likelihood on a sample, with analytic gradients."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from isopleth.gp.copies import originals
from isopleth.gp.kernels import GAUSSIAN, Floats, Integers, as_columns, correlation, matern_slope
from isopleth.progress import Progress, silent

# Lengths are in units of the inputs' spread. The ratio is noise variance over signal variance.
_LENGTH_BOUNDS = (np.log(1e-3), np.log(1e3))
_RATIO_BOUNDS = (np.log(1e-8), np.log(1e3))
_STARTS = ((3.0, 0.1), (0.7, 0.1), (0.15, 0.1))
# A wide normal prior on the logs settles what a small sample leaves open.
_LENGTH_PRIOR, RATIO_PRIOR = (np.log(2.0), 1.5), (np.log(0.1), 3.0)
_MOST_STEPS = 40
_BULK_ROWS = 2000


class Hyperparameters(NamedTuple):
    """A Gaussian process prior, in the units of the inputs and the target."""

    kernel: int
    origin: Floats
    lengths: Floats
    mean: float
    signal: float
    """Variance of the latent function."""
    noise: float
    """Variance of the noise."""

    def scale(self, X: Floats) -> Floats:
        """Inputs measured in length scales."""
        return (X - self.origin) / self.lengths


def spread(X: Floats, groups: Integers) -> Floats:
    """Each input's standard deviation, pooled within a group; 1 where that is only rounding."""
    # One wild reading must not squash all the others together.
    low, high = np.quantile(X[:_BULK_ROWS], [0.01, 0.99], axis=0)
    variances = np.where(high > low, np.minimum(X.var(axis=0), (high - low) ** 2), X.var(axis=0))
    pooled = np.sqrt(np.bincount(groups, variances))
    size = np.bincount(groups, np.abs(X[0]))
    return np.where(pooled > 1e-11 * size, pooled, np.where(size > 0, size, 1.0))[groups]


def least_variance(y: Floats) -> float:
    """A floor, in the target's units, that keeps a constant target from dividing by zero."""
    return float(max(1e-12 * y.var(), 1e-24 * y[0] ** 2, 1e-100))


def negative_log_likelihood(
    logs: Floats, kernel: int, X: Floats, y: Floats, groups: Integers
) -> tuple[float, Floats, float]:
    """The value, its gradient and the best signal variance, which has a closed form.

    `logs` holds the log length of each group of inputs, then the log noise ratio.
    """
    points, ratio, n = X / np.exp(logs[groups]), np.exp(logs[-1]), len(y)
    columns = as_columns(points)
    matrix = correlation(kernel, points, columns)
    slope = matrix.copy() if kernel == GAUSSIAN else matern_slope(kernel, points, columns)
    matrix.flat[:: n + 1] += ratio
    factor, _ = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    alpha, _ = lapack.dpotrs(factor, y, lower=True)
    signal = max(y @ alpha / n, 1e-12)
    value = 0.5 * n * np.log(signal) + np.log(factor.diagonal()).sum()

    # The derivative by t is tr((C⁻¹ - αα'/s²) dC/dt) / 2. LAPACK gives one triangle of C⁻¹.
    triangle = lapack.dpotri(factor, lower=True, overwrite_c=True)[0].T
    by_ratio = 0.5 * ratio * (triangle.trace() - alpha @ alpha / signal)
    triangle -= np.outer(alpha, alpha * (0.5 / signal))
    triangle *= slope
    totals = triangle.sum(axis=0) + triangle.sum(axis=1)
    by_input = totals @ points**2 - 2 * np.sum(points * (triangle @ points), axis=0)
    return value, np.append(np.bincount(groups, by_input), by_ratio), signal


def search(
    kernel: int, X: Floats, y: Floats, groups: Integers, size: int, progress: Progress = silent
) -> Hyperparameters:
    """The most probable hyperparameters given the first `size` rows, which are in random order."""
    origin, widths, mean = X.mean(axis=0), spread(X, groups), float(y.mean())
    variance = max(float(y.var()), least_variance(y))
    # Copies would pass for a complete lack of noise.
    rows = np.flatnonzero(~originals(X[: 2 * size], y[: 2 * size], widths).duplicated())[:size]
    sample = (X[rows] - origin) / widths, (y[rows] - mean) / np.sqrt(variance)
    n_groups = groups.max() + 1
    centre, width = np.transpose([_LENGTH_PRIOR] * n_groups + [RATIO_PRIOR])
    signals: dict[bytes, float] = {}

    def objective(logs: Floats) -> tuple[float, Floats]:
        progress(min(len(signals) / _MOST_STEPS, 1.0), "Choosing length scales")
        value, gradient, signal = negative_log_likelihood(logs, kernel, *sample, groups)
        signals[logs.tobytes()] = signal
        z = (logs - centre) / width
        return value + 0.5 * z @ z, gradient + z / width

    starts = [np.log([length] * n_groups + [ratio]) for length, ratio in _STARTS]
    logs = minimize(
        objective,
        min(starts, key=lambda start: objective(start)[0]),
        jac=True,
        method="L-BFGS-B",
        bounds=[_LENGTH_BOUNDS] * n_groups + [_RATIO_BOUNDS],
        options={"maxfun": _MOST_STEPS, "gtol": 0.2, "ftol": 1e-6},
    ).x
    signal = variance * signals[logs.tobytes()]
    lengths = widths * np.exp(logs[groups])
    return Hyperparameters(kernel, origin, lengths, mean, signal, signal * float(np.exp(logs[-1])))
