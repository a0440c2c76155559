"""What is on screen: the engine's result, and the part of it that passes the filters."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from isopleth.errors import InputError
from isopleth.figures.links import filtered
from isopleth.network.anomalies import Anomalies
from isopleth.network.communities import UNLINKED, carry_labels
from isopleth.network.result import ClimateNetwork
from isopleth.progress import Progress
from isopleth_app.library import Source
from isopleth_app.look import Scale
from isopleth_app.views.field.layers import CLUSTER_COLOURS
from isopleth_app.views.network.matrices import Matrices, matrices_of
from isopleth_app.views.network.request import Studies
from isopleth_app.views.network.study import Study

RESAMPLES = 20
_USUAL = {"solver": "bcd", "rule": "and", "resamples": 0, "shuffles": 39}
"""The engine's defaults, which a script need not spell out."""
_HUES = CLUSTER_COLOURS[1:]
_COMMUNITIES = Scale("Community", _HUES, -0.5, len(_HUES) - 0.5)


@dataclass(frozen=True)
class Layer:
    """One network as a map shows it."""

    network: ClimateNetwork
    edges: pd.DataFrame
    """The links that pass the filters."""
    nodes: pd.DataFrame
    """Their measures count only those links. `colour` is what the scale colours; NaN is grey."""


@dataclass(frozen=True)
class Picture:
    """`call` gives `result`, unless this is a sketch that is drawn while that is worked out."""

    source: Source
    settings: dict[str, Any]
    call: dict[str, Any]
    result: Any
    study: Study
    is_sketch: bool
    layers: list[Layer]
    """One, or one for each of two periods."""
    scale: Scale
    matrices: Matrices | None
    passing: Any
    """The network or comparison on screen, with only the links that pass the filters."""


def picture_of(
    studies: Studies, source: Source, asked: dict[str, Any], sketch: bool, progress: Progress
) -> Picture:
    """The picture of these settings, or if that is slow and one is allowed, a `sketch` of it."""
    study, preparation = studies.find(source, asked, progress)
    if asked["mode"] == "matrices" and not study.method.dense:
        raise InputError("Neighbourhood selection makes no matrices. Choose another solver.")
    settings = asked | {name: study.options[name] for name in ("first", "second") if study.compares}
    settings["frame"] = frame = min(asked["frame"], max(len(study.windows) - 1, 0))
    settings["node"] = asked["node"] if asked["node"] < len(study.anomalies.nodes) else -1
    lam = study.chosen(progress) if asked["lam"] is None else round(asked["lam"], 10)
    if asked["mode"] == "matrices":
        settings |= {"min_km": 0, "min_stability": 0.0}
    limits = settings["min_km"], settings["min_stability"]
    resamples = RESAMPLES if limits[1] else 0
    sketch = sketch and not study.is_quick(lam, resamples)
    result = (
        study.sketch(lam, resamples, frame, progress)
        if sketch
        else study.result(lam, resamples, progress)
    )
    usual = _USUAL | {"criterion": asked["criterion"]}
    given = {"lam": lam, **preparation, **study.options, "resamples": resamples}
    call = {name: value for name, value in given.items() if value != usual.get(name)}
    every = [result.first, result.second] if study.compares else result.by_window or [result]
    networks = [every[frame]] if study.windows and not sketch else every
    passing = filtered(result if study.compares else networks[0], *limits)
    shown = [passing.first, passing.second] if study.compares else [passing]
    layers = []
    for k, (network, each) in enumerate(zip(networks, shown, strict=True)):
        colours = _colours(study, k, each.nodes, settings, progress)
        layers.append(Layer(network, each.edges, each.nodes.assign(colour=colours)))
    # The scale spans all windows, so that it holds still while they play.
    scale = _scale((filtered(each, *limits) for each in every[:: len(every) // 12 + 1]), settings)
    matrices = matrices_of(study.anomalies, result) if asked["mode"] == "matrices" else None
    return Picture(source, settings, call, result, study, sketch, layers, scale, matrices, passing)


def _colours(
    study: Study, layer: int, nodes: pd.DataFrame, settings: dict[str, Any], progress: Progress
) -> ArrayLike:
    if settings["node"] >= 0:
        return _times_of(study, layer, settings).correlation_map(settings["node"])["correlation"]
    values = nodes[settings["colour"]].to_numpy()
    if settings["colour"] != "community":
        return np.where(values > 0, values, np.nan)
    if not (study.compares or study.windows or study.is_large):
        values = carry_labels(values, study.landmarks(progress))
    return np.where(values == UNLINKED, np.nan, values % len(_HUES))


def _times_of(study: Study, layer: int, settings: dict[str, Any]) -> Anomalies:
    if study.compares:
        periods = [study.anomalies.during(settings[name]) for name in ("first", "second")]
        return periods[layer].take(np.arange(min(len(each.time) for each in periods)))
    return study.anomalies.take(study.windows[settings["frame"]]) if study.windows else study.sample


def _scale(networks: Iterable[ClimateNetwork], settings: dict[str, Any]) -> Scale:
    colour = settings["colour"]
    if settings["node"] >= 0:
        return Scale.diverging("Correlation with the chosen node", 1)
    if colour == "community":
        return _COMMUNITIES
    values = np.concatenate([each.nodes[colour] for each in networks])
    high = np.quantile(values[values > 0], 0.99) if values.any() else 1
    title = "Degree (links)" if colour == "degree" else "Share of the area linked"
    return Scale.sequential(title, 0, high, "haline")
