"""What each map shows, and in which colours."""

from dataclasses import dataclass, replace
from typing import Any

import colorcet
import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from isopleth.gp.gaps import EXTRAPOLATED, FILLED
from isopleth.gp.settings import MODELS
from isopleth.gp.summary import dependency_graph
from isopleth_app.look import BASELINE, MODEL, Scale, titled
from isopleth_app.maps.links import NEGATIVE, POSITIVE
from isopleth_app.maps.region import Floats
from isopleth_app.maps.warp import Indices, pick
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
    rgb: list[tuple[NDArray[Any], Floats]] | None = None
    """For a colour image, each channel's cells, and the values that are dark and bright."""
    links: pd.DataFrame | None = None

    def paint(self, cells: Indices) -> tuple[NDArray[np.float32], NDArray[np.uint8]]:
        """The values and colours of some cells."""
        assert self.cells is not None
        values = pick(self.cells, cells) ** (2 if self.squared else 1)
        if self.rgb is not None:
            shares = [(pick(band, cells) - a) / (b - a or 1) for band, (a, b) in self.rgb]
            rgba = np.stack([*shares, np.isfinite(sum(shares))], axis=-1)
            return values, (255 * np.nan_to_num(rgba).clip(0, 1) ** 0.8).astype(np.uint8)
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
    target = titled(subject.target, subject.units)
    observed = result["observed"] if sheet.markers is None else sheet.markers["observed"]
    values = Scale.sequential("", *_usual_range(np.ravel(observed)))
    # Between stations the other inputs are unknown.
    predicted = "By position alone:" if subject.is_table and call["inputs"][:-1] else "Predicted"
    residuals, held = Scale.diverging("", RESIDUAL_LIMIT), {0: "Fitted", 1: "Held out"}
    layers = {
        "observed": (seen := _layer(sheet, "observed", f"Observed {target}", values)),
        "prediction": _layer(
            sheet, "prediction", f"{predicted} {target}", values, markers=seen.markers
        ),
        "residual": _layer(sheet, "normalised_residual", "Normalised residual (σ)", residuals),
        "variance": _variance(sheet, subject.units),
        "gaps": _gaps(sheet),
        "clusters": _clusters(sheet),
        "held_out": _of_observed(sheet, "held_out", "Held-out blocks", (NEITHER, MODEL), held),
    }
    if "comparison" in result:
        colours, sides = (RIVAL, NEITHER, MODEL), {-1: "Low-rank", 1: MODELS[call["model"]]}
        layers["comparison"] = _of_observed(
            sheet, "comparison", "Did better: top 5%", colours, sides
        )
    if call["model"] == "spi":
        layers["links"] = _links(sheet)
    return layers


def _layer(sheet: Sheet, name: str, title: str, scale: Scale, **more: Any) -> Layer:
    cells = np.ravel(sheet.grid[name]) if name in sheet.grid else None
    markers = None if sheet.markers is None else sheet.markers[name].to_numpy(float)
    return replace(Layer(title, scale, cells, markers, opacity=sheet.support), **more)


def _of_observed(
    sheet: Sheet, name: str, title: str, colours: tuple[str, ...], labels: dict[int, str]
) -> Layer:
    """Classes that only an observed cell has."""
    observed = np.isfinite(np.ravel(sheet.grid["residual"])) if sheet.markers is None else None
    scale = _classes(colours, min(labels))
    return _layer(sheet, name, title, scale, labels=labels, opacity=observed)


def _variance(sheet: Sheet, units: str) -> Layer:
    low, high = _usual_range(np.ravel(sheet.grid["std"])) ** 2
    squared = units and (f"{units}²" if units.isalpha() or units == "°C" else f"[{units}]²")
    scale = Scale.sequential("", low, high, "matter")
    return Layer(titled("Variance", squared), scale, np.ravel(sheet.grid["std"]), squared=True)


def _gaps(sheet: Sheet) -> Layer:
    predicted = np.isfinite(np.ravel(sheet.grid["prediction"]))
    # A preview's sample can miss every gap.
    cells = np.ravel(sheet.grid.get("gap", np.zeros(len(predicted), np.int8)))
    labels = {0: "Seen", FILLED: "Filled", EXTRAPOLATED: "Extrapolated"}
    scale = _classes((NEITHER, "#1b5a7a", "#ffa630"))
    return Layer("Gaps", scale, cells, labels=labels, opacity=predicted)


def _clusters(sheet: Sheet) -> Layer:
    count = int(max(np.nanmax(each["cluster"]) for each in (sheet.result, sheet.grid))) + 1
    numbers = {i: str(i or "C") for i in range(count) if i % (count // 13 + 1) == 0}
    scale = _classes(CLUSTER_COLOURS[:count])
    return _layer(sheet, "cluster", "Clusters (C: complement)", scale, labels=numbers)


def _links(sheet: Sheet) -> Layer:
    signs, names = _classes((NEGATIVE, POSITIVE)), {0: "Negative", 1: "Positive"}
    rings = None if sheet.markers is None else np.full(len(sheet.markers), np.nan)
    graph = dependency_graph(sheet.result)
    return Layer("Dependency graph", signs, None, rings, names, links=graph)


def colour_layer(subject: Subject, data: xr.Dataset, bands: list[str]) -> Layer:
    """Three bands as red, green and blue, each stretched over its usual range."""
    channels = [np.ravel(data[name]) for name in bands]
    title = "True colour" if bands == subject.true_colour else ", ".join(bands)
    rgb = [(band, _usual_range(band)) for band in channels]
    return Layer(title, None, np.ravel(data[subject.target]), rgb=rgb)


def _classes(colours: tuple[str, ...], first: int = 0) -> Scale:
    return Scale("", colours, first - 0.5, first + len(colours) - 0.5)


def _usual_range(values: NDArray[Any]) -> Floats:
    sample = some_of(values, _VALUES_FOR_A_SCALE)
    sample = sample if np.isfinite(sample).sum() > 100 else values
    return np.nanquantile(sample, [0.02, 0.98]) if np.isfinite(sample).any() else np.array([0, 1.0])
