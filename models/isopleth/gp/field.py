"""The job that maps a field: what a model predicts, where it errs, how sure it is, its regimes."""

import json
from collections.abc import Sequence
from copy import copy
from dataclasses import asdict
from typing import Any

import xarray as xr

from isopleth.datasets import CATALOGUE
from isopleth.errors import InputError, unknown
from isopleth.gp import layers as maps
from isopleth.gp import summary
from isopleth.gp.base import GaussianProcess
from isopleth.gp.block import DEFAULT_THRESHOLD, BlockGP
from isopleth.gp.cache import StepCache
from isopleth.gp.cells import POSITION, Cells, choose_inputs, select_time
from isopleth.gp.holdout import held_out_blocks
from isopleth.gp.scoring import Scoring
from isopleth.gp.settings import ModelSettings
from isopleth.gp.spi import DEFAULT_LAM, SPIGP
from isopleth.gp.stations import map_layers
from isopleth.io.sources import read_any
from isopleth.progress import Progress, part, silent

LEAST_OBSERVED = 5
_PROVENANCE = "source", "source_sha256", "credit"


def fit_field(
    data: Any,
    target: str | None = None,
    inputs: Sequence[str] | str | None = None,
    *,
    time: object = None,
    model: str = "block",
    kernel: str | None = None,
    n_clusters: int | str | None = None,
    rank: int | None = None,
    complement_threshold: float = DEFAULT_THRESHOLD,
    lam: float = DEFAULT_LAM,
    hold_out: float = 0.2,
    compare: bool = False,
    seed: int = 0,
    cache: StepCache | None = None,
    progress: Progress = silent,
) -> xr.Dataset:
    """Predict `target` from `inputs` over a scene, one time of a grid, or a table of stations.

    data
        Anything that the readers take.
    inputs
        Variables' names, and "position". A table always uses position. A grid's default is its
        other variables or, without any, position.
    time
        One time of a grid (by default the last), or a period of a table (by default all of it).
    model, kernel, n_clusters, rank, complement_threshold, lam
        "block", "lowrank", "exact" or "spi", and its parameters. The default kernel is
        "gaussian", or "matern32" if position is an input: fields are rough in space.
    hold_out
        The share of the observations, in spatial blocks, left out of the fit to score it.
    compare
        Add `comparison`, the top 5% of cells where the model or one low-rank GP did better.
        The low-rank model has nothing to be compared with.
    cache
        Pass the same one to several calls, and each redoes only the steps that differ.

    The result is shaped like the input, and holds observed, prediction, std, residual,
    normalised_residual, cluster and held_out. `isopleth.gp.summary` reads its tables, and
    `isopleth.gp.stations.station_map` the grid made from a station table.
    """
    progress(0.0, "Reading")
    source = read_any(data)
    target, inputs = _with_defaults(source, target, inputs)
    cells = _cells(source, target, inputs, time)
    kernel = kernel or ("matern32" if cells.has_position else "gaussian")
    settings = ModelSettings(model, kernel, n_clusters, rank, complement_threshold, lam, seed)
    held_out = held_out_blocks(cells, hold_out, seed)
    training = cells.observed & ~held_out
    fills = cells.is_table or (cells.has_position and (cells.usable != cells.observed).any())
    estimator = settings.estimator(cells.groups)
    estimator.check_size(int((cells.observed if fills else training).sum()))

    estimator.fit_chunks(cells.training(training, seed), part(progress, 0.02, 0.45), cache)
    layers = maps.predict_layers(estimator, cells, part(progress, 0.45, 0.65))
    scoring = Scoring(settings, cells, held_out, cache)
    scores = scoring.scores(layers, part(progress, 0.65, 0.75))
    if compare and model != "lowrank":
        errors = scoring.baseline_errors(part(progress, 0.75, 0.85))
        layers["comparison"] = maps.comparison(layers["residual"], errors)
    clusters = summary.cluster_records(estimator, cells, layers, held_out)
    grid = (
        _interpolate(estimator, settings, cells, layers, part(progress, 0.85, 1)) if fills else {}
    )

    field = maps.labelled({**layers, "held_out": held_out}, cells.template).assign(grid)
    used: dict[str, object] = {
        "target": target,
        "inputs": cells.inputs,
        "time": _time_used(cells, time),
    }
    used |= asdict(settings) | {"hold_out": hold_out, "compare": compare}
    field.attrs = {
        **{key: source.attrs[key] for key in _PROVENANCE if key in source.attrs},
        "job": "field",
        "settings": json.dumps(used, default=lambda number: number.item()),
        "scores": summary.as_json(scores),
        "clusters": summary.as_json(clusters),
    }
    if isinstance(estimator, SPIGP):
        field.attrs["links"] = summary.as_json(summary.link_records(estimator, cells, training))
    progress(1.0, "Done")
    return field


def _with_defaults(
    data: xr.Dataset, target: str | None, inputs: Sequence[str] | str | None
) -> tuple[str, Sequence[str] | str | None]:
    """A catalogue data set has a usual target and inputs. So has data with one variable."""
    entry = CATALOGUE.get(data.attrs.get("source", ""))
    if entry and target in (None, entry.target) and {entry.target, *entry.inputs} <= set(data):
        return entry.target, entry.inputs if inputs is None else inputs
    if target is None and len(data) > 1:
        raise InputError(f"Name the target. Choose from: {', '.join(map(str, data))}.")
    return str(next(iter(data))) if target is None else target, inputs


def _cells(
    data: xr.Dataset, target: str, inputs: Sequence[str] | str | None, time: object
) -> Cells:
    if target not in data.data_vars:
        raise unknown("variable", target, data.data_vars)
    data = select_time(data, target, time)
    cells = Cells(data, target, choose_inputs(data, target, inputs))
    if (count := cells.observed.sum()) < LEAST_OBSERVED:
        raise InputError(
            f"Only {count} values of {target!r} have all the inputs ({', '.join(cells.inputs)}), "
            f"and a fit needs {LEAST_OBSERVED}. Choose another time, or inputs with fewer gaps."
        )
    return cells


def _time_used(cells: Cells, time: object) -> str | None:
    if not cells.is_table and "time" in cells.data.coords and not cells.data["time"].dims:
        time = cells.data["time"].expand_dims("one").to_index()[0]
    return None if time is None else getattr(time, "isoformat", time.__str__)()


def _interpolate(
    scored: GaussianProcess,
    settings: ModelSettings,
    cells: Cells,
    layers: maps.Layers,
    progress: Progress,
) -> dict[str, xr.DataArray]:
    """Fill the gaps, and grid a table, from all the observations.

    A model of position knows little inside the held-out blocks, so it is fitted again with them.
    """
    model, everything = copy(scored), cells.training(cells.observed, settings.seed)
    if isinstance(model, BlockGP):
        model.refit_experts(everything, part(progress, 0.0, 0.4))
    else:
        model.fit_chunks(everything, part(progress, 0.0, 0.4))
    maps.fill_gaps(model, cells, layers, part(progress, 0.4, 0.5))
    if not cells.is_table:
        return {}
    if cells.inputs != [POSITION]:  # the other inputs are unknown between the stations
        cells = Cells(cells.data, str(cells.template.name), [POSITION])
        model = settings.estimator(cells.groups)
        model.fit_chunks(cells.training(cells.observed, settings.seed), part(progress, 0.5, 0.8))
    grid = map_layers(model, cells, part(progress, 0.8, 1.0))
    return {str(name): layer for name, layer in grid.items()}
