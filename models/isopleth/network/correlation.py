"""Correlations of stored series, summed over slabs of time."""

from functools import partial
from typing import NamedTuple

import numpy as np

from isopleth.network.store import Store
from isopleth.progress import Progress, silent
from isopleth.tasks import in_order

_SLAB_VALUES = 4_000_000
_LEAST_SLAB_TIMES = 1024
# Each task returns a whole matrix, so past this size several at once would fill the memory.
_MOST_NODES_SIDE_BY_SIDE = 3000


class Scales(NamedTuple):
    """What gives each node's series zero mean and unit length."""

    mean: np.ndarray
    factor: np.ndarray
    """Zero for a node that is constant or too gappy at these times: it gets no links."""

    def applied(self, store: Store, nodes: slice | np.ndarray = slice(None)) -> np.ndarray:
        """The standardised series. Gaps are zero, which keeps correlations semi-definite."""
        series = store.select(nodes).read()
        series -= self.mean[nodes, None]
        series *= self.factor[nodes, None]
        series[np.isnan(series)] = 0
        return series


def scales_of(store: Store, min_coverage: float, progress: Progress = silent) -> Scales:
    """Measure the series, a run of nodes at a time."""
    pieces = [store.select(run) for run in store.node_runs()]
    found = in_order(partial(_scales, min_coverage), pieces, progress, "Correlating", local=True)
    return Scales(*map(np.concatenate, zip(*found, strict=True)))


def _scales(min_coverage: float, store: Store) -> Scales:
    series = store.read()
    present = ~np.isnan(series)
    seen = present.sum(axis=1)
    mean = series.sum(axis=1, dtype=np.float64, where=present) / np.maximum(seen, 1)
    series = np.where(present, series - mean.astype(np.float32)[:, None], 0)
    length = np.sqrt(np.einsum("it,it->i", series, series, dtype=np.float64))
    usable = (seen >= min_coverage * store.n_times) & (length > 1e-4)
    return Scales(mean.astype(np.float32), (1 / np.where(usable, length, np.inf)).astype("f4"))


def correlation_of(store: Store, scales: Scales, progress: Progress = silent) -> np.ndarray:
    """The dense matrix. The slabs depend on the record's shape alone, and so does the rounding."""
    length = max(_SLAB_VALUES // store.n_nodes, _LEAST_SLAB_TIMES)
    slabs = [store.select(times=slice(k, k + length)) for k in range(0, store.n_times, length)]
    alone = store.n_nodes > _MOST_NODES_SIDE_BY_SIDE
    products = in_order(
        partial(_products, scales),
        slabs,
        progress,
        "Correlating",
        n_jobs=1 if alone else -1,
        local=alone,
    )
    total = next(products)
    for each in products:
        total += each
    np.fill_diagonal(total, 1)
    return total


def _products(scales: Scales, slab: Store) -> np.ndarray:
    series = scales.applied(slab).astype(np.float64)
    return series @ series.T
