"""A grid's values in the chunks that it is stored in, so that no chunk is read twice in a pass."""

import sys
from collections.abc import Callable
from functools import partial
from itertools import pairwise, product
from typing import Any, NamedTuple

import dask
import dask.array
import numpy as np
from dask.optimization import cull

_CHUNK_VALUES = 2_000_000
_SMALL_VALUES = 8_000_000


class Chunk(NamedTuple):
    """A box of a grid. A worker that is sent one reads it from the files itself."""

    times: slice
    rows: slice
    columns: slice
    load: Callable[[], np.ndarray]


def chunks_of(data: Any) -> tuple[list[Chunk], bool]:
    """The chunks of an array of time by two axes, earliest first, and whether they are at hand.

    Those at hand gain nothing from going to a cluster.
    """
    # What was persisted on a cluster can be fetched only by its client.
    persisted = "distributed" in sys.modules and bool(sys.modules["distributed"].futures_of(data))
    get = dask.base.get_scheduler() if persisted else dask.get
    if isinstance(data, dask.array.Array) and data.size <= _SMALL_VALUES:
        data = data.compute(scheduler=get)
    if not isinstance(data, dask.array.Array):
        data = np.asarray(data)
        boxes = _boxes(_merged(((1,) * len(data), data.shape[1:2], data.shape[2:])))
        return [Chunk(*box, partial(np.asarray, data[box])) for box in boxes], True
    data = data.rechunk(_merged(data.chunks))
    pieces = data.to_delayed().ravel()
    graph = dict(pieces[0].dask)
    loads = [partial(get, cull(graph, [each.key])[0], each.key) for each in pieces]
    return [Chunk(*box, f) for box, f in zip(_boxes(data.chunks), loads, strict=True)], persisted


def _merged(chunks: tuple[tuple[int, ...], ...]) -> tuple[tuple[int, ...], ...]:
    """Small chunks joined, across the map first and then through time."""
    merged = list(chunks)
    for axis in (2, 1, 0):
        many = max(1, _CHUNK_VALUES // int(np.prod([max(sizes) for sizes in merged])))
        sizes = merged[axis]
        merged[axis] = tuple(sum(sizes[k : k + many]) for k in range(0, len(sizes), many))
    return tuple(merged)


def _boxes(chunks: tuple[tuple[int, ...], ...]) -> list[tuple[slice, slice, slice]]:
    times, rows, columns = (
        [slice(*ends) for ends in pairwise(np.cumsum([0, *sizes]).tolist())] for sizes in chunks
    )
    return list(product(times, rows, columns))
