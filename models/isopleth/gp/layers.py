"""The maps of a field: a fitted model applied to every cell, a tile at a time."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial
from operator import getitem
from typing import Any
from uuid import uuid4

import dask.array as da
import numpy as np
import xarray as xr
from numpy.typing import NDArray

from isopleth.errors import InputError
from isopleth.gp.base import GaussianProcess
from isopleth.gp.cells import Cells, Mask
from isopleth.gp.chunks import CHUNKS_PER_TASK, slices
from isopleth.gp.gaps import Reach
from isopleth.gp.kernels import Floats, Integers
from isopleth.gp.scene import Scene, Tile
from isopleth.gp.scoring import Comparison
from isopleth.gp.survey import Survey
from isopleth.io.tiles import fill, lazy_variables, with_values
from isopleth.progress import Progress
from isopleth.tasks import in_order
from isopleth.threads import single_threaded

Layers = dict[str, NDArray[Any]]

_LONG_NAMES = {
    "observed": "observed {}",
    "prediction": "predicted {}",
    "std": "standard deviation of a new observation of {}",
    "residual": "observed minus predicted {}",
    "normalised_residual": "residual over its standard deviation",
    "cluster": "cluster, from 1; 0 is the complement",
    "held_out": "left out of the fit, to score it",
    "comparison": "top 5% of cells where this model (1) or one low-rank GP (-1) did better",
    "gap": "filled gap (1), or one whose inputs are unlike any that were fitted (2)",
}
_IN_TARGET_UNITS = {"observed", "prediction", "std", "residual"}


@dataclass(frozen=True, eq=False)
class Mapper:
    """All that a task needs to make the layers of a tile."""

    model: GaussianProcess
    filler: GaussianProcess
    """The model for the target's gaps, which may be the same."""
    held_blocks: Mask
    comparison: Comparison | None
    reach: Reach | None
    dtype: np.dtype[Any]

    def blank(self, shape: int | tuple[int, ...]) -> Layers:
        """The layers of cells without inputs."""
        names = "prediction", "std", "residual", "normalised_residual"
        layers: Layers = {name: np.full(shape, np.nan, self.dtype) for name in names}
        layers["cluster"] = np.full(shape, np.nan, np.float32)
        if self.comparison:
            layers["comparison"] = np.zeros(shape, np.int8)
        layers["held_out"] = np.zeros(shape, bool)
        if self.reach:
            layers["gap"] = np.zeros(shape, np.int8)
        return layers

    def __call__(self, tile: Tile, fingerprint: Floats | None = None) -> Layers:
        """Predictions wherever the inputs are known, and residuals where the target is too."""
        cells = tile.cells()
        if fingerprint is not None and not np.allclose(cells.fingerprint(), fingerprint, 1e-5, 0):
            raise InputError(
                "The input has changed since this field was fitted, and its layers are predicted "
                "from the input. Open the field's saved file, or fit it again."
            )
        layers = self.blank(len(cells.target))
        layers["held_out"] = self.held_blocks[tile.blocks()] & cells.observed
        with single_threaded():
            for rows in _chunks(cells.observed, self.model):
                self._predict(cells, rows, layers)
            for rows in _chunks(cells.usable & ~cells.observed, self.model):
                self._fill(cells, rows, layers)
        return {name: each.reshape(cells.template.shape) for name, each in layers.items()}

    def _predict(self, cells: Cells, rows: Integers, layers: Layers) -> None:
        X, y = cells.load(rows)
        mean, variance, layers["cluster"][rows] = self.model.moments(X)
        std, residual = np.sqrt(variance), y - mean
        layers["prediction"][rows], layers["std"][rows] = mean, std
        layers["residual"][rows], layers["normalised_residual"][rows] = residual, residual / std
        if self.comparison:
            layers["comparison"][rows] = self.comparison.marks(X, y, mean)

    def _fill(self, cells: Cells, rows: Integers, layers: Layers) -> None:
        X = cells.matrix(rows)
        mean, variance, clusters = self.filler.moments(X)
        layers["prediction"][rows], layers["std"][rows] = mean, np.sqrt(variance)
        layers["cluster"][rows] = clusters if self.filler is self.model else self.model.clusters(X)
        if self.reach:
            layers["gap"][rows] = self.reach(X)


def _chunks(mask: Mask, model: GaussianProcess) -> list[Integers]:
    rows = np.flatnonzero(mask)
    return [rows[each] for each in slices(len(rows), model.chunk_rows)]


def predicted(mapper: Mapper, scene: Scene, progress: Progress) -> Layers:
    """The layers in memory."""
    layers = mapper.blank(scene.template.shape)
    tiles = scene.tiles(CHUNKS_PER_TASK * mapper.model.chunk_rows)
    parts = in_order(mapper, tiles, progress, "Predicting")
    for tile, part in zip(tiles, parts, strict=True):
        fill(layers, tile.window, part)
    return {"observed": scene.template.to_numpy().astype(mapper.dtype), **layers}


def deferred(mapper: Mapper, survey: Survey) -> dict[str, Any]:
    """The layers as Dask arrays. One task for each tile serves them all."""
    scene, name = survey.scene, f"predict-{uuid4().hex}"
    sizes = scene.sizes()
    work = np.empty([len(each) for each in sizes.values()], dtype=object)
    work.flat[:] = [
        {"tile": tile, "fingerprint": count.fingerprint}
        for tile, count in zip(survey.tiles, survey.counts, strict=True)
    ]
    # Dask sees the inputs, so it reads each once and keeps those that were persisted.
    inputs = {k: v.chunk(sizes).data for k, v in lazy_variables(scene.needed, list(sizes)).items()}
    tiles = da.map_blocks(
        partial(_one_tile, mapper, list(inputs)),
        da.from_array(work, chunks=1, name=False),
        *inputs.values(),
        name=name,
        chunks=tuple(sizes.values()),
        meta=work[:0],
    )
    empty = mapper.blank((0,) * work.ndim)
    layers = {k: tiles.map_blocks(getitem, k, meta=meta) for k, meta in empty.items()}
    return {"observed": scene.template.variable.astype(mapper.dtype).chunk(sizes).data, **layers}


def _one_tile(
    mapper: Mapper, names: list[Hashable], work: NDArray[np.object_], *values: NDArray[Any]
) -> Layers:
    tile = work.item()["tile"]
    data = with_values(tile.data, dict(zip(names, values, strict=True)))
    return mapper(replace(tile, data=data), work.item()["fingerprint"])


def describe(layer: str, target: xr.DataArray) -> dict[str, str]:
    """A layer's attributes."""
    attrs = {"long_name": _LONG_NAMES[layer].format(target.name)}
    if layer in _IN_TARGET_UNITS and "units" in target.attrs:
        attrs["units"] = target.attrs["units"]
    return attrs


def labelled(layers: dict[str, Any], target: xr.DataArray) -> xr.Dataset:
    """The layers, shaped and placed like the target."""
    field = xr.Dataset(coords=target.coords)
    for name, values in layers.items():
        field[name] = target.dims, values, describe(name, target)
        if mapping := target.encoding.get("grid_mapping", target.attrs.get("grid_mapping")):
            field[name].encoding["grid_mapping"] = mapping
    return field
