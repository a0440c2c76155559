"""What is taken out of raw series before they are correlated: skew, seasonal cycle and trend."""

import numpy as np
import pandas as pd
from scipy import linalg, special, stats

from isopleth.network.times import as_array, decimal_years, usual_step

_HARMONICS = 4
_SKEWED = 1.0


def looks_like_rain(values: np.ndarray) -> bool:
    """Never negative, with a long upper tail at most places. Units do not matter."""
    sample = values[:, :: max(1, values.shape[1] // 200)].astype(np.float64)
    centred = sample - np.nanmean(sample, axis=0)
    skewness = np.nanmean(centred**3, axis=0) / np.nanmean(centred**2, axis=0) ** 1.5
    return bool(np.nanmin(sample) >= -1e-6 * np.nanmax(sample) and np.median(skewness) > _SKEWED)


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
    terms = [np.ones((len(time), 1))]
    if trend:
        terms.append(((years - years.mean()) / span)[:, None])
    if seasonal_cycle and 25 < step_days < 300:
        terms.append(np.eye(13)[dates.month.to_numpy()])
    if seasonal_cycle and step_days <= 25:
        harmonics = np.arange(1, min(_HARMONICS, round(_HARMONICS * span)) + 1)
        phases = 2 * np.pi * np.outer(years % 1, harmonics)
        terms += [np.cos(phases), np.sin(phases)]
    if seasonal_cycle and step_days < 0.9:
        terms.append(np.eye(24)[dates.hour.to_numpy()])
    return linalg.orth(np.hstack(terms), rcond=1e-6)


def residuals(values: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """What is left of each column after least squares on its own times. Gaps stay NaN."""
    present = ~np.isnan(values)
    centred = values - np.nanmean(values, axis=0)
    coefficients = np.where(present, centred, 0).T @ basis
    gappy, terms = ~present.all(axis=0), basis.shape[1]
    if gappy.any():
        weights = present[:, gappy].T.astype(np.float64)
        normal = np.stack([weights @ (basis * basis[:, [k]]) for k in range(terms)], axis=1)
        # A station that never reports in January leaves that month's mean undetermined.
        normal += 1e-10 * np.eye(terms)
        coefficients[gappy] = np.linalg.solve(normal, coefficients[gappy, :, None])[..., 0]
    return centred - basis @ coefficients.T
