"""The replay's map and charts, built once for a scene and then fed frames."""

import time
from typing import Any

import numpy as np
import panel as pn
from bokeh.transform import transform

from isopleth_app.look import ALARM, MODEL, Look
from isopleth_app.maps.geomap import GeoMap
from isopleth_app.parts.layout import plotted, room
from isopleth_app.views.replay.charts import BandwidthChart, ErrorChart, StationChart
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
    """Draws frames. `stations.on_click` reports clicks."""

    def __init__(self, scene: Scene, look: Look) -> None:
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
        self._bandwidths = BandwidthChart(scene)
        self._watcher = look.param.watch(lambda _: self._recolour(), "dark")
        self._recolour()

    def __panel__(self) -> pn.layout.ListLike:
        shares = {self._errors.figure: 3, self._history.figure: 3.6, self._bandwidths.figure: 2.6}
        charts = [plotted(figure, share) for figure, share in shares.items()]
        outer, inner = (
            (pn.Column, pn.Row) if self.scene.region.aspect > WIDE else (pn.Row, pn.Column)
        )
        return outer(self._map, inner(*charts, **room(0.62)), margin=(0, 8), **room(1))

    def draw(self, frame: Frame, playing: bool = False) -> None:
        """Send the browser a frame's data, and nothing else."""
        self._field.show(self.scene.extent, frame.field, frame.rgba)
        self._field_key.show(frame.scale)
        self._station_key.show(frame.station_scale, bar=frame.station_scale != frame.scale)
        stations, name = frame.stations, frame.settings["station"]
        self.stations.show(**stations)
        chosen = [each == name for each in stations["name"]]
        self._chosen.show(stations["lat"][chosen], stations["lon"][chosen])
        self._surprises.show(**frame.surprises)
        self._prototypes.show(**frame.prototypes)
        self._history.show(name, frame.history)
        if not playing or time.monotonic() - self._trends_drawn > TREND_SECONDS:
            self.draw_trends(frame)

    def draw_trends(self, frame: Frame) -> None:
        """Draw the error and the bandwidths."""
        self._trends_drawn = time.monotonic()
        self._errors.show(frame.errors)
        self._bandwidths.show(frame.bandwidths)

    def close(self) -> None:
        """Let go of the theme."""
        self._look.param.unwatch(self._watcher)
        self._map.close()

    def _recolour(self) -> None:
        ink = self._look.colours["ink"]
        self._history.observed.glyph.fill_color = ink
        self._prototypes.renderer.glyph.line_color = ink
        for label in self._bandwidths.labels:
            label.glyph.text_color = ink
