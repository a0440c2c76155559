"""Choose the map's bandwidths by predicting past readings from the other stations."""

from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from isopleth.geo import wrap_longitude
from isopleth.scores import Z95
from isopleth.stream.compiled import Doubles, Singles
from isopleth.stream.problem import DEPTH, LAT, LON, TIME, Problem
from isopleth.stream.surface import MapKernel, fading, variance_parts, weights

QUERIES, CONTEXT = 384, 256
"""So many past readings are predicted, each from so many rows up to the end of its own time."""
FEWEST_QUERIES = 8
LEEWAY = np.log(16.0)
"""A bandwidth stays within this log ratio of the spacing of the data."""

_chosen: WeakKeyDictionary[Problem, dict[int, MapKernel]] = WeakKeyDictionary()


class _Trial(NamedTuple):
    offsets: Singles
    """(columns, queries, context)"""
    others: NDArray[np.bool_]
    """Which of the context are from another station."""
    rises: Doubles
    """The context's readings less the query's."""


def map_kernel(problem: Problem, cursor: int) -> MapKernel:
    """The kernel for the map after `cursor` rows. It sees none of the later ones.

    It is chosen again each time the number of readings has doubled.
    """
    seen = int(problem.measured.searchsorted(cursor))
    used = 1 << (seen.bit_length() - 1)
    chosen = _chosen.setdefault(problem, {})
    if used not in chosen:
        chosen[used] = _choose(problem, problem.measured[:used])
    return chosen[used]


def _choose(problem: Problem, rows: NDArray[np.intp]) -> MapKernel:
    trial = _trial(problem, rows)
    spacing = _spacing(trial)
    testable = trial.others.any(axis=1)
    if testable.sum() < FEWEST_QUERIES:
        return MapKernel(spacing, 1.0)
    trial = _Trial(trial.offsets[:, testable], trial.others[testable], trial.rises[testable])
    # One wild reading must not choose the bandwidths.
    limit = 5 * np.quantile(np.abs(trial.rises[trial.others]), 0.95) or 1.0
    trial = trial._replace(rises=(trial.rises.clip(-limit, limit) / limit).astype(np.float32))
    bandwidths = spacing * np.exp(_search(trial, spacing))
    return MapKernel(bandwidths, _inflation(trial, bandwidths))


def _trial(problem: Problem, rows: NDArray[np.intp]) -> _Trial:
    later_half = np.arange(len(rows) // 2, len(rows))
    picked = np.random.default_rng(0).permutation(later_half)[:QUERIES]
    moments = problem.moments[rows]
    ends = np.minimum(moments.searchsorted(moments[picked], "right"), picked + CONTEXT // 2)
    before = ends[:, None] - 1 - np.arange(min(CONTEXT, len(rows)))
    queries, context = rows[picked][:, None], rows[before.clip(0)]
    place = problem.X[:, : len(problem.place)]
    offsets = np.moveaxis(np.nan_to_num(place[context] - place[queries]), -1, 0)
    offsets[LON] = wrap_longitude(offsets[LON])
    others = (problem.sites[context] != problem.sites[queries]) & (before >= 0)
    rises = problem.y[context] - problem.y[queries]
    return _Trial(np.ascontiguousarray(offsets, np.float32), others, rises)


def _spacing(trial: _Trial) -> Doubles:
    """Where the search starts: the usual step in time and depth, and to the nearest station."""

    def usual_least(gaps: NDArray[np.floating]) -> float:
        least = np.where(gaps > 0, gaps, np.inf).min(axis=1)
        return float(np.median(least[least < np.inf])) if (least < np.inf).any() else 1.0

    spacing = np.array([usual_least(np.abs(column)) for column in trial.offsets])
    spacing[[LAT, LON]] = usual_least(np.hypot(*trial.offsets[[LAT, LON]]) * trial.others)
    return spacing


def _search(trial: _Trial, spacing: Doubles) -> Doubles:
    """Log factors on the spacing, by a compass search on the left-out error.

    A move must gain a little, so a bandwidth that the data says nothing about stays put.
    """

    @lru_cache
    def error(logs: tuple[float, ...]) -> float:
        weight = weights(trial.offsets, spacing * np.exp(logs)) * trial.others + np.float32(1e-30)
        return float(np.mean(np.square((weight * trial.rises).sum(axis=1) / weight.sum(axis=1))))

    best = np.zeros(len(spacing))
    for size in (0.8, 0.4, 0.2):
        for j in (LON, LAT, TIME, *range(DEPTH, len(spacing))):
            for move in size * np.eye(len(best))[j] * [[1], [-1]]:
                while abs(best[j] + move[j]) < LEEWAY and (
                    error(tuple(best + move)) < 0.997 * error(tuple(best))
                ):
                    best += move
    return best


def _inflation(trial: _Trial, bandwidths: Doubles) -> float:
    rises = trial.rises.astype(np.float64)
    freshness = fading(trial.offsets[TIME].astype(np.float64), bandwidths[TIME]) * trial.others
    centre = np.average(rises, axis=1, weights=freshness, keepdims=True)
    spread = np.sqrt(np.average((rises - centre) ** 2, axis=1, weights=freshness, keepdims=True))
    standard, truth = (rises - centre) / (spread + 1e-9), (-centre / (spread + 1e-9))[:, 0]
    weight = weights(trial.offsets.astype(np.float64), bandwidths) * trial.others
    mean, near, far = variance_parts(
        np.stack([(weight * standard**p).sum(axis=1) for p in range(3)])
    )
    needed = (((mean - truth) / Z95) ** 2 - far) / (near + 1e-12)
    return float(np.clip(np.quantile(needed, 0.95), 0.1, 10.0))
