"""Scores of a replay, from its whole result or from one batch after another."""

from collections import defaultdict

import numpy as np
import pandas as pd
import xarray as xr

from isopleth import scores
from isopleth.stream.compiled import Doubles

_PROTOCOLS = {
    "row by row": ("prediction", "std", "last_value"),
    "forecast": ("forecast", "forecast_std", "last_value_forecast"),
}


def replay_scores(run: xr.Dataset) -> pd.DataFrame:
    """Scores of a replay and of the last-value baseline, on the same rows.

    "row by row" predicts each row after learning the one before, as the paper does. "forecast"
    predicts all rows of one time before learning any of them.
    """
    tally = Tally()
    tally.add(run)
    return tally.table()


class Tally:
    """A few figures for each batch, from which the scores of them all follow."""

    def __init__(self) -> None:
        self._figures: dict[tuple[str, str], list[list[float]]] = defaultdict(list)

    def add(self, run: xr.Dataset) -> None:
        for protocol, names in _PROTOCOLS.items():
            columns = np.stack([run[name].values for name in ("observed", *names)])
            observed, mean, std, baseline = columns[:, np.isfinite(columns).all(axis=0)]
            self._figures[protocol, "KSR-VQ"] += _figures(observed, mean, std)
            self._figures[protocol, "last value"] += _figures(observed, baseline)

    def table(self) -> pd.DataFrame:
        index = pd.MultiIndex.from_tuples(self._figures, names=["scored", "model"])
        pooled = [_pooled(figures) for figures in self._figures.values()]
        return pd.DataFrame(pooled, index, ["NRMSE", "std AE", "SMAPE", "coverage", "rows"])


def _figures(observed: Doubles, mean: Doubles, std: Doubles | None = None) -> list[list[float]]:
    if not len(observed):
        return []
    level = float(observed.mean()), float(observed.std())
    error = float(np.abs(observed - mean).mean()), scores.std_absolute_error(observed, mean)
    coverage = np.nan if std is None else scores.coverage(observed, mean, std)
    return [[len(observed), *level, *error, scores.smape(observed, mean), coverage]]


def _pooled(figures: list[list[float]]) -> list[float]:
    if not figures:
        return [np.nan, np.nan, np.nan, np.nan, 0]
    rows, level, level_std, error, error_std, smape, coverage = np.array(figures).T
    share = rows / rows.sum()

    def spread(means: Doubles, stds: Doubles) -> float:
        """The law of total variance, about the first mean so that a constant has none."""
        offsets = means - means[0]
        return float(np.sqrt(share @ (stds**2 + (offsets - share @ offsets) ** 2)))

    rmse, scale = np.sqrt(share @ (error**2 + error_std**2)), spread(level, level_std)
    nrmse = rmse / scale if scale > 0 else np.nan
    return [nrmse, spread(error, error_std), share @ smape, share @ coverage, int(rows.sum())]
