"""The two passes over a scene before its fit: count the cells, then draw samples of them.

Whether a cell is drawn depends on its number and the seed, so never on the chunks.
"""

from collections.abc import Mapping
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from pandas.util import hash_array

from isopleth.errors import InputError
from isopleth.gp.cells import Cells, Mask
from isopleth.gp.chunks import SAMPLE_ROWS, Training, sample_rows
from isopleth.gp.holdout import N_BLOCKS, held_out_blocks
from isopleth.gp.kernels import Floats, Integers
from isopleth.gp.scene import Scene, Tile
from isopleth.progress import Progress
from isopleth.tasks import in_order

Kind = Literal["usable", "observed", "training", "held_out"]
"""Cells with all the inputs; those with the target too; and the two parts of those."""

LEAST_OBSERVED = 5
MOST_DRAWN = 200_000


class Count(NamedTuple):
    """What one tile holds."""

    usable: int
    observed: Integers
    """In each block."""
    fingerprint: Floats


class Sample(NamedTuple):
    """Random cells of one kind, or all of them, in the scene's order."""

    kind: Kind
    total: int
    """How many cells of the kind the scene has."""
    cells: Integers
    X: Floats
    y: Floats

    def shuffled(self, size: int, seed: int) -> tuple[Floats, Floats]:
        """Up to `size` of the rows, in random order."""
        rows = sample_rows(len(self.y), size, seed)
        return self.X[rows], self.y[rows]

    def in_all(self, count: int) -> int:
        """The number of the scene's cells that `count` of these stand for."""
        return round(count * self.total / max(len(self.y), 1))


class Survey:
    """How many cells of each kind a scene has, and which blocks are held out."""

    def __init__(self, scene: Scene, hold_out: float, seed: int, progress: Progress) -> None:
        self.scene, self.seed, self.tiles = scene, seed, scene.tiles()
        self._local = not scene.lazy  # sending a tile would cost more than looking at it
        counts = in_order(_count, self.tiles, progress, "Counting cells", local=self._local)
        self.counts = list(counts)
        sizes = np.sum([each.observed for each in self.counts], axis=0)
        if sizes.sum() < LEAST_OBSERVED:
            raise InputError(
                f"Only {sizes.sum()} values of {scene.target!r} have all the inputs "
                f"({', '.join(scene.inputs)}), and a fit needs {LEAST_OBSERVED}. Choose another "
                "time, or inputs with fewer gaps."
            )
        self.held_blocks = held_out_blocks(sizes, hold_out, seed)
        self.totals: dict[Kind, int] = {
            "usable": sum(each.usable for each in self.counts),
            "observed": int(sizes.sum()),
            "training": int(sizes[~self.held_blocks].sum()),
            "held_out": int(sizes[self.held_blocks].sum()),
        }

    @property
    def gaps(self) -> int:
        """How many cells lack only the target."""
        return self.totals["usable"] - self.totals["observed"]

    def draw(self, sizes: Mapping[Kind, int], progress: Progress) -> dict[Kind, Sample]:
        """About so many cells of each kind, or all if there are no more."""
        rates = {kind: size / max(self.totals[kind], 1) for kind, size in sizes.items()}
        salt = int(np.random.default_rng(self.seed).integers(2**62))
        draw = partial(_draw, self.held_blocks, rates, salt)
        tiles = [t for t, count in zip(self.tiles, self.counts, strict=True) if count.usable]
        parts = list(in_order(draw, tiles, progress, "Drawing samples", local=self._local))
        samples = {}
        for kind in sizes:
            cells, X, y = map(np.concatenate, zip(*(each[kind] for each in parts), strict=True))
            order = np.argsort(cells, kind="stable")
            samples[kind] = Sample(kind, self.totals[kind], cells[order], X[order], y[order])
        return samples

    def training(self, sample: Sample) -> Training:
        """All the training cells, or all the observed ones, of which this is the sample."""
        if len(sample.y) == sample.total:
            return Training.from_arrays(sample.X, sample.y, self.seed)
        blocks = ~self.held_blocks | (sample.kind == "observed")
        chunks = [
            partial(_rows, tile, blocks)
            for tile, count in zip(self.tiles, self.counts, strict=True)
            if count.observed[blocks].any()
        ]
        return Training(*sample.shuffled(SAMPLE_ROWS, self.seed), chunks, sample.total)


def _count(tile: Tile) -> Count:
    cells = tile.cells()
    observed = np.bincount(tile.blocks()[cells.observed], minlength=N_BLOCKS)
    return Count(int(np.count_nonzero(cells.usable)), observed, cells.fingerprint())


def _draw(
    held_blocks: Mask, rates: Mapping[Kind, float], salt: int, tile: Tile
) -> dict[Kind, tuple[Integers, Floats, Floats]]:
    cells, numbers = tile.cells(), tile.numbers()
    masks, lots = _masks(cells, held_blocks[tile.blocks()]), hash_array(numbers + salt) * 2.0**-64
    drawn = {kind: np.flatnonzero(masks[kind] & (lots <= rate)) for kind, rate in rates.items()}
    return {kind: (numbers[rows], *cells.load(rows)) for kind, rows in drawn.items()}


def _masks(cells: Cells, held: Mask) -> dict[Kind, Mask]:
    return {
        "usable": cells.usable,
        "observed": cells.observed,
        "training": cells.observed & ~held,
        "held_out": cells.observed & held,
    }


def _rows(tile: Tile, blocks: Mask) -> tuple[Floats, Floats]:
    cells = tile.cells()
    return cells.load(np.flatnonzero(cells.observed & blocks[tile.blocks()]))
