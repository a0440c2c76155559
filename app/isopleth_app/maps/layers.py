"""What a map draws over its land. Each layer is built once, and after that only its data changes,
which costs a thirtieth of drawing it anew."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from bokeh.events import Tap
from bokeh.models import ColorBar, ColumnDataSource, HoverTool, LinearColorMapper, PlainText
from bokeh.plotting import figure
from numpy.typing import ArrayLike, NDArray

from isopleth_app.look import Scale
from isopleth_app.maps.region import Floats, Region

Tooltips = Sequence[tuple[str, str]]
"""Bokeh's (label, template) pairs. Users' text goes in a column, never in a template."""

_CLICK_PIXELS = 14


class Key:
    """A colour bar, and the mapper that colours a layer by it."""

    def __init__(self, plot: figure, side: str) -> None:
        self.mapper = LinearColorMapper(palette=["grey"], low=0, high=1, nan_color="#00000000")
        size = {"height": 9} if side == "below" else {"width": 10}
        self._title = PlainText(text="")
        self.bar = ColorBar(color_mapper=self.mapper, title=self._title, padding=4, **size)
        self.bar.visible = False
        plot.add_layout(self.bar, side)
        self._scale: Scale | None = None

    def show(self, scale: Scale | None, bar: bool = True) -> None:
        """Use this scale. The bar is hidden for None, or if another shows the same."""
        self.bar.visible = bar and scale is not None
        if scale is not None and scale != self._scale:
            if self._scale is None or scale.palette != self._scale.palette:
                self.mapper.palette = scale.palette  # Bokeh checks every colour, which is slow
            self._scale, self._title.text = scale, scale.title
            self.mapper.update(low=scale.low, high=scale.high)


class Raster:
    """Values on a regular grid of latitude and longitude."""

    def __init__(self, plot: figure, name: str, tooltips: Tooltips) -> None:
        self.source = ColumnDataSource({k: [] for k in ("image", "value", "x", "y", "dw", "dh")})
        self.source.name = name
        self.renderer = plot.image_rgba(
            source=self.source, image="image", x="x", y="y", dw="dw", dh="dh", level="image"
        )
        _hover(plot, self.renderer, tooltips)

    def show(
        self,
        extent: Region,
        values: NDArray[np.floating],
        rgba: NDArray[np.uint8],
    ) -> None:
        """Fill `extent`, south row first, with these colours. Hovering reads the values."""
        self.source.data = {
            "image": [np.ascontiguousarray(rgba).view(np.uint32)[..., 0]],
            "value": [values.astype(np.float32)],
            "x": [extent.west],
            "y": [extent.south],
            "dw": [extent.east - extent.west],
            "dh": [extent.north - extent.south],
        }


class Points:
    """Markers at places."""

    def __init__(
        self,
        plot: figure,
        region: Region,
        name: str,
        columns: Sequence[str],
        tooltips: Tooltips,
        **style: Any,
    ) -> None:
        self._plot, self._region = plot, region
        self.source = ColumnDataSource({key: [] for key in ("x", "y", *columns)}, name=name)
        self.renderer = plot.scatter("x", "y", source=self.source, **style)
        _hover(plot, self.renderer, tooltips)

    def show(self, lat: ArrayLike, lon: ArrayLike, **columns: Any) -> None:
        """Draw these places, with a value of each column for each."""
        if len(self.source.data["x"]) or np.size(lat):
            self.source.data = {"x": self._region.x(lon), "y": np.asarray(lat, float), **columns}

    def on_click(self, callback: Callable[[int], object]) -> None:
        """Call back with the index of the marker nearest to a click, if one is near."""

        def clicked(tap: Tap) -> None:
            data, plot = self.source.data, self._plot
            pixels_per_degree = plot.inner_height / (plot.y_range.end - plot.y_range.start)
            east = (np.asarray(data["x"]) - tap.x) * self._region.squeeze
            away: Floats = np.hypot(east, np.asarray(data["y"]) - tap.y) * pixels_per_degree
            if len(away) and away.min() <= _CLICK_PIXELS:
                callback(int(away.argmin()))

        self._plot.on_event(Tap, clicked)


def _hover(plot: figure, renderer: Any, tooltips: Tooltips) -> None:
    if tooltips:
        # A marker's tooltip opens above and a raster's below, so that neither hides the other.
        side = "below" if renderer.level == "image" else "above"
        options = {
            "attachment": side,
            "visible": False,
            "limit": 1,
            "formatters": {"@time": "datetime"},
        }
        plot.add_tools(HoverTool(renderers=[renderer], tooltips=list(tooltips), **options))
