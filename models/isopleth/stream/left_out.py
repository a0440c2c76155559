"""Choose the map's bandwidths by predicting past readings from the other stations."""

from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from isopleth.baselines.last_value import codes
from isopleth.geo import wrap_longitude
from isopleth.scores import Z95
from isopleth.stream.compiled import Doubles, Singles
from isopleth.stream.problem import DEPTH, LAT, LON, TIME, Problem
from isopleth.stream.surface import MapKernel, fading, placed, variance_parts, weights

QUERIES, CONTEXT = 384, 256
"""So many past readings are predicted, each from so many rows up to the end of its own time."""
FEWEST_QUERIES, PER_CAST = 8, 4
NARROWEST, WIDEST = np.log([0.2, 10.0])
"""A bandwidth stays within these log ratios of the spacing of the data."""

_chosen: WeakKeyDictionary[Problem, dict[int, MapKernel]] = WeakKeyDictionary()


class _Trial(NamedTuple):
    offsets: Singles
    """(columns, queries, context)"""
    others: NDArray[np.bool_]
    """Which of the context are from another station."""
    rises: Doubles
    """The context's readings less the query's."""
    stations: NDArray[np.integer]
    """How many each context has."""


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
    trial = _trial(problem, _thinned(problem, rows))
    spacing = _spacing(trial)
    testable = trial.others.any(axis=1)
    if testable.sum() < FEWEST_QUERIES:
        return MapKernel(spacing, 1.0)
    offsets, others, rises, stations = trial
    trial = _Trial(offsets[:, testable], others[testable], rises[testable], stations[testable])
    # One wild reading must not choose the bandwidths.
    limit = 5 * np.quantile(np.abs(trial.rises[trial.others]), 0.95) or 1.0
    trial = trial._replace(rises=(trial.rises.clip(-limit, limit) / limit).astype(np.float32))
    bandwidths = spacing * np.exp(_search(trial, spacing))
    return MapKernel(bandwidths, _inflation(trial, bandwidths))


def _thinned(problem: Problem, rows: NDArray[np.intp]) -> NDArray[np.intp]:
    """A few readings of each cast, so that one fine profile does not fill a whole context."""
    casts = codes(problem.moments[rows], problem.sites[rows])
    chance = PER_CAST / np.bincount(casts)[casts]
    kept = np.random.default_rng(0).random(len(rows)) < chance
    kept[-1] = True
    return rows[kept]


def _trial(problem: Problem, rows: NDArray[np.intp]) -> _Trial:
    later_half = np.arange(len(rows) // 2, len(rows))
    picked = np.random.default_rng(0).permutation(later_half)[:QUERIES]
    moments = problem.moments[rows]
    ends = np.minimum(moments.searchsorted(moments[picked], "right"), picked + CONTEXT // 2)
    before = ends[:, None] - 1 - np.arange(min(CONTEXT, len(rows)))
    queries, context = rows[picked][:, None], rows[before.clip(0)]
    there, here = (placed(problem.X[at], len(problem.place)) for at in (context, queries))
    offsets = np.moveaxis(there - here, -1, 0)
    offsets[LON] = wrap_longitude(offsets[LON])
    others = (problem.sites[context] != problem.sites[queries]) & (before >= 0)
    rises = problem.y[context] - problem.y[queries]
    stations = 1 + (np.diff(np.sort(problem.sites[context])) != 0).sum(axis=1)
    return _Trial(np.ascontiguousarray(offsets, np.float32), others, rises, stations)


def _spacing(trial: _Trial) -> Doubles:
    """Where the search starts: the usual gaps in time, between stations and in depth.

    A ship's next station is minutes and miles away, but the map has the whole basin to cover. So
    the gaps are those between visits to one station, and between stations if evenly spread.
    """

    def least(gaps: NDArray[np.floating]) -> NDArray[np.floating]:
        return np.where(gaps > 0, gaps, np.inf).min(axis=1)

    def usual(gaps: NDArray[np.floating]) -> float:
        gaps = gaps[(gaps > 0) & (gaps < np.inf)]
        return float(np.median(gaps)) if len(gaps) else 1.0

    ages, position = np.abs(trial.offsets[TIME]), trial.offsets[[LAT, LON]]
    revisit, span = least(ages * ~trial.others), ages.max(axis=1)
    days = usual(np.clip(revisit, (ages * trial.others).max(axis=1) / 16, span / 2))
    evenly = np.sqrt(np.ptp(position, axis=2).prod(axis=0) / trial.stations)
    degrees = usual(np.maximum(least(np.hypot(*position) * trial.others), evenly))
    levels = [usual(np.ptp(offsets, axis=1) / 6) for offsets in trial.offsets[DEPTH:]]
    return np.array([days, degrees, degrees, *levels])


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
                while NARROWEST < best[j] + move[j] < WIDEST and (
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
