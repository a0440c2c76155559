"""What can colour a replay's map, on the page and in print alike."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from isopleth.figures.sampling import Floats, usual_range
from isopleth.stream.compiled import Doubles
from isopleth.stream.left_out import map_kernel
from isopleth.stream.playback import Playback
from isopleth.stream.problem import TIME, Problem
from isopleth.stream.seasons import Seasons
from isopleth.stream.surface import Surface

LAYERS = ("prediction", "anomaly", "uncertainty", "codebook")
_SAMPLED_ROWS = 20_000


class Colours(NamedTuple):
    """What a layer shows, and the range and cmocean colour map that show it."""

    title: str
    low: float
    high: float
    colours: str


class Layers:
    """Colours and climatology come from the whole record, so they hold still as it plays."""

    def __init__(self, record: Problem) -> None:
        self._record = record

    @cached_property
    def _seasons(self) -> Seasons:
        return Seasons.of(self._record)

    def values(self, layer: str, X: Doubles, y: Doubles) -> Doubles:
        """Readings or prototypes, as this layer measures them."""
        return y - self._seasons.usual(X) if layer == "anomaly" else y

    def colours(self, layer: str) -> Colours:
        """The scale of a layer."""
        record = self._record
        rows = record.measured[:: len(record.measured) // _SAMPLED_ROWS + 1]
        values = self.values(layer, record.X[rows], record.y[rows])
        if layer == "anomaly":
            size = float(np.nanquantile(np.abs(values), 0.998, method="lower")) or 1.0
            usual = "seasonal cycle" if self._seasons.has_cycle else "record's mean"
            return Colours(f"Anomaly from the {usual}", -size, size, "balance")
        low, high = usual_range(values)
        if layer == "uncertainty":
            return Colours("Standard deviation", 0, (high - low) / 4.5, "amp")
        # Rain and pollution are mostly near their least, which should be pale rather than dark.
        skewed = np.median(values) - low < 0.35 * (high - low)
        return Colours(record.target, low, high, "matter" if skewed else "thermal")

    def on_grid(
        self, layer: str, playback: Playback, depth: float, lat: Floats, x: Floats
    ) -> tuple[Floats, Floats]:
        """A layer at the playback's cursor, and its opacity."""
        model, problem, cursor = playback.model, playback.problem, playback.cursor
        values = self.values(layer, model.prototypes_, model.prototype_targets_)
        kernel, day = map_kernel(problem, cursor), problem.X[cursor - 1, TIME]
        surface = Surface.of(kernel, model.prototypes_, values, day, depth)
        estimate = surface.on_grid(lat, x)
        if layer == "uncertainty":
            return estimate.std, np.sqrt(estimate.opacity)
        field = surface.nearest_on_grid(lat, x) if layer == "codebook" else estimate.mean
        return field, estimate.opacity
