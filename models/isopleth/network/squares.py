"""Two passes over a grid's chunks: one surveys the cells, and one averages them into nodes."""

from typing import Any, NamedTuple

import numpy as np

from isopleth.network.chunks import Chunk, chunks_of
from isopleth.network.lasso import kernel
from isopleth.network.store import Store
from isopleth.progress import Progress
from isopleth.tasks import in_order


class Piece(NamedTuple):
    """What is wanted of one chunk."""

    chunk: Chunk
    steps: np.ndarray
    """Places among the chunk's times."""
    places: np.ndarray
    """Places among the chunk's cells, row by row."""

    def values(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The whole chunk as time by cell, with `steps` and `places`."""
        values = np.ascontiguousarray(self.chunk.load())
        return values.reshape(len(values), -1), self.steps, self.places


class Shares(NamedTuple):
    """How a piece's cells add up to the nodes that it touches."""

    node: np.ndarray
    """For each cell, a place among those nodes."""
    area: np.ndarray
    mean: np.ndarray
    level: np.ndarray
    """For each node, the mean of its cells' means."""
    whole: np.ndarray
    """For each node, whether all its cells are in the piece."""


class Reader:
    """Some `times` of an array of time by two axes. Cells are numbered row by row."""

    def __init__(self, data: Any, times: np.ndarray) -> None:
        self._chunks, self._local = chunks_of(data)
        self._times, self._shape = times, data.shape[1:]

    def survey(self, cells: np.ndarray, progress: Progress) -> tuple[np.ndarray, ...]:
        """Each cell's mean (NaN if it is empty), least value and greatest."""
        total, seen = np.zeros((2, len(cells)))
        low, high = np.full(len(cells), np.inf), np.full(len(cells), -np.inf)
        pieces, _, members = self._pieces(cells)
        tallies = in_order(_survey, pieces, progress, "Reading", local=self._local)
        for own, tally in zip(members, tallies, strict=True):
            total[own] += tally[0]
            seen[own] += tally[1]
            low[own], high[own] = np.minimum(low[own], tally[2]), np.maximum(high[own], tally[3])
        return total / np.where(seen > 0, seen, np.nan), low, high

    def means(
        self,
        cells: np.ndarray,
        node: np.ndarray,
        area: np.ndarray,
        mean: np.ndarray,
        progress: Progress,
    ) -> Store:
        """Each node's series: the mean, by area, of the cells that have it as their `node`.

        Departures are averaged, or a square would jump whenever a cold cell went missing.
        """
        sizes = np.bincount(node)
        level = np.bincount(node, area * mean) / np.bincount(node, area)
        store = Store.empty(len(sizes), len(self._times))
        pieces, spans, members = self._pieces(cells)
        plans = {}
        for key, own in {id(own): own for own in members}.items():
            nodes, place, counts = np.unique(node[own], return_inverse=True, return_counts=True)
            shares = Shares(place, area[own], mean[own], level[nodes], counts == sizes[nodes])
            plans[key] = shares, nodes, counts
        items = [(piece, plans[id(own)][0]) for piece, own in zip(pieces, members, strict=True)]
        found = in_order(_average, items, progress, "Averaging", local=self._local)
        # A square that straddles chunks waits here for the rest of its cells.
        waiting: dict[int, tuple[Any, int]] = {}
        for span, own, (means, parts) in zip(spans, members, found, strict=True):
            shares, nodes, counts = plans[id(own)]
            store.select(nodes[shares.whole], span).write(means)
            ready = {}
            split = ~shares.whole
            for k, count, sums in zip(nodes[split], counts[split], parts, strict=True):
                before, counted = waiting.pop(k, (0, 0))
                if counted + count < sizes[k]:
                    waiting[k] = before + sums, counted + count
                else:
                    total, held = before + sums
                    ready[k] = total / np.where(held > 0, held, np.nan) + level[k]
            store.select(list(ready), span).write(np.array(list(ready.values())))
        return store

    def _pieces(self, cells: np.ndarray) -> tuple[list[Piece], list[slice], list[np.ndarray]]:
        """The chunks that hold something wanted, with their places among the times and `cells`."""
        number = np.full(self._shape, -1)
        number.flat[cells] = np.arange(len(cells))
        pieces, spans, members, tiles = [], [], [], {}
        for chunk in self._chunks:
            if (corner := (chunk.rows.start, chunk.columns.start)) not in tiles:
                tile = number[chunk.rows, chunk.columns].ravel()
                tiles[corner] = np.flatnonzero(tile >= 0), tile[tile >= 0]
            places, own = tiles[corner]
            span = slice(*np.searchsorted(self._times, [chunk.times.start, chunk.times.stop]))
            if len(places) and span.stop > span.start:
                pieces.append(Piece(chunk, self._times[span] - chunk.times.start, places))
                spans.append(span)
                members.append(own)
        return pieces, spans, members


def _survey(piece: Piece) -> np.ndarray:
    return _tally(*piece.values())


@kernel
def _tally(values: np.ndarray, steps: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Each cell's sum, count, least and greatest."""
    tally = np.zeros((4, len(places)))
    for c in range(len(places)):
        tally[2, c], tally[3, c] = np.inf, -np.inf
    for step in steps:
        for c in range(len(places)):
            value = values[step, places[c]]
            if np.isfinite(value):
                tally[0, c] += value
                tally[1, c] += 1
                tally[2, c], tally[3, c] = min(tally[2, c], value), max(tally[3, c], value)
    return tally


def _average(item: tuple[Piece, Shares]) -> tuple[np.ndarray, np.ndarray]:
    piece, shares = item
    whole, split = np.flatnonzero(shares.whole), np.flatnonzero(~shares.whole)
    means, sums = _means_and_sums(*piece.values(), shares, whole, split)
    return means.T, sums


@kernel
def _means_and_sums(
    values: np.ndarray,
    steps: np.ndarray,
    places: np.ndarray,
    shares: Shares,
    whole: np.ndarray,
    split: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Step by node, the means of the `whole` nodes; and for each `split` one, two series of sums.

    Those are of departure times area, and of the area that has values.
    """
    node, area, mean, level, _ = shares
    means = np.empty((len(steps), len(whole)), np.float32)
    sums = np.empty((len(split), 2, len(steps)))
    for t in range(len(steps)):
        total, held = np.zeros(len(level)), np.zeros(len(level))
        for c in range(len(places)):
            value = values[steps[t], places[c]]
            if np.isfinite(value):
                total[node[c]] += area[c] * (value - mean[c])
                held[node[c]] += area[c]
        for k in range(len(whole)):
            means[t, k] = total[whole[k]] / held[whole[k]] + level[whole[k]]
        for k in range(len(split)):
            sums[k, 0, t], sums[k, 1, t] = total[split[k]], held[split[k]]
    return means, sums
