"""Prepared series, and what follows from them without a lambda."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import fft
from scipy.linalg import lapack

from isopleth.errors import InputError
from isopleth.network.correlation import Scales, correlation_of, scales_of
from isopleth.network.store import Store
from isopleth.network.times import Period, date_text, period_rows
from isopleth.progress import Progress, part, silent

LEAST_SAMPLES = 10
MOST_DENSE_NODES = 10_000
_MOST_VALUES_AT_ONCE = 1_000_000_000
_SAMPLED_NODES = 300


@dataclass(frozen=True, eq=False, repr=False)
class Anomalies:
    """A series for each node, made once by `prepare_anomalies` and reused for every lambda."""

    store: Store
    """The series, in standard deviations."""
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
    _known: dict[str, Any] = field(default_factory=dict, init=False)

    def take(self, rows: np.ndarray) -> "Anomalies":
        """The same nodes at some of the times."""
        return replace(self, store=self.store.select(times=rows), time=self.time[rows])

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

    @property
    def values(self) -> np.ndarray:
        """The whole record in memory: time by node, NaN in gaps."""
        return self.store.read().T

    def scales(self, progress: Progress = silent) -> Scales:
        """What standardises the series at these times."""
        if "scales" not in self._known:
            self._known["scales"] = scales_of(self.store, self.min_coverage, progress)
        return self._known["scales"]

    @cached_property
    def standardised(self) -> np.ndarray:
        """Node by time, each row of zero mean and unit length, so products are correlations."""
        if len(self.nodes) * len(self.time) > _MOST_VALUES_AT_ONCE:
            raise InputError(
                f"{len(self.nodes):,} nodes by {len(self.time):,} times are over "
                f"{_MOST_VALUES_AT_ONCE:,} values. Coarsen to {MOST_DENSE_NODES:,} nodes, choose a "
                "region, a season or a period, or average over longer steps."
            )
        return self.scales().applied(self.store)

    @property
    def correlation(self) -> np.ndarray:
        """The dense correlation matrix."""
        return self.correlate()

    def correlate(self, progress: Progress = silent) -> np.ndarray:
        """The dense correlation matrix, which is worked out once."""
        if len(self.nodes) > MOST_DENSE_NODES:
            raise InputError(
                f"{len(self.nodes):,} nodes are too many for a dense matrix, which takes "
                f"{MOST_DENSE_NODES:,}. Coarsen, choose a region, or set solver to neighbourhood."
            )
        if "correlation" not in self._known:
            scales = self.scales(part(progress, 0, 0.2))
            self._known["correlation"] = correlation_of(self.store, scales, part(progress, 0.2, 1))
        return self._known["correlation"]

    def root(self, progress: Progress = silent) -> np.ndarray:
        """A row for each node, such that products of rows are correlations.

        These are the series themselves, or for a long record the far shorter Cholesky factor.
        """
        if len(self.nodes) > min(len(self.time) / 2, MOST_DENSE_NODES):
            return self.standardised
        if "root" not in self._known:
            factor, pivots, rank, _ = lapack.dpstrf(self.correlate(progress), lower=True)
            self._known["root"] = np.tril(factor[:, :rank].astype(np.float32))[np.argsort(pivots)]
        return self._known["root"]

    @cached_property
    def autocorrelation(self) -> np.ndarray:
        """The nodes' mean autocorrelation at lags 1, 2, ..., until it first falls below 0.05."""
        usable = np.flatnonzero(self.scales().factor)
        if not len(usable):
            return np.zeros(0)
        sample = usable[:: max(1, len(usable) // _SAMPLED_NODES)]
        size = fft.next_fast_len(2 * len(self.time), real=True)
        power = sum(
            (np.abs(fft.rfft(self.scales().applied(self.store, sample[run]), size)) ** 2).sum(0)
            for run in self.store.select(sample).node_runs()
        )
        lags = fft.irfft(power / len(sample), size)[1 : len(self.time) // 2]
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
        correlation = self.root() @ self.root()[node]
        return self.nodes.assign(correlation=correlation.clip(-1, 1))

    def series(self, node: int) -> pd.Series:
        """One node's anomalies, in standard deviations."""
        return pd.Series(self.store.select([node]).read()[0], self.time, name="anomaly")
