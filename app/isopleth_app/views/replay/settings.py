"""Everything a user can set in the Replay tab."""

from collections.abc import Mapping
from typing import Any

import param

from isopleth_app.settings import Settings

_OF_A_DATA_SET = ("target", "inputs", "depth", "time", "station")


def carried_over(views: Mapping[str, Any], asked: dict[str, Any]) -> dict[str, Any]:
    """What Compare asks of Replay. On the same stream, an open Replay keeps its date and map."""
    earlier = views["replay"].query if "replay" in views else {}
    same = all(earlier.get(name) == asked[name] for name in ("dataset", "target"))
    return earlier | asked if same else asked


class StreamSettings(Settings):
    """What the Replay and Compare tabs both have."""

    dataset = param.String(None, label="Data set", doc="The stream to learn.")
    target = param.String(None, label="Target", doc="The variable to predict.")
    inputs = param.List(
        None, label="Inputs", doc="What to predict it from, besides time, position and depth."
    )
    codebook_size = param.Integer(
        500,
        bounds=(10, 5000),
        label="Codebook size",
        doc="How many prototypes KSR-VQ may keep. More remember more, and take longer.",
    )

    def implied_by(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        if "dataset" in changes:
            return dict.fromkeys(name for name in _OF_A_DATA_SET if name in self.param)
        if "target" in changes and self.inputs:
            return {"inputs": [name for name in self.inputs if name != changes["target"]]}
        return {}


class ReplaySettings(StreamSettings):
    """With the data, these decide the whole picture."""

    learning_rate = param.Number(
        0.5,
        bounds=(0, 1),
        label="Learning rate",
        doc="How far the nearest prototype moves towards a reading.",
    )
    method = param.Selector(
        objects={"Adaptive": "adaptive", "As in the paper": "paper"},
        label="Method",
        doc="Adaptive also replaces stale prototypes, and learns its bandwidths and slopes.",
    )
    layer = param.Selector(
        objects={
            "Prediction": "prediction",
            "Anomaly": "anomaly",
            "Uncertainty": "uncertainty",
            "Codebook": "codebook",
        },
        label="Field",
        doc="What colours the map. Codebook gives each place the value of its nearest prototype.",
    )
    stations = param.Selector(
        objects={"By value": "value", "By residual": "residual"},
        label="Colour stations",
        doc="Colour each station by its latest reading, or by that less its prediction.",
    )
    rank = param.Selector(
        objects={"By uncertainty": "std", "By error": "rmse"},
        label="Rank stations",
        doc="Which come first in the table: those that the model is least sure of, or misses most.",
    )
    depth = param.Number(
        None, bounds=(-10_000, 12_000), label="Depth (m)", doc="The depth that the map shows."
    )
    time = param.String(None, label="Time", doc="The model has learned everything up to here.")
    station = param.String(None, label="Station to chart", doc="Or click a station on the map.")
