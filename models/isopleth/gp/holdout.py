"""Spatial blocks to score on. Neighbours are alike, so a random split would flatter a model."""

import numpy as np
from numpy.typing import NDArray

from isopleth.errors import InputError
from isopleth.geo import central_longitude, wrap_longitude
from isopleth.gp.cells import Cells, Mask
from isopleth.gp.kernels import Integers

Blocks = NDArray[np.uint8]

_BLOCKS_PER_SIDE = 12
_MOST_HELD_OUT = 0.5
N_BLOCKS = _BLOCKS_PER_SIDE**2


def check_share(share: float) -> None:
    """Refuse a share that cannot be held out."""
    if not 0 <= share <= _MOST_HELD_OUT:
        raise InputError(f"hold_out must be from 0 to {_MOST_HELD_OUT}, not {share!r}.")


def held_out_blocks(sizes: Integers, share: float, seed: int) -> Mask:
    """Random blocks that hold about `share` of the observations, and never over half."""
    shares, chosen, held = sizes / sizes.sum(), np.zeros(N_BLOCKS, dtype=bool), 0.0
    for block in np.random.default_rng(seed).permutation(N_BLOCKS):
        if held < share and held + shares[block] <= _MOST_HELD_OUT:
            chosen[block], held = True, held + shares[block]
    return chosen


def grid_blocks(shape: tuple[int, ...]) -> tuple[Blocks, ...]:
    """A number for each row and each column, whose sum is a cell's block."""
    rows, columns = (_bands(np.arange(size)) for size in shape)
    return rows * np.uint8(_BLOCKS_PER_SIDE), columns


def table_blocks(cells: Cells) -> tuple[Blocks, ...]:
    """The block of each observed row."""
    blocks = np.zeros(len(cells.observed), dtype=np.uint8)
    if cells.observed.any():
        lat, lon = (each[cells.observed] for each in cells.positions)
        east = _bands(wrap_longitude(lon, central_longitude(lon)))
        blocks[cells.observed] = _bands(lat) * _BLOCKS_PER_SIDE + east
    return (blocks,)


def _bands(values: NDArray) -> Blocks:
    edges = np.linspace(values.min(), values.max(), _BLOCKS_PER_SIDE + 1)[1:-1]
    return np.digitize(values, edges).astype(np.uint8)
