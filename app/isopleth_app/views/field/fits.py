"""The work done off the event loop: from settings to a fitted field and the layers to draw."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from isopleth.errors import InputError
from isopleth.gp.cache import StepCache
from isopleth.gp.cells import POSITION
from isopleth.gp.field import fit_field
from isopleth.gp.gaps import EXTRAPOLATED
from isopleth.gp.summary import calibration, cluster_table
from isopleth.progress import Progress
from isopleth_app.library import Source
from isopleth_app.views.field.choices import Choices
from isopleth_app.views.field.excerpts import sample_of
from isopleth_app.views.field.layers import Layer, colour_layer, layers_of, some_of
from isopleth_app.views.field.sheets import Sheet, sheet_of

LARGE_CELLS = 1_000_000
"""A larger fit is previewed first, and is not shared."""
POINTS_PLOTTED = 2500

_SMALL_FITS = StepCache()
"""Shared by all browser tabs, so that a reload, or a step back to earlier settings, is instant."""


class Fit:
    """A field fitted to `data`, with all that is drawn from it. Nothing here changes afterwards."""

    def __init__(
        self, choices: Choices, data: xr.Dataset, steps: StepCache, progress: Progress
    ) -> None:
        self.subject, self.call = subject, call = choices.subject, choices.call
        self.result = result = fit_field(data, **call, cache=steps, progress=progress)
        self.share = data[subject.target].size / choices.data[subject.target].size
        """Of the cells. Under 1, the fit is a preview."""
        self.sheet: Sheet = sheet_of(subject, result, call["inputs"], whole=self.share == 1)
        self.clusters = cluster_table(result)
        self.layers = layers_of(subject, result, call, self.sheet)
        gap = np.ravel(result.get("gap", []))
        self.filled, self.extrapolated = np.count_nonzero(gap), np.sum(gap == EXTRAPOLATED)
        self.calibration = calibration(result)
        self.points = self._points(data)

    def _points(self, data: xr.Dataset) -> pd.DataFrame:
        """A sample of the inputs, and then the target, indexed by cluster."""
        result = self.result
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
    """What is on screen. But for a preview, `fit_field(source.data(), **call)` gives `result`."""

    source: Source
    result: xr.Dataset
    call: dict[str, Any]
    settings: dict[str, Any]
    fit: Fit
    layers: dict[str, Layer]
    calibration: pd.DataFrame | None
    """That of the cluster that is lit up."""
    refine: Callable[[Progress], Fit] | None
    """For a preview, the job that fits every cell."""

    @property
    def is_sketch(self) -> bool:
        """Whether it is a preview, which is never exported."""
        return self.refine is not None


class Fitter:
    """One browser tab's fits. A change that leaves the model alone does not fit it again."""

    def __init__(self) -> None:
        self.steps = StepCache()
        self.last: Fit | None = None
        """Put a refined fit here, and the next picture shows it."""

    def shown(self, choices: Choices, progress: Progress) -> Shown:
        """The picture of these choices: the same, whichever came before it, or a preview of it."""
        subject, call, settings = choices.subject, choices.call, dict(choices.settings)
        fit, data = self.last, choices.data
        if not fit or (fit.subject, fit.call) != (subject, call):
            fit = self.last = self._first_fit(choices, progress)
        refine = None
        if fit.share < 1:
            refine, data = partial(Fit, choices, data, self.steps), sample_of(data, subject.target)
        layers = {name: fit.layers[name] for name in choices.maps}
        if choices.colour_bands and "observed" in layers:
            layers["observed"] = colour_layer(subject, data, choices.colour_bands)
        if settings["cluster"] not in fit.clusters.index:
            settings["cluster"] = None
        axes = [name for name in settings["axes"] or [] if name in fit.points]
        settings["axes"] = fit.usual_axes if settings["axes"] is None else axes[-2:]
        lit = None if settings["cluster"] is None else calibration(fit.result, settings["cluster"])
        return Shown(subject.source, fit.result, call, settings, fit, layers, lit, refine)

    def _first_fit(self, choices: Choices, progress: Progress) -> Fit:
        data, target = choices.data, choices.subject.target
        whole = partial(Fit, choices, data, self.steps, progress)
        if data[target].size <= LARGE_CELLS:
            source = choices.subject.source  # an upload's fits must go when it does
            kept = _SMALL_FITS if source.entry else source.cached("fits", StepCache)
            # A fit holds its subject, so the id cannot pass to another while the fit is kept.
            return kept.get("fit", (id(choices.subject), choices.call), whole)
        with suppress(InputError):  # a refusal must speak of the data, and not of a sample
            return Fit(choices, sample_of(data, target), self.steps, progress)
        return whole()
