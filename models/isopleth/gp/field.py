"""The job that maps a field: what a model predicts, where it errs, how sure it is, its regimes."""

import json
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import asdict
from itertools import pairwise
from typing import Any

import numpy as np
import xarray as xr

from isopleth.datasets import CATALOGUE
from isopleth.errors import InputError, as_spelled, unknown
from isopleth.gp import layers as maps
from isopleth.gp import summary
from isopleth.gp.base import GaussianProcess
from isopleth.gp.block import DEFAULT_THRESHOLD, BlockGP
from isopleth.gp.cache import StepCache
from isopleth.gp.cells import POSITION, choose_inputs, select_time
from isopleth.gp.gaps import reach_of
from isopleth.gp.holdout import check_share
from isopleth.gp.scene import Scene
from isopleth.gp.scoring import Scoring
from isopleth.gp.settings import ModelSettings
from isopleth.gp.spi import DEFAULT_LAM, SPIGP
from isopleth.gp.stations import map_layers
from isopleth.gp.survey import MOST_DRAWN, Kind, Sample, Survey
from isopleth.io.sources import read_any
from isopleth.progress import Progress, part, silent

_SMALL_MAP_CELLS = 4_000_000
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
    lazy: bool | None = None,
    cache: StepCache | None = None,
    on_model: Callable[[GaussianProcess], object] | None = None,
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
    lazy
        Whether the layers are Dask arrays, predicted as they are saved or computed. By default
        they are if the map comes in several chunks. False loads the input and the result.
    cache
        Pass the same one to several calls, and each redoes only the steps that differ.
    on_model
        Is called with the fitted estimator: the one that fills the gaps, if that is another.

    The result is shaped like the input, and holds observed, prediction, std, residual,
    normalised_residual, cluster and held_out. `isopleth.gp.summary` reads its tables, and
    `isopleth.gp.stations.station_map` the grid made from a station table.
    """
    progress(0.0, "Reading")
    source = read_any(data)
    target, inputs = _with_defaults(source, target, inputs)
    scene = _scene(source, target, inputs, time, lazy)
    kernel = kernel or ("matern32" if scene.has_position else "gaussian")
    settings = ModelSettings(model, kernel, n_clusters, rank, complement_threshold, lam, seed)
    check_share(hold_out)
    # Where the steps end: reading, the survey, the fit, the scores, the second fit, the layers.
    ends = (0, 0, 0.2, 0.75, 0.9, 1, 1) if scene.lazy else (0, 0.02, 0.05, 0.45, 0.6, 0.7, 1)
    reading, surveying, fitting, scoring, refitting, predicting = (
        part(progress, *each) for each in pairwise(ends)
    )
    scene.prepare(reading)
    survey = Survey(scene, hold_out, seed, part(surveying, 0, 0.5))
    fills = scene.is_table or (scene.has_position and survey.gaps > 0)
    compares = compare and model != "lowrank"
    estimator = settings.estimator(scene.groups)
    estimator.check_size(survey.totals["observed" if fills else "training"])
    samples = _samples(survey, settings, fills or compares, part(surveying, 0.5, 1))

    estimator.fit_chunks(survey.training(samples["training"]), fitting, cache)
    judge = Scoring(settings, estimator, scene, samples, cache)
    tables = judge.tables(part(scoring, 0, 0.7))
    comparison = judge.comparison(part(scoring, 0.7, 1)) if compares else None
    if isinstance(estimator, SPIGP):
        tables["links"] = summary.link_records(estimator, scene, samples["training"].cells)
    filler, grid = estimator, {}
    if fills:
        filler = _refitted(estimator, survey, samples["observed"], part(refitting, 0, 0.6))
        grid = _gridded(filler, settings, scene, part(refitting, 0.6, 1)) if scene.is_table else {}

    if on_model:
        on_model(filler)

    reach, dtype = (
        reach_of(survey, samples["training"]),
        np.result_type(scene.template.dtype, np.float32),
    )
    mapper = maps.Mapper(estimator, filler, survey.held_blocks, comparison, reach, dtype)
    if scene.lazy:
        layers = maps.deferred(mapper, survey)
    else:
        layers = maps.predicted(mapper, scene, predicting)
    field = maps.labelled(layers, scene.template).assign(grid)
    used: dict[str, object] = {
        "target": target,
        "inputs": scene.inputs,
        "time": _time_used(scene, time),
    }
    used |= asdict(settings) | {"hold_out": hold_out, "compare": compare}
    field.attrs = {
        **{key: source.attrs[key] for key in _PROVENANCE if key in source.attrs},
        "job": "field",
        "settings": json.dumps(used, default=lambda number: number.item()),
        "cells": json.dumps({"observed": survey.totals["observed"], "filled": survey.gaps}),
        **{name: summary.as_json(records) for name, records in tables.items()},
    }
    progress(1.0, "Done")
    return field


def _with_defaults(
    data: xr.Dataset, target: str | None, inputs: Sequence[str] | str | None
) -> tuple[str, Sequence[str] | str | None]:
    """A catalogue data set has a usual target and inputs. So has data with one variable."""
    target = target and as_spelled(target, data.data_vars)
    entry = CATALOGUE.get(data.attrs.get("source", ""))
    if entry and target in (None, entry.target) and {entry.target, *entry.inputs} <= set(data):
        return entry.target, entry.inputs if inputs is None else inputs
    if target is None and len(data) > 1:
        raise InputError(f"Name the target. Choose from: {', '.join(map(str, data))}.")
    return str(next(iter(data))) if target is None else target, inputs


def _scene(
    data: xr.Dataset,
    target: str,
    inputs: Sequence[str] | str | None,
    time: object,
    lazy: bool | None,
) -> Scene:
    if target not in data.data_vars:
        raise unknown("variable", target, data.data_vars)
    chosen = select_time(data, target, time)
    if lazy is None:
        # The chunks of a long record may cut up a small map, which is no reason to defer it.
        small = data[target].size > chosen[target].size <= _SMALL_MAP_CELLS
        lazy = False if small else None
    return Scene(chosen, target, choose_inputs(chosen, target, inputs), lazy)


def _samples(
    survey: Survey, settings: ModelSettings, with_observed: bool, progress: Progress
) -> dict[Kind, Sample]:
    fitted = MOST_DRAWN if settings.adds_up else survey.totals["observed"]
    sizes: dict[Kind, int] = {"usable": MOST_DRAWN, "held_out": MOST_DRAWN, "training": fitted}
    if with_observed:
        sizes["observed"] = fitted
    return survey.draw(sizes, progress)


def _time_used(scene: Scene, time: object) -> str | None:
    coords = scene.template.coords
    if not scene.is_table and "time" in coords and not coords["time"].dims:
        time = coords["time"].expand_dims("one").to_index()[0]
    return None if time is None else getattr(time, "isoformat", time.__str__)()


def _refitted(
    scored: GaussianProcess, survey: Survey, observed: Sample, progress: Progress
) -> GaussianProcess:
    """A model of position knows little inside the held-out blocks, so it is fitted with them."""
    if not survey.totals["held_out"]:
        return scored
    model, everything = copy(scored), survey.training(observed)
    if isinstance(model, BlockGP):
        return model.refit_experts(everything, progress)
    return model.fit_chunks(everything, progress)


def _gridded(
    model: GaussianProcess, settings: ModelSettings, table: Scene, progress: Progress
) -> dict[str, xr.DataArray]:
    """A table's map, from position alone: the other inputs are unknown between the stations."""
    if table.inputs != [POSITION]:
        table = Scene(table.data, table.target, [POSITION])
        cells = table.whole_table()
        rows = cells.load(np.flatnonzero(cells.observed))
        model = settings.estimator(table.groups).fit(*rows, progress=part(progress, 0.0, 0.6))
    grid = map_layers(model, table, part(progress, 0.6, 1.0))
    return {str(name): layer for name, layer in grid.items()}
