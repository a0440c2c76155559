"""Prepared series, and what follows from them without a lambda."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import fft

from isopleth.errors import InputError
from isopleth.network.times import Period, date_text, period_rows

LEAST_SAMPLES = 10
MOST_DENSE_NODES = 10_000
_SAMPLED_NODES = 300


@dataclass(frozen=True, eq=False, repr=False)
class Anomalies:
    """A series for each node, made once by `prepare_anomalies` and reused for every lambda."""

    values: np.ndarray
    """Time by node, in standard deviations, NaN in gaps."""
    time: pd.Index
    nodes: pd.DataFrame
    """lat, lon, weight (the node's share of the whole area) and perhaps station."""
    dropped: dict[str, int]
    """Cells or stations left out: empty, constant and gappy."""
    notes: tuple[str, ...]
    attrs: dict[str, Any]
    settings: dict[str, Any]
    min_coverage: float
    freedom: float
    """The share of the degrees of freedom that fitting the cycle and trend left."""

    def take(self, rows: np.ndarray) -> "Anomalies":
        """The same nodes at some of the times."""
        return replace(self, values=self.values[rows], time=self.time[rows])

    def during(self, period: Period) -> "Anomalies":
        """The same nodes in one period."""
        return self.take(period_rows(self.time, period))

    def check_samples(self, what: str, mend: str) -> None:
        """Refuse too few times for a correlation to mean anything."""
        if len(self.time) < LEAST_SAMPLES:
            raise InputError(
                f"{what} has {len(self.time)} times; a network needs {LEAST_SAMPLES}. {mend}"
            )

    @property
    def span(self) -> tuple[str, str]:
        """The first and last dates."""
        return date_text(self.time[0]), date_text(self.time[-1])

    @cached_property
    def standardised(self) -> np.ndarray:
        """Node by time, each row of zero mean and unit length, so products are correlations.

        Gaps are zero, which keeps the correlation matrix positive semi-definite. So is all of a
        node that is constant or too gappy at these times: it gets no links.
        """
        series = np.array(self.values.T, order="C")
        gaps = np.isnan(series)
        seen = series.shape[1] - gaps.sum(axis=1)
        series[gaps] = 0
        series -= (series.sum(axis=1, dtype=np.float64) / np.maximum(seen, 1))[:, None]
        series[gaps] = 0
        length = np.sqrt(np.einsum("it,it->i", series, series, dtype=np.float64))
        usable = (seen >= self.min_coverage * series.shape[1]) & (length > 1e-4)
        series /= np.where(usable, length, np.inf)[:, None]
        return series

    @cached_property
    def correlation(self) -> np.ndarray:
        """The dense correlation matrix, summed over slabs of time."""
        if len(self.nodes) > MOST_DENSE_NODES:
            raise InputError(
                f"{len(self.nodes):,} nodes are too many for a dense matrix, which takes "
                f"{MOST_DENSE_NODES:,}. Coarsen, choose a region, or set solver to neighbourhood."
            )
        total = np.zeros((len(self.nodes), len(self.nodes)))
        for start in range(0, len(self.time), 2048):
            slab = self.standardised[:, start : start + 2048].astype(np.float64)
            total += slab @ slab.T
        np.fill_diagonal(total, 1)
        return total

    @cached_property
    def autocorrelation(self) -> np.ndarray:
        """The nodes' mean autocorrelation at lags 1, 2, ..., until it first falls below 0.05."""
        usable = np.flatnonzero(self.standardised.any(axis=1))
        if not len(usable):
            return np.zeros(0)
        sample = self.standardised[usable[:: max(1, len(usable) // _SAMPLED_NODES)]]
        size = fft.next_fast_len(2 * len(self.time), real=True)
        power = (np.abs(fft.rfft(sample, size)) ** 2).mean(axis=0)
        lags = fft.irfft(power, size)[1 : len(self.time) // 2]
        return lags[np.logical_and.accumulate(lags >= 0.05)]

    @property
    def effective_samples(self) -> float:
        """The number of independent times that would give correlations as sure (Bartlett)."""
        inflation = 1 + 2 * float(self.autocorrelation @ self.autocorrelation)
        return max(len(self.time) * self.freedom / inflation, 3.0)

    def blocks(self) -> list[np.ndarray]:
        """Runs of rows, each twice as long as the series' memory, but at least eight of them."""
        memory = 1 + 2 * self.autocorrelation.sum()
        count = np.clip(len(self.time) / (2 * memory), 8, len(self.time))
        return np.array_split(np.arange(len(self.time)), int(count) // 2 * 2)

    def correlation_map(self, node: int) -> pd.DataFrame:
        """The nodes with each one's plain `correlation` with one of them."""
        correlation = self.standardised @ self.standardised[node]
        return self.nodes.assign(correlation=correlation.clip(-1, 1))

    def series(self, node: int) -> pd.Series:
        """One node's anomalies, in standard deviations."""
        return pd.Series(self.values[:, node], self.time, name="anomaly")
