"""What is on screen: the engine's result, and the part of it that passes the filters."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from isopleth.errors import InputError
from isopleth.geo import place_name
from isopleth.network.anomalies import Anomalies
from isopleth.network.communities import UNLINKED, carry_labels
from isopleth.network.measures import node_table
from isopleth.network.result import ClimateNetwork
from isopleth.progress import Progress
from isopleth_app.library import Source
from isopleth_app.look import Scale
from isopleth_app.views.field.layers import CLUSTER_COLOURS
from isopleth_app.views.network.matrices import Matrices, matrices_of
from isopleth_app.views.network.request import Studies, preparation
from isopleth_app.views.network.study import Study

RESAMPLES = 20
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

    @property
    def changes(self) -> pd.DataFrame:
        """A comparison's links that pass the filters, being stable in either period."""
        return filtered(self.result.edges, self.settings)


def picture_of(
    studies: Studies, source: Source, asked: dict[str, Any], sketch: bool, progress: Progress
) -> Picture:
    """The picture of these settings, or if that is slow and one is allowed, a `sketch` of it."""
    if asked["mode"] == "matrices" and asked["solver"] == "neighbourhood":
        raise InputError("Neighbourhood selection makes no matrices. Choose another solver.")
    study = studies.find(source, asked, progress)
    settings = asked | {name: study.options[name] for name in ("first", "second") if study.compares}
    settings["frame"] = frame = min(asked["frame"], max(len(study.windows) - 1, 0))
    settings["node"] = asked["node"] if asked["node"] < len(study.anomalies.nodes) else -1
    lam = study.chosen(progress) if asked["lam"] is None else round(asked["lam"], 10)
    unfiltered = {"min_km": 0, "min_stability": 0} if asked["mode"] == "matrices" else {}
    resamples = RESAMPLES if asked["min_stability"] and not unfiltered else 0
    sketch = sketch and not study.is_quick(lam, resamples)
    result = (
        study.sketch(lam, resamples, frame, progress)
        if sketch
        else study.result(lam, resamples, progress)
    )
    usual = {"criterion": asked["criterion"], "solver": "bcd", "rule": "and", "resamples": 0}
    given = {"lam": lam, **preparation(asked), **study.options, "resamples": resamples}
    call = {name: value for name, value in given.items() if value != usual.get(name)}
    layers, scale = _layers(study, result, settings | unfiltered, progress)
    matrices = matrices_of(study.anomalies, result) if asked["mode"] == "matrices" else None
    return Picture(source, settings, call, result, study, sketch, layers, scale, matrices)


def filtered(edges: pd.DataFrame, settings: dict[str, Any]) -> pd.DataFrame:
    """The links that are long enough and stable enough."""
    keep = edges["distance_km"] >= settings["min_km"]
    if settings["min_stability"]:
        keep &= edges.filter(like="stability").max(axis=1) >= settings["min_stability"] - 1e-9
    return edges if keep.all() else edges[keep]


def names_of(nodes: pd.DataFrame) -> list[str]:
    """What to call each node."""
    if "station" in nodes:
        return [str(name) for name in nodes["station"]]
    return list(map(place_name, nodes["lat"], nodes["lon"]))


def _layers(
    study: Study, result: Any, settings: dict[str, Any], progress: Progress
) -> tuple[list[Layer], Scale]:
    every = [result.first, result.second] if study.compares else result.by_window or [result]
    networks = every if study.compares or len(every) == 1 else [every[settings["frame"]]]
    layers, colour = [], settings["colour"]
    for k, network in enumerate(networks):
        edges = filtered(network.edges, settings)
        nodes = network.nodes if edges is network.edges else node_table(network.nodes, edges)
        values = nodes[colour].to_numpy()
        if settings["node"] >= 0:
            values = _times_of(study, k, settings).correlation_map(settings["node"])["correlation"]
        elif colour == "community":
            if not (study.compares or study.windows):
                values = carry_labels(values, study.landmarks(progress))
            values = np.where(values == UNLINKED, np.nan, values % len(_HUES))
        else:
            values = np.where(values > 0, values, np.nan)
        layers.append(Layer(network, edges, nodes.assign(colour=values)))
    return layers, _scale(every, settings)


def _times_of(study: Study, layer: int, settings: dict[str, Any]) -> Anomalies:
    if study.compares:
        periods = [study.anomalies.during(settings[name]) for name in ("first", "second")]
        return periods[layer].take(np.arange(min(len(each.time) for each in periods)))
    return study.anomalies.take(study.windows[settings["frame"]]) if study.windows else study.sample


def _scale(networks: list[ClimateNetwork], settings: dict[str, Any]) -> Scale:
    """It spans all windows, so that it holds still while they play."""
    colour = settings["colour"]
    if settings["node"] >= 0:
        return Scale.diverging("Correlation with the chosen node", 1)
    if colour == "community":
        return _COMMUNITIES
    sample = networks[:: len(networks) // 12 + 1]
    tables = [
        node_table(each.nodes, filtered(each.edges, settings))
        if settings["min_km"] or settings["min_stability"]
        else each.nodes
        for each in sample
    ]
    values = np.concatenate([each[colour] for each in tables])
    high = np.quantile(values[values > 0], 0.99) if values.any() else 1
    title = "Degree (links)" if colour == "degree" else "Share of the area linked"
    return Scale.sequential(title, 0, high, "haline")
