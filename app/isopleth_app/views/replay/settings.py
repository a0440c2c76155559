"""Everything a user can set in the Replay tab."""

from collections.abc import Mapping
from typing import Any

import param

from isopleth_app.settings import Settings


class ReplaySettings(Settings):
    """With the data, these decide the whole picture."""

    dataset = param.String(None, label="Data set", doc="The stream to replay.")
    target = param.String(None, label="Target", doc="The variable that the model predicts.")
    inputs = param.List(
        None, label="Inputs", doc="What the model predicts from, besides time, position and depth."
    )
    codebook_size = param.Integer(
        500,
        bounds=(10, 5000),
        label="Codebook size",
        doc="How many prototypes the model may keep. More remember more, and take longer.",
    )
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
    depth = param.Number(
        None, bounds=(-10_000, 12_000), label="Depth (m)", doc="The depth that the map shows."
    )
    time = param.String(None, label="Time", doc="The model has learned everything up to here.")
    station = param.String(None, label="Station to chart", doc="Or click a station on the map.")

    def implied_by(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        if "dataset" in changes:
            return dict.fromkeys(["target", "inputs", "depth", "time", "station"])
        if "target" in changes and self.inputs:
            return {"inputs": [name for name in self.inputs if name != changes["target"]]}
        return {}
