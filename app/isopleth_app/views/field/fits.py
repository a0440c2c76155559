"""The work done off the event loop: from settings to a fitted field and the layers to draw."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from isopleth.gp.cache import StepCache, cached
from isopleth.gp.cells import POSITION
from isopleth.gp.field import fit_field
from isopleth.gp.summary import calibration, cluster_table
from isopleth.progress import Progress
from isopleth_app.library import Source
from isopleth_app.views.field.choices import Choices
from isopleth_app.views.field.layers import Layer, colour_layer, layers_of, some_of
from isopleth_app.views.field.sheets import Sheet, sheet_of
from isopleth_app.views.field.subject import Subject

MOST_CELLS_SHARED = 1_000_000
POINTS_PLOTTED = 2500

_SMALL_FITS = StepCache()
"""Shared by all browser tabs, so that a reload, or a step back to earlier settings, is instant."""


class Fit:
    """A fitted field, with all that is drawn from it. Nothing here changes afterwards."""

    def __init__(self, subject: Subject, call: dict[str, Any], result: xr.Dataset) -> None:
        self.subject, self.call, self.result = subject, call, result
        self.sheet: Sheet = sheet_of(subject, result, call["inputs"])
        self.clusters = cluster_table(result)
        self.layers = layers_of(subject, result, call, self.sheet)
        self.calibration = calibration(result)
        self.points = self._points()

    def _points(self) -> pd.DataFrame:
        """A sample of the inputs, and then the target, indexed by cluster."""
        result, data = self.result, self.subject.at(self.call.get("time"))
        cluster = result["cluster"].to_numpy().ravel()
        rows = some_of(np.flatnonzero(np.isfinite(cluster)), POINTS_PLOTTED)
        names = [name for name in self.call["inputs"] if name != POSITION]
        columns = {name: data[name].to_numpy().ravel()[rows] for name in names}
        if POSITION in self.call["inputs"]:
            columns["longitude"], columns["latitude"] = self.sheet.places(rows)
        columns[self.subject.target] = result["observed"].to_numpy().ravel()[rows]
        return pd.DataFrame(columns, index=cluster[rows].astype(int))

    @property
    def usual_axes(self) -> list[str]:
        """The two inputs that are least alike, which spreads the clusters out most."""
        inputs = self.points.iloc[:, :-1]
        if inputs.shape[1] < 2 or list(inputs) == ["longitude", "latitude"]:
            return list(self.points.columns[:2])
        alike = inputs.corr().abs().fillna(1).to_numpy() + np.eye(inputs.shape[1])
        return [inputs.columns[i] for i in sorted(np.unravel_index(alike.argmin(), alike.shape))]


@dataclass(frozen=True)
class Shown:
    """What is on screen. `fit_field(source.data(), **call)` gives `result`."""

    source: Source
    result: xr.Dataset
    call: dict[str, Any]
    settings: dict[str, Any]
    fit: Fit
    layers: dict[str, Layer]
    calibration: pd.DataFrame | None
    """That of the cluster that is lit up."""


class Fitter:
    """One browser tab's fits. A change that leaves the model alone does not fit it again."""

    def __init__(self) -> None:
        self.steps = StepCache()
        self._last: Fit | None = None
        self._colour: tuple[object, Layer] | None = None

    def shown(self, choices: Choices, progress: Progress) -> Shown:
        """The picture of these choices: the same, whichever came before it."""
        fit, settings = self._fit(choices.subject, choices.call, progress), dict(choices.settings)
        layers = {name: fit.layers[name] for name in choices.maps}
        in_colour = settings["true_colour"] and len(settings["bands"]) == 3
        if in_colour and "observed" in layers and not fit.subject.is_table:
            layers["observed"] = self._in_colour(fit, settings["bands"])
        if settings["cluster"] not in fit.clusters.index:
            settings["cluster"] = None
        axes = [name for name in settings["axes"] or [] if name in fit.points]
        settings["axes"] = fit.usual_axes if settings["axes"] is None else axes[-2:]
        lit = None if settings["cluster"] is None else calibration(fit.result, settings["cluster"])
        return Shown(fit.subject.source, fit.result, fit.call, settings, fit, layers, lit)

    def _fit(self, subject: Subject, call: dict[str, Any], progress: Progress) -> Fit:
        def fit() -> Fit:
            result = fit_field(subject.data, **call, cache=self.steps, progress=progress)
            return Fit(subject, call, result)

        if not self._last or (self._last.subject, self._last.call) != (subject, call):
            small = subject.at(call.get("time"))[subject.target].size <= MOST_CELLS_SHARED
            # A fit holds its subject, so the id cannot pass to another while the fit is kept.
            self._last = cached(_SMALL_FITS if small else None, "fit", (id(subject), call), fit)
        return self._last

    def _in_colour(self, fit: Fit, bands: list[str]) -> Layer:
        key = fit.subject, fit.call.get("time"), tuple(bands)
        if not self._colour or self._colour[0] != key:
            self._colour = key, colour_layer(fit.subject, key[1], bands)
        return self._colour[1]
