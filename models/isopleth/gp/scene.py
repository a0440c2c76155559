"""A map or a station table, cut into tiles that each task reads for itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
import xarray as xr

from isopleth.errors import InputError
from isopleth.gp.cells import POSITION, Cells
from isopleth.gp.holdout import Blocks, grid_blocks, table_blocks
from isopleth.gp.kernels import Floats, Integers
from isopleth.io import tiles
from isopleth.io.grids import cell_positions
from isopleth.progress import Progress

MOST_CELLS = 4_000_000_000
MOST_CELLS_IN_MEMORY = 200_000_000


@dataclass(frozen=True, eq=False)
class Tile:
    """A part of a scene, unread, that knows its place in the whole."""

    data: xr.Dataset
    target: str
    inputs: Sequence[str]
    window: tiles.Window
    scene_shape: tuple[int, ...]
    block_terms: tuple[Blocks, ...]

    def cells(self) -> Cells:
        """Read it."""
        return Cells(tiles.read(self.data), self.target, self.inputs)

    def blocks(self) -> Blocks:
        """Each cell's hold-out block."""
        return reduce(np.add.outer, self.block_terms).ravel()

    def numbers(self) -> Integers:
        """Each cell's number in the whole scene, row by row."""
        along = np.ix_(*(np.arange(each.start, each.stop) for each in self.window))
        return np.ravel_multi_index(along, self.scene_shape).ravel()


class Scene:
    """A target and its inputs. Unless `lazy` says so, it is lazy if they come in several chunks."""

    def __init__(
        self, data: xr.Dataset, target: str, inputs: Sequence[str], lazy: bool | None = None
    ) -> None:
        self.target, self.inputs = target, list(inputs)
        self.is_table, self.has_position = "obs" in data.dims, POSITION in inputs
        named = [name for name in inputs if name != POSITION]
        self.groups = [*range(len(named)), *[len(named)] * 3 * self.has_position]
        data = _flat_enough(data, target)
        _check_variables(data, target, named)
        self.data = data[[target, *(name for name in named if name in data.data_vars)]]
        if lazy is None:
            lazy = any(getattr(v.data, "npartitions", 1) > 1 for v in self.data.values())
        self.lazy = lazy and not self.is_table
        _check_size(self.template, self.lazy)

    @property
    def template(self) -> xr.DataArray:
        """The target, which gives the result its shape and coordinates."""
        return self.data[self.target]

    def prepare(self, progress: Progress) -> None:
        """Read a scene that is not lazy, once for all the passes over it."""
        if not self.lazy:
            self.data = tiles.gathered(self.data, self.template.dims, progress, "Reading")

    def sizes(self, most: int = tiles.TILE_CELLS) -> tiles.Sizes:
        """The lengths of its tiles."""
        return tiles.tile_sizes(self.needed, self.template.dims, min(most, tiles.TILE_CELLS))

    def tiles(self, most: int = tiles.TILE_CELLS) -> list[Tile]:
        """Tiles of up to `most` cells or, if those are larger, of one chunk."""
        made = []
        for window, data in tiles.cut(self.needed, self.sizes(most)):
            blocks = tuple(terms[at] for terms, at in zip(self._block_terms, window, strict=True))
            made.append(Tile(data, self.target, self.inputs, window, self.template.shape, blocks))
        return made

    def whole_table(self) -> Cells:
        """All the rows of a table, which is always in memory."""
        return Cells(self.data, self.target, self.inputs)

    def positions(self, cells: Integers) -> tuple[Floats, Floats]:
        """The latitude and longitude of the cells with these numbers."""
        indices = np.unravel_index(cells, self.template.shape)
        at = {d: xr.Variable("cell", i) for d, i in zip(self.template.dims, indices, strict=True)}
        lat, lon = cell_positions(self.template.coords.to_dataset().isel(at))
        return lat.to_numpy(), lon.to_numpy()

    @cached_property
    def _block_terms(self) -> tuple[Blocks, ...]:
        return (
            table_blocks(self.whole_table()) if self.is_table else grid_blocks(self.template.shape)
        )

    @cached_property
    def needed(self) -> xr.Dataset:
        """Only what tasks read, since it may travel to them."""
        placing = ("lat", "lon", "y", "x", "spatial_ref") if self.has_position else ()
        data = self.data.drop_vars(set(self.data.coords) - {*self.inputs, *placing})
        if self.has_position and not self.lazy and "lat" not in data.coords:
            lat, lon = cell_positions(data)  # projecting is slow, so it is not done for each pass
            data = data.assign_coords(lat=lat.variable, lon=lon.variable)
        return data


def _flat_enough(data: xr.Dataset, target: str) -> xr.Dataset:
    """The data on one list of stations, or on the two axes of a map."""
    if "obs" in data.dims:
        return data
    extra = data[target].dims[:-2]
    for dim in extra:
        if data.sizes[dim] > 1:
            raise InputError(f"{target!r} has {data.sizes[dim]} values of {dim!r}. Select one.")
    if data[target].ndim < 2:
        raise InputError(f"{target!r} is not a map. Choose a variable that has both axes.")
    return data.squeeze(extra)


def _check_variables(data: xr.Dataset, target: str, inputs: Sequence[str]) -> None:
    for name in (target, *inputs):
        if data[name].dtype.kind not in "fiubM":
            raise InputError(f"{name!r} does not hold numbers. Choose another variable.")
        if not set(data[name].dims) <= set(data[target].dims):
            raise InputError(f"{name!r} is not on the same cells as {target!r}.")


def _check_size(target: xr.DataArray, lazy: bool) -> None:
    if target.size > MOST_CELLS:
        raise InputError(
            f"{target.name!r} has {target.size:,} cells, and a field takes at most "
            f"{MOST_CELLS:,}. Cut out a region or coarsen the grid."
        )
    if target.size > MOST_CELLS_IN_MEMORY and not lazy:
        raise InputError(
            f"{target.name!r} has {target.size:,} cells, and a field in memory takes at most "
            f"{MOST_CELLS_IN_MEMORY:,}. Give it in chunks, as read_grid does, with lazy=True."
        )
