"""The maps of one subject, side by side, with one zoom."""

from collections.abc import Callable
from math import ceil

import numpy as np
import panel as pn
from bokeh.events import Tap

from isopleth_app.look import Look
from isopleth_app.maps.geomap import GeoMap
from isopleth_app.maps.warp import pick
from isopleth_app.maps.zoom import Zoom
from isopleth_app.parts.layout import room
from isopleth_app.views.field.fits import Shown
from isopleth_app.views.field.plate import BORDERS, DIMMED, Plate
from isopleth_app.views.field.subject import Subject, shows_coast

_LAPTOP_PIXELS = {True: (600, 650), False: (1060, 650)}
"""The maps' room, with and without the charts. Larger screens have about the same shape."""


class Atlas:
    """`clicked` is called with the cluster under a click."""

    def __init__(self, subject: Subject, look: Look, clicked: Callable[[int], None]) -> None:
        self.subject, self._look, self._clicked = subject, look, clicked
        self._zoom = Zoom(subject.region, self._paint)
        self._plates: dict[str, Plate] = {}
        self._first: GeoMap | None = None
        self._shown: Shown | None = None
        self.grid = pn.Column(**room(1))

    def draw(self, shown: Shown) -> None:
        """Show these layers, at the zoom that the user left."""
        self._shown = shown
        self._arrange(list(shown.layers), shown.settings["charts"])
        for name, layer in shown.layers.items():
            self._plates[name].label(layer)
            self._plates[name].mark(layer, shown.fit.sheet, shown.settings["cluster"])
        self._paint()

    def close(self) -> None:
        """Let go of the theme."""
        for plate in self._plates.values():
            plate.map.close()

    def _arrange(self, names: list[str], charts: bool) -> None:
        if names != list(self._plates):
            for name in set(self._plates) - set(names):
                self._plates[name].map.close()
            self._plates = {name: self._plates.get(name) or self._plate(name) for name in names}
            self.grid[:] = [plate.map.__panel__() for plate in self._plates.values()]
        columns = best_columns(len(names), self.subject.region.aspect, *_LAPTOP_PIXELS[charts])
        self.grid.styles = room(1.3)["styles"] | {
            "display": "grid",
            "grid-template-columns": f"repeat({columns}, minmax(0, 1fr))",
            "grid-template-rows": f"repeat({ceil(len(names) / columns)}, minmax(0, 1fr))",
            "grid-auto-rows": "0",
        }

    def _plate(self, name: str) -> Plate:
        geomap = GeoMap(self.subject.region, self._look, self.subject.land, self._first)
        self._first = self._first or geomap
        geomap.figure.on_event(Tap, self._tapped)
        return Plate(name, geomap, self._zoom)

    def _paint(self) -> None:
        if not (shown := self._shown):
            return
        sheet, cluster, view = shown.fit.sheet, shown.settings["cluster"], self._zoom.window
        tiles = {
            tile: sheet.warp.cells(tile.window, tile.rows, tile.columns)
            for tile in self._zoom.tiles(sheet.warp.region)
        }
        dimmed = [
            np.where(pick(sheet.grid["cluster"].to_numpy(), cells) == cluster, 1, DIMMED)
            for cells in (tiles.values() if cluster is not None else ())
        ]
        with pn.io.hold():
            for name, layer in shown.layers.items():
                self._plates[name].paint(layer, tiles, dimmed, shows_coast(view))

    def _tapped(self, tap: Tap) -> None:
        if self._shown and tap.x is not None and tap.y is not None:
            sheet = self._shown.fit.sheet
            cell = np.array([sheet.warp.cell_at(tap.y, tap.x)])
            if np.isfinite(cluster := pick(sheet.grid["cluster"].to_numpy(), cell)[0]):
                self._clicked(int(cluster))


def best_columns(count: int, aspect: float, width: int, height: int) -> int:
    """How many maps to set side by side, so that a region of this shape is drawn largest.

    >>> best_columns(4, 1.0, 640, 650), best_columns(3, 3.0, 640, 650)
    (2, 1)
    """

    def drawn_height(columns: int) -> float:
        across = width / columns - BORDERS["left"] - BORDERS["right"]
        down = height / ceil(count / columns) - BORDERS["top"] - BORDERS["bottom"]
        return min(across / aspect, down)

    return max(range(1, count + 1), key=drawn_height)
