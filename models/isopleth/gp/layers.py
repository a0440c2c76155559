"""The maps of a field: a fitted model applied to every cell, a chunk at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from isopleth.gp.base import GaussianProcess
from isopleth.gp.cells import Cells, Mask, marked
from isopleth.gp.chunks import in_order, slices
from isopleth.gp.expert import predict_mean
from isopleth.gp.kernels import Floats, Integers
from isopleth.gp.lowrank import LowRankGP
from isopleth.progress import Progress

Layers = dict[str, NDArray[Any]]

_COMPARED_SHARE = 0.05
_LONG_NAMES = {
    "observed": "observed {}",
    "prediction": "predicted {}",
    "std": "standard deviation of a new observation of {}",
    "residual": "observed minus predicted {}",
    "normalised_residual": "residual over its standard deviation",
    "cluster": "cluster, from 1; 0 is the complement",
    "held_out": "left out of the fit, to score it",
    "comparison": "top 5% of cells where this model (1) or one low-rank GP (-1) did better",
}
_IN_TARGET_UNITS = {"observed", "prediction", "std", "residual"}


def predict_cells(
    model: GaussianProcess,
    cells: Cells,
    mask: Mask,
    progress: Progress,
    step: str,
    keep: Callable[[Integers, Floats, Floats, Integers], None],
) -> None:
    """Call `keep` with the row numbers, mean, variance and cluster of each marked chunk."""

    def work(chunk: slice) -> None:
        rows = marked(mask, chunk)
        if len(rows):
            keep(rows, *model.moments(cells.matrix(rows)))

    list(in_order(work, slices(len(mask), model.chunk_rows), model.n_jobs, progress, step))


def predict_layers(model: GaussianProcess, cells: Cells, progress: Progress) -> Layers:
    """Predictions wherever the inputs are known, and residuals where the target is too."""
    dtype = np.result_type(cells.target.dtype, np.float32)
    names = "prediction", "std", "residual", "normalised_residual"
    layers: Layers = {name: np.full(len(cells.target), np.nan, dtype) for name in names}
    layers["cluster"] = np.full(len(cells.target), np.nan, np.float32)

    def keep(rows: Integers, mean: Floats, variance: Floats, cluster: Integers) -> None:
        std = np.sqrt(variance)
        residual = np.where(cells.observed[rows], cells.target[rows] - mean, np.nan)
        for layer, values in zip(
            layers.values(), (mean, std, residual, residual / std, cluster), strict=True
        ):
            layer[rows] = values

    predict_cells(model, cells, cells.usable, progress, "Predicting", keep)
    return {"observed": cells.target.astype(dtype), **layers}


def fill_gaps(model: GaussianProcess, cells: Cells, layers: Layers, progress: Progress) -> None:
    """Predict again, with another model, where the target is missing."""

    def keep(rows: Integers, mean: Floats, variance: Floats, cluster: Integers) -> None:
        layers["prediction"][rows], layers["std"][rows] = mean, np.sqrt(variance)

    predict_cells(model, cells, cells.usable & ~cells.observed, progress, "Filling gaps", keep)


def absolute_errors(model: LowRankGP, cells: Cells, progress: Progress) -> NDArray[np.float32]:
    """A model's error at each observed cell."""
    errors = np.full(len(cells.target), np.nan, np.float32)

    def work(chunk: slice) -> None:
        if len(rows := marked(cells.observed, chunk)):
            mean = predict_mean(model.expert_, cells.matrix(rows))
            errors[rows] = np.abs(cells.target[rows] - mean)

    list(in_order(work, slices(len(errors)), model.n_jobs, progress, "Comparing"))
    return errors


def comparison(residual: NDArray[Any], other_errors: NDArray[Any]) -> NDArray[np.int8]:
    """1 at the 5% of cells where the residual most undercuts the other errors, -1 the reverse."""
    gain = other_errors - np.abs(residual).astype(np.float32, copy=False)
    shares = [_COMPARED_SHARE, 1 - _COMPARED_SHARE]
    low, high = np.quantile(gain[np.isfinite(gain)], shares, overwrite_input=True)
    return (gain > max(high, 0)).astype(np.int8) - (gain < min(low, 0))


def describe(layer: str, target: xr.DataArray) -> dict[str, str]:
    """A layer's attributes."""
    attrs = {"long_name": _LONG_NAMES[layer].format(target.name)}
    if layer in _IN_TARGET_UNITS and "units" in target.attrs:
        attrs["units"] = target.attrs["units"]
    return attrs


def labelled(layers: Layers, target: xr.DataArray) -> xr.Dataset:
    """The layers, shaped and placed like the target."""
    field = xr.Dataset(coords=target.coords)
    for name, values in layers.items():
        field[name] = target.dims, values.reshape(target.shape), describe(name, target)
        if mapping := target.encoding.get("grid_mapping", target.attrs.get("grid_mapping")):
            field[name].encoding["grid_mapping"] = mapping
    return field
