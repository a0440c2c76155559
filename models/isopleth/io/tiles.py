"""Cut arrays into tiles that a task can read alone, whether they are chunked or in memory."""

import sys
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from math import prod
from typing import Any

import dask
import numpy as np
import xarray as xr

from isopleth import tasks
from isopleth.errors import InputError
from isopleth.progress import Progress

Sizes = dict[Hashable, tuple[int, ...]]
"""The lengths of the tiles along each dimension, as Dask states chunks."""
Window = tuple[slice, ...]

TILE_CELLS = 2**18
_LEAST_TILES, _LEAST_CELLS = 8, 16_384


def tile_sizes(data: xr.Dataset, dims: Sequence[Hashable], most: int = TILE_CELLS) -> Sizes:
    """Tiles of up to `most` cells. They join chunks and never split one, so each is read once."""
    shape = [data.sizes[dim] for dim in dims]
    stored = [
        [each.chunksizes[dim] for dim in dims]
        for each in data.variables.values()
        if each.chunks and set(each.dims) == set(dims)
    ]
    chunks = max(stored, key=_largest) if stored else [(1,) * length for length in shape]
    room = min(max(prod(shape) // _LEAST_TILES, _LEAST_CELLS), most) // max(_largest(chunks), 1)
    joined = []
    for lengths in reversed(chunks):
        count = max(min(room, len(lengths)), 1)
        joined.append(tuple(sum(lengths[i : i + count]) for i in range(0, len(lengths), count)))
        room //= count
    return {dim: lengths or (0,) for dim, lengths in zip(dims, reversed(joined), strict=True)}


def _largest(chunks: Sequence[Sequence[int]]) -> int:
    return prod(max(lengths, default=0) for lengths in chunks)


def cut(data: xr.Dataset, sizes: Sizes) -> list[tuple[Window, xr.Dataset]]:
    """Each tile's place and its data, still unread and with only its own part of Dask's graph."""
    prunes = is_lazy(data) and not _holder(data)  # pruning would lose what was persisted
    tiles: list[tuple[Window, xr.Dataset]] = [((), data)]
    for dim, lengths in sizes.items():  # an axis at a time, as pruning costs the graph's size
        spans = [slice(*ends) for ends in pairwise([0, *accumulate(lengths)])]
        tiles = [((*at, span), tile.isel({dim: span})) for at, tile in tiles for span in spans]
        if prunes:
            tiles = [(at, dask.optimize(tile)[0]) for at, tile in tiles]
    return tiles


def _holder(data: xr.Dataset) -> Any:
    """For data that was persisted on a cluster, the client that can fetch it."""
    distributed = sys.modules.get("distributed")
    return distributed.get_client() if distributed and distributed.futures_of(data) else None


def is_lazy(data: xr.Dataset) -> bool:
    """Whether any variable is a Dask array."""
    return bool(dask.is_dask_collection(data))


def read(tile: xr.Dataset) -> xr.Dataset:
    """A tile's values. Variables that share their work, as a field's layers do, share it here."""
    try:
        client = _holder(tile)
        return tile.compute(scheduler=client) if client else tasks.load(tile)
    except (OSError, RuntimeError) as error:  # the second is NetCDF's
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"Part of {tile.attrs.get('source', 'the input')} could not be read ({cause}). Check "
            "that it is whole and still in its place, for a cluster's workers too."
        ) from error


def each_tile(
    data: xr.Dataset, sizes: Sizes, progress: Progress, step: str
) -> Iterator[tuple[Window, xr.Dataset]]:
    """Each tile's place and its values, in order. Tasks compute a few ahead."""
    windows, tiles = zip(*cut(data, sizes), strict=True)
    values = tasks.in_order(read, tiles, progress, step, local=not is_lazy(data))
    return zip(windows, values, strict=True)


def gathered(
    data: xr.Dataset, dims: Sequence[Hashable], progress: Progress, step: str
) -> xr.Dataset:
    """The data in memory, read by tasks."""
    lazy = lazy_variables(data, dims)
    if lazy:
        arrays = {name: np.empty(each.shape, each.dtype) for name, each in lazy.items()}
        source = xr.Dataset(lazy, attrs=data.attrs)
        for window, tile in each_tile(source, tile_sizes(source, dims), progress, step):
            fill(arrays, window, tile.variables)
        data = with_values(data, arrays)
    return data.compute()


def lazy_variables(data: xr.Dataset, dims: Sequence[Hashable]) -> dict[Hashable, xr.Variable]:
    """The Dask variables and coordinates that have just these dimensions."""
    return {k: v for k, v in data.variables.items() if v.chunks and v.dims == tuple(dims)}


def with_values(data: xr.Dataset, arrays: Mapping[Hashable, Any]) -> xr.Dataset:
    """A copy in which these variables or coordinates hold other arrays."""
    data = data.copy()
    for name, values in arrays.items():
        data.variables[name].data = values
    return data


def fill(arrays: Mapping[Any, Any], window: Window, tile: Mapping[Any, Any]) -> None:
    """Put a tile's values in their place in the arrays of the same names."""
    for name, array in arrays.items():
        array[window] = np.asarray(tile[name], array.dtype)
