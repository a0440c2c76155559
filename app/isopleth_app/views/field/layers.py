"""What each map shows, and in which colours."""

from dataclasses import dataclass, replace
from typing import Any

import colorcet
import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from isopleth.gp.settings import MODELS
from isopleth.gp.summary import dependency_graph
from isopleth_app.look import BASELINE, MODEL, Scale, titled
from isopleth_app.maps.links import NEGATIVE, POSITIVE
from isopleth_app.maps.region import Floats
from isopleth_app.maps.warp import OUTSIDE, Indices, pick
from isopleth_app.views.field.sheets import Sheet
from isopleth_app.views.field.subject import Subject

RIVAL, NEITHER = "#e8772e", "#c9cdd2"
RESIDUAL_LIMIT = 3.0
_VALUES_FOR_A_SCALE = 100_000


def _is_vivid(colour: str) -> bool:
    """Unlike grey, and clear of both the light and the dark background."""
    rgb = list(bytes.fromhex(colour[1:]))
    return bool(np.ptp(rgb) > 50 and 75 < np.dot(rgb, [0.3, 0.59, 0.11]) < 205)


CLUSTER_COLOURS = (BASELINE, *filter(_is_vivid, colorcet.b_glasbey_category10))
"""By cluster number. Only the complement, 0, is grey."""


@dataclass(frozen=True, eq=False)
class Layer:
    """One map. It has values for the cells of the sheet's grid, for its markers, or for links."""

    title: str
    scale: Scale | None
    cells: NDArray[Any] | None = None
    markers: NDArray[Any] | None = None
    labels: dict[int, str] | None = None
    """The names of the classes, if the values are classes."""
    opacity: Floats | None = None
    squared: bool = False
    """Whether the cells are to be squared. Squaring only those on screen saves a copy."""
    rgb: NDArray[np.uint8] | None = None
    links: pd.DataFrame | None = None

    def paint(self, cells: Indices) -> tuple[NDArray[np.float32], NDArray[np.uint8]]:
        """The values and colours of some cells."""
        assert self.cells is not None
        values = pick(self.cells, cells) ** (2 if self.squared else 1)
        if self.rgb is not None:
            rgba = self.rgb.take(cells, axis=0)
            rgba[cells == OUTSIDE] = 0
            return values, rgba
        assert self.scale
        rgba = self.scale.rgba(values)
        if self.opacity is not None:
            rgba[..., 3] = rgba[..., 3] * self.opacity.take(cells)
            values[rgba[..., 3] == 0] = np.nan
        return values, rgba


def some_of(values: NDArray[Any], most: int) -> NDArray[Any]:
    """A fixed random sample. A stride could fall in step with the grid's rows."""
    if len(values) <= most:
        return values
    return values[np.random.default_rng(0).choice(len(values), most, replace=False)]


def layers_of(
    subject: Subject, result: xr.Dataset, call: dict[str, Any], sheet: Sheet
) -> dict[str, Layer]:
    """Every map of a result."""

    def layer(name: str, title: str, scale: Scale, **more: Any) -> Layer:
        cells = sheet.grid[name].to_numpy().ravel() if name in sheet.grid else None
        markers = None if sheet.markers is None else sheet.markers[name].to_numpy(float)
        return replace(Layer(title, scale, cells, markers, opacity=sheet.support), **more)

    target, units = titled(subject.target, subject.units), subject.units
    observed = result["observed"] if sheet.markers is None else sheet.markers["observed"]
    values = Scale.sequential("", *_usual_range(np.ravel(observed)))
    low, high = _usual_range(np.ravel(sheet.grid["std"])) ** 2
    spread = Scale.sequential("", low, high, "matter")
    squared_units = units and (f"{units}²" if units.isalpha() or units == "°C" else f"[{units}]²")
    variance = layer("std", titled("Variance", squared_units), spread, squared=True, opacity=None)
    count = int(max(np.nanmax(each["cluster"]) for each in (result, sheet.grid))) + 1
    numbers = {i: str(i or "C") for i in range(count) if i % (count // 13 + 1) == 0}
    # Between stations the other inputs are unknown.
    predicted = "By position alone:" if subject.is_table and call["inputs"][:-1] else "Predicted"
    layers = {
        "observed": layer("observed", f"Observed {target}", values),
        "prediction": layer("prediction", f"{predicted} {target}", values),
        "residual": layer(
            "normalised_residual", "Normalised residual (σ)", Scale.diverging("", RESIDUAL_LIMIT)
        ),
        "variance": replace(variance, markers=None),
        "clusters": layer(
            "cluster", "Clusters (C: complement)", _classes(CLUSTER_COLOURS[:count]), labels=numbers
        ),
        "held_out": layer(
            "held_out",
            "Held-out blocks",
            _classes((NEITHER, MODEL)),
            labels={0: "Fitted", 1: "Held out"},
        ),
    }
    layers["prediction"] = replace(layers["prediction"], markers=layers["observed"].markers)
    if call["model"] == "spi":
        signs, names = _classes((NEGATIVE, POSITIVE)), {0: "Negative", 1: "Positive"}
        rings = None if sheet.markers is None else np.full(len(sheet.markers), np.nan)
        graph = dependency_graph(result)
        layers["links"] = Layer("Dependency graph", signs, None, rings, names, links=graph)
    if "comparison" in result:
        scale, labels = (
            _classes((RIVAL, NEITHER, MODEL), -1),
            {-1: "Low-rank", 1: MODELS[call["model"]]},
        )
        layers["comparison"] = layer("comparison", "Did better: top 5%", scale, labels=labels)
    if sheet.markers is None:
        for name in {"comparison", "held_out"} & set(layers):
            layers[name] = replace(layers[name], opacity=np.isfinite(np.ravel(result["residual"])))
    return layers


def colour_layer(subject: Subject, time: str | None, bands: list[str]) -> Layer:
    """Three bands as red, green and blue, each stretched over its usual range."""
    data = subject.at(time)
    target = data[subject.target].to_numpy().ravel()
    rgb = np.full((len(target), 4), 255, np.uint8)
    for channel, name in enumerate(bands):
        band = data[name].to_numpy().ravel()
        low, high = _usual_range(band).tolist()
        rgb[:, channel] = 255 * np.nan_to_num((band - low) / (high - low or 1)).clip(0, 1) ** 0.8
        rgb[np.isnan(band), 3] = 0
    title = "True colour" if bands == subject.true_colour else ", ".join(bands)
    return Layer(title, None, target, rgb=rgb)


def _classes(colours: tuple[str, ...], first: int = 0) -> Scale:
    return Scale("", colours, first - 0.5, first + len(colours) - 0.5)


def _usual_range(values: NDArray[Any]) -> Floats:
    sample = some_of(values, _VALUES_FOR_A_SCALE)
    sample = sample if np.isfinite(sample).sum() > 100 else values
    return np.nanquantile(sample, [0.02, 0.98]) if np.isfinite(sample).any() else np.array([0, 1.0])
