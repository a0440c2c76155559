"""The tables that go with a field: scores, clusters, links and calibration.

A result keeps the first three as JSON in its attributes, so they survive being saved.
"""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse
from scipy.special import ndtri

from isopleth import scores
from isopleth.errors import InputError
from isopleth.gp.base import GaussianProcess
from isopleth.gp.cells import POSITION
from isopleth.gp.gate import COMPLEMENT
from isopleth.gp.kernels import Floats, Integers
from isopleth.gp.scene import Scene
from isopleth.gp.search import least_variance
from isopleth.gp.spi import SPIGP
from isopleth.gp.survey import Sample
from isopleth.io.tiles import each_tile, tile_sizes
from isopleth.progress import silent

Record = dict[str, Any]

_SCORE_COLUMNS = ["model", "rows", "nmse", "rmse", "negative_log_density", "coverage"]
_LINK_COLUMNS = ["lat_a", "lon_a", "lat_b", "lon_b", "partial_correlation"]
_MOST_LINKS = 5000
_LEVELS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


def field_scores(field: xr.Dataset) -> pd.DataFrame:
    """Scores on the held-out blocks: the model's, then its baselines'. Empty if none were held."""
    table = pd.DataFrame(json.loads(field.attrs["scores"]), columns=_SCORE_COLUMNS)
    return table.set_index("model").astype(dict.fromkeys(_SCORE_COLUMNS[2:], float))


def cluster_table(field: xr.Dataset) -> pd.DataFrame:
    """Each cluster's size, mean inputs, length scales, noise and held-out error."""
    table = pd.DataFrame(json.loads(field.attrs["clusters"])).set_index("cluster")
    return table.astype({"rmse": float, "coverage": float})


def dependency_graph(field: xr.Dataset) -> pd.DataFrame:
    """The strongest links in an SPI-GP's sparse inverse kernel, between training cells."""
    if "links" not in field.attrs:
        raise InputError("Only SPI-GP has a dependency graph. Fit the field with model='spi'.")
    return pd.DataFrame(json.loads(field.attrs["links"]), columns=_LINK_COLUMNS)


def calibration(field: xr.Dataset, cluster: int | None = None) -> pd.DataFrame:
    """The `observed` share of held-out cells inside each interval, beside the `expected` one."""
    layers = field[["held_out", "cluster", "normalised_residual"]].reset_coords(drop=True)
    limits, inside, count = ndtri(0.5 + np.array(_LEVELS) / 2), np.zeros(len(_LEVELS)), 0
    for _, tile in each_tile(layers, tile_sizes(layers, field["held_out"].dims), silent, ""):
        chosen = tile["held_out"].to_numpy().astype(bool)
        if cluster is not None:
            chosen &= tile["cluster"].to_numpy() == cluster
        z = np.abs(tile["normalised_residual"].to_numpy()[chosen])
        inside += [np.count_nonzero(z < limit) for limit in limits]
        count += len(z)
    return pd.DataFrame({"expected": _LEVELS, "observed": inside / (count or np.nan)})


def as_json(records: list[Record]) -> str:
    """Strict JSON, with null for a figure that does not exist."""
    return json.dumps([{k: v if v == v else None for k, v in row.items()} for row in records])


def score(name: str, observed: Floats, mean: Floats, std: Floats) -> Record:
    """One row of the scores."""
    figures = (
        scores.nmse(observed, mean),
        float(np.sqrt(np.mean((observed - mean) ** 2))),
        scores.negative_log_density(observed, mean, std),
        scores.coverage(observed, mean, std),
    )
    return dict(zip(_SCORE_COLUMNS, (name, len(observed), *figures), strict=True))


def linear_prediction(X: Floats, y: Floats, queries: Floats) -> tuple[Floats, Floats]:
    """The mean and standard deviation of a least-squares fit with constant noise."""
    centre, widths = X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0)
    design = (X - centre) / widths
    slopes, _, rank, _ = np.linalg.lstsq(design, y - y.mean())
    variance = np.sum((y - y.mean() - design @ slopes) ** 2) / max(len(y) - int(rank) - 1, 1)
    mean = y.mean() + (queries - centre) / widths @ slopes
    return mean, np.full(len(queries), np.sqrt(max(variance, least_variance(y))))


def cluster_records(
    model: GaussianProcess, scene: Scene, usable: Sample, held: Sample, mean: Floats, std: Floats
) -> list[Record]:
    """The rows of the cluster table. `mean` and `std` are the predictions for `held`."""
    clusters = model.clusters(usable.X)
    held_clusters = model.clusters(held.X) if held.total else np.empty(0)
    records = []
    for label, prior in model.priors().items():
        own, scored = clusters == label, held_clusters == label
        size, count = int(own.sum()), int(scored.sum())
        errors = (held.y - mean)[scored]
        lengths = dict(zip(scene.inputs, prior.lengths.tolist(), strict=False))
        records.append(
            {
                "cluster": label,
                "complement": label == COMPLEMENT,
                "size": usable.in_all(size),
                **_means(scene, (usable.X[own].sum(axis=0) / (size or np.nan)).tolist()),
                **{_length_column(name): length for name, length in lengths.items()},
                "noise": float(np.sqrt(prior.noise)),
                "held_out": held.in_all(count),
                "rmse": float(np.sqrt(np.sum(errors**2) / (count or np.nan))),
                "coverage": int(np.sum(abs(errors) <= scores.Z95 * std[scored]))
                / (count or np.nan),
            }
        )
    return records


def link_records(model: SPIGP, scene: Scene, cells: Integers) -> list[Record]:
    """The rows of the dependency graph. `cells` are the numbers of the model's training cells."""
    links = sparse.triu(model.dependency_graph(), format="coo")
    strongest = np.argsort(-np.abs(links.data), kind="stable")[:_MOST_LINKS]
    a, b = (scene.positions(cells[end[strongest]]) for end in links.coords)
    table = np.column_stack([*a, *b, links.data[strongest]])
    return [dict(zip(_LINK_COLUMNS, row, strict=True)) for row in table.round(6).tolist()]


def _means(scene: Scene, means: list[float]) -> Mapping[str, float]:
    named = dict(zip(scene.inputs, means, strict=False))
    if scene.has_position:
        del named[POSITION]
        x, y, z = means[-3:]
        named["lat"], named["lon"] = np.degrees(np.arctan2([z, y], [np.hypot(x, y), x])).tolist()
    return {f"mean_{name}": value for name, value in named.items()}


def _length_column(name: str) -> str:
    return "length_position_km" if name == POSITION else f"length_{name}"
