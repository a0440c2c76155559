"""Steps 5 and 6 of Block-GP on one chunk of rows, as pure functions."""

from collections.abc import Iterator, Mapping
from functools import reduce

import numpy as np

from isopleth.gp import expert
from isopleth.gp.chunks import Chunk, slices
from isopleth.gp.expert import Basis, Expert, Statistics
from isopleth.gp.gate import Gate, route
from isopleth.gp.kernels import Floats, Integers, compiled
from isopleth.scores import Z95

NO_COMPLEMENT = 1e3
"""A threshold, in bits, that no row reaches."""

_COVERAGE_BAND = (0.945, 0.955)
_NOISE_FACTORS = (0.3, 2.0)
_LEAST_CALIBRATION_ROWS = 250


def members(
    weights: Floats, labels: Mapping[int, object]
) -> Iterator[tuple[int, Integers, Floats]]:
    """Each expert's number, the rows in which it has a say, and its weight in them."""
    for label in labels:
        rows = np.flatnonzero(weights[label] > 0)
        yield label, rows, weights[label].take(rows)


def statistics(
    gate: Gate, threshold: float, bases: Mapping[int, Basis], chunk: Chunk
) -> dict[int, Statistics]:
    """What a chunk adds to each expert. A row counts by the weight that the gate gives it."""

    def of(X: Floats, y: Floats) -> dict[int, Statistics]:
        weights, _ = route(gate, threshold, X)
        return {
            label: expert.statistics(bases[label], X, y, rows, share)
            for label, rows, share in members(weights, bases)
        }

    X, y = chunk()
    return reduce(add, (of(X[rows], y[rows]) for rows in slices(len(y))))


def add(a: Mapping[int, Statistics], b: Mapping[int, Statistics]) -> dict[int, Statistics]:
    """The statistics of two chunks together."""
    return {label: a[label].plus(b[label]) for label in a}


def predict(
    gate: Gate, threshold: float, experts: Mapping[int, Expert], X: Floats
) -> tuple[Floats, Floats, Integers]:
    """The mixture's mean, its variance with the experts' disagreement, and each row's cluster."""
    weights, clusters = route(gate, threshold, X)
    totals = np.zeros((len(X), 3))
    for label, rows, share in members(weights, experts):
        _mix(totals, rows, share, *expert.predict(experts[label], X, rows))
    return totals[:, 1], totals[:, 2], clusters


def calibrate(
    gate: Gate, threshold: float, experts: Mapping[int, Expert], X: Floats, y: Floats
) -> dict[int, Expert]:
    """Rescale each expert's noise just enough that 95% ± 0.5 of its rows fall in the interval.

    A few wild pixels inflate a cluster's mean squared error, and with it every interval.
    """
    mean, variance, clusters = predict(gate, threshold, experts, X)
    misses, calibrated = (y - mean) ** 2 / (Z95**2 * variance), dict(experts)
    for label, fitted in experts.items():
        own, prior = misses[clusters == label], fitted.prior
        freedom = np.sum(1.0 - fitted.variances / prior.signal)
        # These are training rows: their errors are honest only if they far outnumber the weights.
        if len(own) >= max(_LEAST_CALIBRATION_ROWS, 10 * freedom):
            factor = np.clip(np.clip(1.0, *np.quantile(own, _COVERAGE_BAND)), *_NOISE_FACTORS)
            calibrated[label] = fitted._replace(prior=prior._replace(noise=prior.noise * factor))
    return calibrated


@compiled
def _mix(totals: Floats, rows: Integers, weights: Floats, means: Floats, variances: Floats) -> None:
    """Update each row's weight, mean and variance. Σh(v + m²) - (Σhm)² would lose digits."""
    for i, row in enumerate(rows):
        before, offset = totals[row, 0], means[i] - totals[row, 1]
        share = weights[i] / (before + weights[i])
        totals[row, 0] += weights[i]
        totals[row, 1] += share * offset
        totals[row, 2] += weights[i] * variances[i] + before * share * offset * offset
