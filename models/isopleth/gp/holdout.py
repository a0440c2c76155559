"""Spatial blocks to score on. Neighbours are alike, so a random split would flatter a model."""

import numpy as np
from numpy.typing import NDArray

from isopleth.errors import InputError
from isopleth.geo import central_longitude, wrap_longitude
from isopleth.gp.cells import Cells, Mask
from isopleth.gp.chunks import slices

_BLOCKS_PER_SIDE = 12
_MOST_HELD_OUT = 0.5


def held_out_blocks(cells: Cells, share: float, seed: int) -> Mask:
    """The observed rows of random blocks that hold about `share` of them, and never over half."""
    if not 0 <= share <= _MOST_HELD_OUT:
        raise InputError(f"hold_out must be from 0 to {_MOST_HELD_OUT}, not {share!r}.")
    blocks, sizes = _blocks(cells), np.zeros(_BLOCKS_PER_SIDE**2)
    for chunk in slices(len(blocks)):
        sizes += np.bincount(blocks[chunk][cells.observed[chunk]], minlength=len(sizes))
    shares, chosen, held = sizes / sizes.sum(), np.zeros(len(sizes), dtype=bool), 0.0
    for block in np.random.default_rng(seed).permutation(len(sizes)):
        if held < share and held + shares[block] <= _MOST_HELD_OUT:
            chosen[block], held = True, held + shares[block]
    return chosen[blocks] & cells.observed


def _blocks(cells: Cells) -> NDArray[np.uint8]:
    if cells.is_table:
        lat, lon = (each[cells.observed] for each in cells.positions)
        blocks = np.zeros(len(cells.observed), dtype=np.uint8)
        east = _bands(wrap_longitude(lon, central_longitude(lon)))
        blocks[cells.observed] = _bands(lat) * _BLOCKS_PER_SIDE + east
        return blocks
    rows, columns = (_bands(np.arange(size)) for size in cells.template.shape)
    return np.add.outer(rows * _BLOCKS_PER_SIDE, columns).ravel()


def _bands(values: NDArray) -> NDArray[np.uint8]:
    edges = np.linspace(values.min(), values.max(), _BLOCKS_PER_SIDE + 1)[1:-1]
    return np.digitize(values, edges).astype(np.uint8)
