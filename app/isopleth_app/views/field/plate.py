"""One map of the Field tab."""

import numpy as np
from bokeh.models import AdaptiveTicker, BasicTicker, FixedTicker, NoOverlap, PlainText, Title
from bokeh.transform import transform

from isopleth_app.maps.geomap import GeoMap
from isopleth_app.maps.links import Links
from isopleth_app.maps.warp import Indices
from isopleth_app.maps.zoom import Tile, Zoom, show_tiles
from isopleth_app.views.field.layers import Layer
from isopleth_app.views.field.sheets import Sheet

DIMMED = 0.13
"""The opacity of what lies outside the cluster that is lit up."""

BORDERS = {"left": 22, "right": 6, "top": 24, "bottom": 62}
_MARKER_TOOLTIPS = [
    ("Station", "@name"),
    ("Observed", "@observed"),
    ("Predicted", "@prediction ± @std"),
    ("Rows averaged", "@rows"),
]
_MARKER_COLUMNS = ["name", "observed", "prediction", "std", "rows"]


class Plate:
    """One map. Its borders are fixed, since maps that share a zoom must be the same size."""

    def __init__(self, name: str, geomap: GeoMap, zoom: Zoom) -> None:
        self.map, plot = geomap, geomap.figure
        geomap.__panel__().margin = 0
        self._shore = list(plot.renderers[:3])
        self._title = PlainText(text="")
        plot.update(name=f"{name} map", title=Title(text=self._title))
        plot.update(toolbar_inner=True, toolbar_location="right")
        plot.update(**{f"min_border_{side}": size for side, size in BORDERS.items()})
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
