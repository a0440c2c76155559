"""Scores of predictions against observations. Callers pass the rows to score, without gaps."""

import numpy as np
from numpy.typing import NDArray

Z95 = 1.959963984540054
"""Half the width of a normal 95% interval, in standard deviations."""

Values = NDArray[np.floating]


def nmse(observed: Values, prediction: Values) -> float:
    """Mean squared error over the variance of the target; NaN for a constant target."""
    variance = np.var(observed, dtype=np.float64)
    error = np.mean(np.square(observed - prediction, dtype=np.float64))
    return float(error / variance) if variance > 0 else np.nan


def nrmse(observed: Values, prediction: Values) -> float:
    """Root mean squared error over the standard deviation of the target."""
    return float(np.sqrt(nmse(observed, prediction)))


def std_absolute_error(observed: Values, prediction: Values) -> float:
    """Standard deviation of the absolute error, in the target's units."""
    return float(np.std(np.abs(observed - prediction)))


def smape(observed: Values, prediction: Values) -> float:
    """Symmetric mean absolute percentage error. It means little for values near zero."""
    size = np.abs(observed) + np.abs(prediction)
    return float(np.mean(200 * np.abs(observed - prediction) / np.where(size > 0, size, 1.0)))


def coverage(observed: Values, prediction: Values, std: Values) -> float:
    """The fraction of observations inside the 95% interval."""
    return float(np.mean(np.abs(observed - prediction) <= Z95 * std))


def negative_log_density(observed: Values, prediction: Values, std: Values) -> float:
    """Mean negative log density of the observations under normal predictions."""
    z = (observed - prediction) / std
    return float(np.mean(0.5 * z**2 + np.log(std)) + 0.5 * np.log(2 * np.pi))
