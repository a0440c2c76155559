"""Everything a user can set in the Field tab."""

from collections.abc import Mapping
from typing import Any

import param

from isopleth.gp.block import DEFAULT_THRESHOLD, MOST_CLUSTERS
from isopleth.gp.settings import MODELS
from isopleth.gp.spi import DEFAULT_LAM
from isopleth_app.settings import Settings

MAPS = {
    "observed": "Observed",
    "prediction": "Prediction",
    "residual": "Residual",
    "variance": "Variance",
    "gaps": "Gaps",
    "clusters": "Clusters",
    "links": "Graph",
    "comparison": "Comparison",
    "held_out": "Held out",
}
"""Each map's name in the URL, and in the menu."""

_OWN_MAP = {"block": "clusters", "spi": "links"}
_OF_THE_DATA = "target", "inputs", "time", "bands", "axes", "n_clusters"
_OF_THE_PICTURE = {"maps", "true_colour", "bands", "axes", "charts", "cluster"}


def maps_of(model: str, fills: bool = True) -> list[str]:
    """The maps that a model has. `fills` says whether the target has gaps to fill."""
    absent = {name for owner, name in _OWN_MAP.items() if owner != model}
    absent |= {"comparison"} if model == "lowrank" else set()
    return [name for name in MAPS if name not in absent and (fills or name != "gaps")]


def usual_maps(fills: bool) -> list[str]:
    """Those to open on: six at most, for any model."""
    return [name for name in MAPS if name not in ("held_out", "comparison" if fills else "gaps")]


class FieldSettings(Settings):
    """With the data, these decide the whole picture."""

    dataset = param.String(None, label="Data set", doc="The scene, grid or stations to map.")
    target = param.String(None, label="Target", doc="The variable that the model predicts.")
    inputs = param.List(
        None, label="Inputs", doc="What the model predicts from. Stations always use position too."
    )
    time = param.String(
        None,
        label="Time",
        doc="A date such as 1990-07-16. For stations also a month, a year, or all.",
    )
    model = param.Selector(
        objects={title: name for name, title in MODELS.items()},
        label="Model",
        doc="Block-GP fits one expert to each cluster of the inputs. The others fit one in all.",
    )
    n_clusters = param.Integer(
        None,
        bounds=(1, MOST_CLUSTERS),
        label="Clusters",
        doc="How many regimes to look for. One that is too small is merged.",
    )
    auto_clusters = param.Boolean(
        False,
        label="Find the best number of clusters",
        doc="Try ten counts, and take the fewest that predict held-out rows as well as any.",
    )
    kernel = param.Selector(
        objects={
            "To suit the inputs": "auto",
            "Gaussian": "gaussian",
            "Matérn 5/2": "matern52",
            "Matérn 3/2": "matern32",
        },
        label="Kernel",
        doc="From smoothest to roughest. The default is Matérn 3/2 with position, else Gaussian.",
    )
    rank = param.Integer(
        0,
        bounds=(0, 4000),
        label="Rank",
        doc="The most pivots of each expert, and of the low-rank GP that it is compared with.",
    )
    complement_threshold = param.Number(
        DEFAULT_THRESHOLD,
        bounds=(0, 3),
        label="Complement threshold",
        doc="The membership entropy, in bits, past which a cell goes to the complement expert.",
    )
    lam = param.Number(
        DEFAULT_LAM,
        bounds=(0.001, 1),
        label="Lambda",
        doc="Larger values leave fewer links. Past 1,500 rows, neighbours set the links instead.",
    )
    hold_out = param.Number(
        0.2,
        bounds=(0, 0.5),
        label="Held-out share",
        doc="The share left out, in blocks, for the scores. With 0 the model sees everything.",
    )
    maps = param.List(None, label="Maps", doc="Which maps to draw. Fewer are larger.")
    true_colour = param.Boolean(
        True, label="True colour", doc="Show the scene in colour, in place of the observed target."
    )
    bands = param.List(None, label="Red, green, blue", doc="The three bands of the colour image.")
    axes = param.List(None, label="Axes of input space", doc="The two variables to plot.")
    charts = param.Boolean(True, label="Tables and charts", doc="Hide them for larger maps.")
    cluster = param.Integer(
        None, bounds=(0, MOST_CLUSTERS), label="Cluster", doc="The cluster that is lit up."
    )

    def implied_by(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        implied: dict[str, Any] = {} if set(changes) <= _OF_THE_PICTURE else {"cluster": None}
        if "dataset" in changes:
            implied |= dict.fromkeys(_OF_THE_DATA)
        if {"target", "inputs"} & set(changes):
            implied["axes"] = None
        if "target" in changes and self.target and self.inputs:
            swapped = {changes["target"]: self.target}
            implied["inputs"] = [swapped.get(name, name) for name in self.inputs]
        if changes.get("auto_clusters"):
            implied["n_clusters"] = None
        if "n_clusters" in changes:
            implied["auto_clusters"] = False
        if {"dataset", "target"} & set(changes) and self._has_usual_maps:
            implied["maps"] = None
        if "model" in changes and self.maps and not self._has_usual_maps:
            gained = set(maps_of(changes["model"])) - set(maps_of(self.model))
            implied["maps"] = [name for name in MAPS if name in {*self.maps, *gained}]
        return implied

    @property
    def _has_usual_maps(self) -> bool:
        return self.maps in (usual_maps(fills=False), usual_maps(fills=True))
