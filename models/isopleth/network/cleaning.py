"""What is taken out of raw series before they are correlated: skew, seasonal cycle and trend."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import linalg, special, stats

from isopleth.network.store import Store
from isopleth.network.times import as_array, decimal_years, usual_step
from isopleth.progress import Progress
from isopleth.tasks import in_order

_HARMONICS = 4
_SKEWED = 1.0
_ROWS_AT_ONCE = 50_000


def looks_like_rain(store: Store, lowest: float) -> bool:
    """Never negative, with a long upper tail at most places. Units do not matter."""
    sample = store.select(slice(None, None, max(1, store.n_nodes // 200)))
    skewness, low, high = [], np.inf, -np.inf
    for run in sample.node_runs():
        values = sample.select(run).read().T.astype(np.float64)
        low, high = min(low, np.nanmin(values)), max(high, np.nanmax(values))
        values -= np.nanmean(values, axis=0)
        squares = values * values
        skewness += list(np.nanmean(squares * values, axis=0) / np.nanmean(squares, axis=0) ** 1.5)
    return bool(max(low, lowest) >= -1e-6 * high and np.median(skewness) > _SKEWED)


def clean(store: Store, basis: np.ndarray, rank: bool, progress: Progress) -> np.ndarray:
    """Turn raw values into standardised anomalies in place; return which nodes still vary."""
    pieces, varies = [store.select(run) for run in store.node_runs()], []
    task = partial(_anomalies, basis, rank)
    found = in_order(task, pieces, progress, "Making anomalies", local=True)
    for piece, (anomalies, kept) in zip(pieces, found, strict=True):
        piece.write(anomalies)
        varies.append(kept)
    return np.concatenate(varies)


def _anomalies(basis: np.ndarray, rank: bool, store: Store) -> tuple[np.ndarray, np.ndarray]:
    raw = store.read().T.astype(np.float64)
    raw = normal_scores(raw) if rank else raw
    left = residuals(raw, basis)
    spread = np.nanstd(left, axis=0)
    # A cell that only follows the seasons leaves rounding error, which is not a signal.
    varies = spread > 1e-7 * np.nanmax(np.abs(raw), axis=0)
    left /= np.where(varies, spread, 1)
    return left.T.astype(np.float32), varies


def normal_scores(values: np.ndarray) -> np.ndarray:
    """Each column's ranks as Gaussian quantiles. Ties, such as dry days, share a rank."""
    ranks = stats.rankdata(values, axis=0, nan_policy="omit")
    return special.ndtri(ranks / (np.isfinite(values).sum(axis=0) + 1))


def background(time: pd.Index, seasonal_cycle: bool, trend: bool) -> np.ndarray:
    """An orthonormal basis (time by term) for the mean, the cycles and the trend.

    Monthly data get a mean for each month. Finer data get harmonics of the fraction of their own
    calendar's year, so 29 February and 360-day years shift nothing, and a mean for each hour.
    """
    years, dates = decimal_years(time), as_array(time)["time"].dt
    step_days, span = 365.25 * usual_step(years), years[-1] - years[0]
    terms = [np.ones(len(time), bool)]
    if trend:
        terms.append((years - years.mean()) / span)
    if seasonal_cycle and 25 < step_days < 300:
        terms += _each_value(dates.month.to_numpy())
    if seasonal_cycle and step_days <= 25:
        harmonics = np.arange(1, min(_HARMONICS, round(_HARMONICS * span)) + 1)
        phases = 2 * np.pi * np.outer(harmonics, years % 1)
        terms += [*np.cos(phases), *np.sin(phases)]
    if seasonal_cycle and step_days < 0.9:
        terms += _each_value(dates.hour.to_numpy())
    # As scipy.linalg.orth, but in place: decades of hours make this array 150 MB.
    basis, r = linalg.qr(np.array(terms, float).T, mode="economic", overwrite_a=True)
    turn = linalg.orth(r, rcond=1e-6)
    for start in range(0, len(basis), _ROWS_AT_ONCE):
        rows = basis[start : start + _ROWS_AT_ONCE]
        rows[:, : turn.shape[1]] = rows @ turn
    return basis[:, : turn.shape[1]]


def _each_value(labels: np.ndarray) -> list[np.ndarray]:
    return [labels == each for each in np.unique(labels)]


def residuals(values: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """What is left of each column after least squares on its own times. Gaps stay NaN."""
    gaps = np.isnan(values)
    centred = np.where(gaps, 0, values)
    centred -= centred.sum(axis=0) / (len(values) - gaps.sum(axis=0))
    centred[gaps] = 0
    coefficients = centred.T @ basis
    # A station that never reports in January leaves that month's mean undetermined.
    complete = (1 + 1e-10) * np.eye(basis.shape[1])
    for node in np.flatnonzero(gaps.any(axis=0)):
        missed = basis[gaps[:, node]]
        coefficients[node] = np.linalg.solve(complete - missed.T @ missed, coefficients[node])
    centred -= (coefficients @ basis.T).T
    centred[gaps] = np.nan
    return centred
