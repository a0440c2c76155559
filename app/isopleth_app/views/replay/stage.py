"""The replay's map and charts, built once for a scene and then fed frames."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import panel as pn
from bokeh.transform import transform

from isopleth_app.look import ALARM, MODEL, Look
from isopleth_app.maps.geomap import GeoMap
from isopleth_app.parts.layout import plotted, room
from isopleth_app.views.replay.charts import BandwidthChart, ErrorChart, Ranking, StationChart
from isopleth_app.views.replay.frames import Frame
from isopleth_app.views.replay.scene import Scene

WIDE = 2.0
"""A map wider than this over its height has the charts below it, not beside it."""
TREND_SECONDS = 0.3
"""While playing, the slow-moving charts are drawn this often, for the frame rate's sake."""

_STATION_TOOLTIPS = [
    ("Station", "@name"),
    ("Time", "@time{%F %R}"),
    ("Observed", "@observed"),
    ("Predicted", "@predicted ± @std"),
]


class Stage(pn.viewable.Viewer):
    """Draws frames, and calls `choose` with the name of a station that is picked."""

    def __init__(self, scene: Scene, look: Look, choose: Callable[[str], object]) -> None:
        super().__init__()
        self.scene, self._look, self._trends_drawn = scene, look, 0.0
        self._map = GeoMap(scene.region, look, land="over" if scene.at_sea else "under")
        self._field = self._map.raster("field", [("Map", "@value")])
        self._field_key, self._station_key = self._map.key(), self._map.key()
        depth = [("Depth", "@depth m")] * scene.has_depth
        self.stations = self._map.points(
            "stations",
            ["name", "colour"],
            _STATION_TOOLTIPS + depth,
            size=float(np.clip(110 / np.sqrt(len(scene.first_rows)), 7, 10)),
            fill_color=transform("colour", self._station_key.mapper),
            line_color="#ffffff",
        )
        # A white rim inside a dark one shows on any colour of field.
        rim = {"size": self.stations.renderer.glyph.size + 2, "fill_color": None}
        self._map.figure.scatter("x", "y", source=self.stations.source, line_color="#222", **rim)
        ring: dict[str, Any] = {"fill_color": None, "line_width": 2}
        self._prototypes = self._map.points("prototypes", marker="cross", size=7)
        self._surprises = self._map.points(
            "surprises", ["alpha"], size=20, line_color=ALARM, line_alpha="alpha", **ring
        )
        self._chosen = self._map.points(
            "chosen", marker="square", size=19, line_color=MODEL, **ring
        )
        self._errors, self._history = ErrorChart(scene), StationChart(scene)
        self._bandwidths, self._ranking = BandwidthChart(scene), Ranking(scene)
        self.stations.on_click(lambda i: choose(self.stations.source.data["name"][i]))
        table = self._ranking.table
        table.param.watch(lambda event: choose(table.rows[event.new][0]), "clicked")
        self._watcher = look.param.watch(lambda _: self._recolour(), "dark")
        self._recolour()

    def __panel__(self) -> pn.layout.ListLike:
        errors, history = plotted(self._errors.figure, 2.6), plotted(self._history.figure, 3)
        bandwidths, ranking = plotted(self._bandwidths.figure, 2.4), self._ranking.table
        if self.scene.region.aspect > WIDE:
            charts = pn.Row(errors, history, ranking, bandwidths, **room(0.62))
            return pn.Column(self._map, charts, margin=(0, 8), **room(1))
        beside = pn.Column(errors, history, pn.Row(ranking, bandwidths, **room(2.6)), **room(0.9))
        return pn.Row(self._map, beside, margin=(0, 8), **room(1))

    def draw(self, frame: Frame, playing: bool = False) -> None:
        """Send the browser a frame's data, and nothing else."""
        self._field.show(self.scene.extent, frame.field, frame.rgba)
        self._field_key.show(frame.scale)
        self._station_key.show(frame.station_scale, bar=frame.station_scale != frame.scale)
        self.stations.show(**frame.stations)
        self._chosen.show(**frame.chosen)
        self._surprises.show(**frame.surprises)
        self._prototypes.show(**frame.prototypes)
        self._history.show(frame.settings["station"], frame.history)
        if not playing or time.monotonic() - self._trends_drawn > TREND_SECONDS:
            self.draw_trends(frame)

    def draw_trends(self, frame: Frame) -> None:
        """Draw the error, the ranking and the bandwidths."""
        self._trends_drawn = time.monotonic()
        self._errors.show(frame.errors)
        self._bandwidths.show(frame.bandwidths)
        self._ranking.show(frame.ranking, frame.settings["rank"], frame.settings["station"])

    def close(self) -> None:
        """Let go of the theme."""
        self._look.param.unwatch(self._watcher)
        self._map.close()

    def _recolour(self) -> None:
        ink = self._look.colours["ink"]
        self._history.observed.glyph.fill_color = ink
        self._prototypes.renderer.glyph.line_color = ink
        self._bandwidths.labels.glyph.text_color = ink
