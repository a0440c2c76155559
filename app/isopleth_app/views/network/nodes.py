"""A network's nodes on a map: as dots or, for a large grid, as an image."""

from collections.abc import Callable
from dataclasses import astuple
from typing import Any

import numpy as np
import pandas as pd
from bokeh.events import Tap
from bokeh.transform import transform
from numpy.typing import ArrayLike

from isopleth.figures.cells import PALE, Cells
from isopleth.geo import place_name
from isopleth_app.look import BASELINE, Scale
from isopleth_app.maps.geomap import GeoMap
from isopleth_app.maps.layers import Key, Tooltips
from isopleth_app.maps.region import Region

_NO_LINKS = f"{BASELINE}55"


def names_of(nodes: pd.DataFrame) -> list[str]:
    """What to call each node."""
    if "station" in nodes:
        return [str(name) for name in nodes["station"]]
    return list(map(place_name, nodes["lat"], nodes["lon"]))


class NodeDots:
    """The places and names go to the browser once."""

    def __init__(
        self,
        geomap: GeoMap,
        name: str,
        nodes: pd.DataFrame,
        tooltips: Tooltips,
        key: Key,
        shrink: float,
    ) -> None:
        key.mapper.nan_color = _NO_LINKS
        style = {"fill_color": transform("colour", key.mapper), "line_color": None}
        self._points = geomap.points(name, ["colour"], [("Node", "@name"), *tooltips], **style)
        blank = np.full(len(nodes), np.nan)
        self._points.show(nodes["lat"], nodes["lon"], name=names_of(nodes), colour=blank)
        self.source, self.on_click = self._points.source, self._points.on_click
        self._size = float(np.clip(135 / np.sqrt(len(nodes)), 2.5, 9)) * shrink

    def show(self, scale: Scale, bold: bool, **columns: ArrayLike) -> None:
        """Colour by `colour`, and hover for the other columns. `bold` nodes outweigh the links."""
        self.source.data.update({k: np.asarray(v, np.float32) for k, v in columns.items()})
        self._points.renderer.glyph.size = self._size * (1.5 if bold else 1)


class NodeImage:
    """A pixel for each cell, which the browser paints at any zoom in one step."""

    def __init__(
        self,
        geomap: GeoMap,
        name: str,
        nodes: pd.DataFrame,
        tooltips: Tooltips,
        key: Key,
        cells: Cells,
    ) -> None:
        self._cells, self._plot = cells, geomap.figure
        raster = geomap.raster(name, [("Node", "@lat{0.0[0]}°N @lon{0.0[0]}°E"), *tooltips])
        self.source, self._glyph, self._key = raster.source, raster.renderer.glyph, key
        self._places = {k: [cells.picture(nodes[k]).values] for k in ("lat", "lon")}
        self._extent = Region(*cells.picture(nodes["lat"]).extent)

    def show(self, scale: Scale, bold: bool, **columns: ArrayLike) -> None:
        """As for dots. The image is pale unless `bold`, so that links and coasts show on it."""
        self._glyph.global_alpha = self._key.bar.scale_alpha = 0.9 if bold else PALE
        images: dict[str, Any] = {k: [self._cells.picture(v).values] for k, v in columns.items()}
        colour = images["colour"][0]
        rgba = scale.rgba(colour)
        rgba[np.isnan(colour) & (self._cells.node >= 0)] = list(bytes.fromhex(_NO_LINKS[1:]))
        images["image"] = [rgba.view(np.uint32)[..., 0]]
        if len(self.source.data["image"]):
            self.source.data.update(images)
        else:
            west, east, south, north = astuple(self._extent)
            frame = {"x": [west], "y": [south], "dw": [east - west], "dh": [north - south]}
            self.source.data = images | frame | self._places

    def on_click(self, callback: Callable[[int], None]) -> None:
        """Call back with the node under a click, if there is one."""

        def clicked(tap: Tap) -> None:
            (lat, x, node), (west, east, south, north) = self._cells, astuple(self._extent)
            if west <= tap.x <= east and south <= tap.y <= north:
                under = node[np.abs(lat - tap.y).argmin(), np.abs(x - tap.x).argmin()]
                if under >= 0:
                    callback(int(under))

        self._plot.on_event(Tap, clicked)
