"""The maps of one subject, side by side, with one zoom."""

from collections.abc import Callable
from math import ceil

import numpy as np
import panel as pn
from bokeh.events import Tap
from bokeh.models import AdaptiveTicker, BasicTicker, FixedTicker, NoOverlap, PlainText, Title
from bokeh.transform import transform

from isopleth_app.look import Look
from isopleth_app.maps.geomap import GeoMap
from isopleth_app.maps.links import Links
from isopleth_app.maps.warp import Indices, pick
from isopleth_app.maps.zoom import Tile, Zoom, show_tiles
from isopleth_app.parts.layout import room
from isopleth_app.views.field.fits import Shown
from isopleth_app.views.field.layers import Layer
from isopleth_app.views.field.sheets import Sheet
from isopleth_app.views.field.subject import COAST_DEGREES, Subject

DIMMED = 0.13
"""The opacity of what lies outside the cluster that is lit up."""

_LAPTOP_PIXELS = {True: (640, 650), False: (1060, 650)}
"""The maps' room, with and without the charts. Larger screens have about the same shape."""
_BORDERS = {"left": 22, "right": 6, "top": 24, "bottom": 62}
_MARKER_TOOLTIPS = [
    ("Station", "@name"),
    ("Observed", "@observed"),
    ("Predicted", "@prediction ± @std"),
    ("Rows averaged", "@rows"),
]
_MARKER_COLUMNS = ["name", "observed", "prediction", "std", "rows"]


class Plate:
    """One map. Its borders are fixed, since maps that share a zoom must be the same size."""

    def __init__(self, name: str, subject: Subject, look: Look, zoom: Zoom) -> None:
        self.map = GeoMap(subject.region, look, subject.land)
        self.figure = plot = self.map.figure
        self._shore = list(plot.renderers[:3])
        self._title = PlainText(text="")
        plot.update(name=f"{name} map", title=Title(text=self._title))
        plot.update(toolbar_inner=True, toolbar_location="right")
        plot.update(**{f"min_border_{side}": size for side, size in _BORDERS.items()})
        plot.yaxis.major_label_orientation = "vertical"
        for axis in plot.axis:
            axis.ticker = AdaptiveTicker(mantissas=[1, 2, 3, 6], desired_num_ticks=3)
            axis.update(
                major_label_standoff=2,
                major_tick_out=2,
                major_label_policy=NoOverlap(min_distance=24),
            )
        zoom.follow(plot)
        self._raster = self.map.raster(
            name, [("Value", "@value"), ("At", "$y{0.000}°, $x{0.000}°")]
        )
        self._key = self.map.key("below")
        self._key.bar.update(title=None, padding=2, margin=0)
        self._links = Links(self.map, "graph") if name == "links" else None
        self._markers = self.map.points(
            f"{name} stations",
            ["colour", "alpha", *_MARKER_COLUMNS],
            _MARKER_TOOLTIPS,
            fill_color=transform("colour", self._key.mapper),
            fill_alpha="alpha",
            line_alpha="alpha",
            line_color="#555",
            line_width=0.5,
        )

    def label(self, layer: Layer) -> None:
        """Set the title and the key."""
        self._title.text = layer.title
        self._key.show(layer.scale)
        self._key.bar.update(
            ticker=FixedTicker(ticks=list(layer.labels))
            if layer.labels
            else BasicTicker(desired_num_ticks=4),
            major_label_overrides=layer.labels or {},
        )

    def mark(self, layer: Layer, sheet: Sheet, cluster: int | None) -> None:
        """Draw the links and the stations."""
        if self._links and layer.links is not None:
            self._links.show(*layer.links.to_numpy(float).T)
        if layer.markers is None or (markers := sheet.markers) is None:
            return
        lit = np.ones(len(markers), bool) if cluster is None else markers["cluster"] == cluster
        size = float(np.clip(110 / np.sqrt(len(markers)), 4, 9))
        self._markers.renderer.glyph.size = (
            size if layer.cells is None and not self._links else 0.6 * size
        )
        self._markers.show(
            markers["lat"],
            markers["lon"],
            colour=layer.markers,
            alpha=np.where(lit, 1, DIMMED),
            **{name: markers[name].to_numpy() for name in _MARKER_COLUMNS},
        )

    def paint(
        self, layer: Layer, tiles: dict[Tile, Indices], dimmed: list[np.ndarray], shore: bool
    ) -> None:
        """Draw the raster."""
        for renderer in self._shore:
            renderer.visible = shore
        if layer.cells is not None:
            painted = [layer.paint(cells) for cells in tiles.values()]
            for (_, rgba), opacity in zip(painted, dimmed, strict=False):
                rgba[..., 3] = rgba[..., 3] * opacity
            show_tiles(self._raster, list(tiles), painted)


class Atlas(pn.viewable.Viewer):
    """`clicked` is called with the cluster under a click."""

    def __init__(self, subject: Subject, look: Look, clicked: Callable[[int], None]) -> None:
        super().__init__()
        self.subject, self._look, self._clicked = subject, look, clicked
        self._zoom = Zoom(subject.region, self._paint)
        self._plates: dict[str, Plate] = {}
        self._shown: Shown | None = None
        self._grid = pn.Column(**room(1))

    def __panel__(self) -> pn.Column:
        return self._grid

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
            self._grid[:] = [plate.map.__panel__() for plate in self._plates.values()]
        columns = best_columns(len(names), self.subject.region.aspect, *_LAPTOP_PIXELS[charts])
        self._grid.styles = room(1.48)["styles"] | {
            "display": "grid",
            "grid-template-columns": f"repeat({columns}, minmax(0, 1fr))",
            "grid-template-rows": f"repeat({ceil(len(names) / columns)}, minmax(0, 1fr))",
            "grid-auto-rows": "0",
        }

    def _plate(self, name: str) -> Plate:
        plate = Plate(name, self.subject, self._look, self._zoom)
        plate.map.__panel__().margin = 0
        plate.figure.on_event(Tap, self._tapped)
        return plate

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
        shore = max(view.east - view.west, view.north - view.south) > COAST_DEGREES
        with pn.io.hold():
            for name, layer in shown.layers.items():
                self._plates[name].paint(layer, tiles, dimmed, shore)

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
        across = width / columns - _BORDERS["left"] - _BORDERS["right"]
        down = height / ceil(count / columns) - _BORDERS["top"] - _BORDERS["bottom"]
        return min(across / aspect, down)

    return max(range(1, count + 1), key=drawn_height)
