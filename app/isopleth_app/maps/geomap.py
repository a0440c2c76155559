"""A map with land, borders and true proportions, that needs nothing from the internet."""

from collections.abc import Sequence
from typing import Any, Literal

import holoviews as hv
import holoviews.plotting.bokeh
import panel as pn
from bokeh import models
from bokeh.plotting import figure

from isopleth_app.look import Look
from isopleth_app.maps.layers import Key, Points, Raster, Tooltips
from isopleth_app.maps.region import Region
from isopleth_app.maps.twin import twin
from isopleth_app.parts.layout import plotted

_OUTLINES: tuple[Literal["land", "borders"], ...] = ("land", "borders")
_KEYS = "Arrows pan, + and − zoom, Home resets, Enter picks"
_FOCUSABLE = {"role": "application", "aria-label": f"Map. {_KEYS}"}
# parts/keyboard.js answers the keys, and marks the map that has them.
_FOCUSED = """
:host([aimed]) { outline: 2px solid var(--mui-palette-primary-main); outline-offset: -2px; }
:host([aimed])::before, :host([aimed])::after { position: absolute; pointer-events: none; }
:host([aimed])::before {
  content: ""; left: var(--aim-x); top: var(--aim-y); width: 28px; height: 28px;
  translate: -50% -50%; border: 2px dashed #000; border-radius: 50%; outline: 2px solid #fff;
}
:host([aimed])::after {
  content: attr(aria-label); left: 0; top: 0; padding: 2px 6px; font-size: 12px;
  background: var(--mui-palette-primary-main); color: var(--mui-palette-primary-contrastText);
}
"""
# Bokeh's `match_aspect` lets go once a user has zoomed, and the map would stretch when resized.
_KEEP_SHAPE = """
const {x_range: x, y_range: y, inner_width: width, inner_height: height} = cb_obj
if (!(cb_obj.match_aspect && y.have_updated_interactively && width > 1 && height > 1)) return
const middle = (x.start + x.end) / 2
const half = (y.end - y.start) * width / height / cb_obj.aspect_scale / 2
x.setv({start: middle - half, end: middle + half})
"""
_DEGREES = """
const degrees = +(wraps ? ((tick % 360) + 540) % 360 - 180 : tick).toFixed(5)
const size = Math.abs(degrees)
if (size > 90 && !wraps) return ""
return `${size}°${size % 180 == 0 ? "" : letters[+(degrees > 0)]}`
"""


class GeoMap(pn.viewable.Viewer):
    """Composed once with HoloViews. Views add layers, and then change only the layers' data.

    `land` is "over" to hide sea data behind it, "under" for data on land, and "none" for a scene
    finer than the coastlines. A map shares its zoom with the one it is `linked` to.
    """

    def __init__(
        self,
        region: Region,
        look: Look,
        land: Literal["over", "under", "none"] = "under",
        linked: "GeoMap | None" = None,
    ) -> None:
        super().__init__()
        self.region, self._look = region, look
        self.figure: figure = twin(linked.figure, 3) if linked else _base(region, land != "none")
        self._land, self._coast, self._borders = self.figure.renderers
        self._land.level = "underlay" if land == "over" else "image"
        self._coast.level = self._borders.level = "underlay"
        for renderer in self._land, self._coast, self._borders:
            renderer.visible = land != "none"
        _frame(self.figure, region, linked.figure if linked else None)
        self._watcher = look.param.watch(lambda _: self._recolour(), "dark")
        self._recolour()
        self._pane = plotted(self.figure)

    def __panel__(self) -> pn.pane.Bokeh:
        return self._pane

    def raster(self, name: str, tooltips: Tooltips = ()) -> Raster:
        """Add a gridded layer."""
        return Raster(self.figure, name, tooltips)

    def points(
        self, name: str, columns: Sequence[str] = (), tooltips: Tooltips = (), **style: Any
    ) -> Points:
        """Add a layer of markers, styled as Bokeh's `scatter`."""
        return Points(self.figure, self.region, name, columns, tooltips, **style)

    def key(self, side: Literal["right", "below"] = "right") -> Key:
        """Add a colour bar."""
        return Key(self.figure, side)

    def close(self) -> None:
        """Stop following the theme, so that a map that has been replaced can be freed."""
        self._look.param.unwatch(self._watcher)

    def _recolour(self) -> None:
        colours = self._look.colours
        self.figure.outline_line_color = colours["coast"]
        self._land.glyph.fill_color = colours["land"]
        self._coast.glyph.line_color = self._borders.glyph.line_color = colours["coast"]


def _base(region: Region, has_land: bool) -> figure:
    # Not GeoViews' elements: they reproject even to their own system, which takes four times as
    # long and cuts off the land east of 180.
    shore, frontiers = ([region.outlines(kind)] if has_land else [] for kind in _OUTLINES)
    land = hv.Polygons(shore).opts(line_color=None, backend="bokeh")
    coast = hv.Path(shore).opts(line_width=0.8, backend="bokeh")
    borders = hv.Path(frontiers).opts(line_width=0.4, backend="bokeh")
    options = {"default_tools": [], "show_legend": False}
    layers = (land * coast * borders).opts(responsive=True, backend="bokeh", **options)
    plot = hv.render(layers, backend="bokeh")
    plot.update(output_backend="canvas", title=None, sizing_mode="stretch_both", name="map")
    plot.update(html_attributes=_FOCUSABLE, stylesheets=[_FOCUSED])
    return plot


def _frame(plot: figure, region: Region, linked: figure | None) -> None:
    """Ranges that show the region undistorted at any size, and the tools to move them."""
    corners = plot.scatter([region.west, region.east], [region.south, region.north], size=0)
    x_range, y_range = (
        (linked.x_range, linked.y_range)
        if linked
        else (models.DataRange1d(renderers=[corners], range_padding=0) for _ in "xy")
    )
    plot.update(x_range=x_range, y_range=y_range, match_aspect=True, aspect_scale=region.squeeze)
    for size in "inner_width", "inner_height":
        plot.js_on_change(size, models.CustomJS(code=_KEEP_SHAPE))
    for axis, letters in (plot.xaxis[0], "WE"), (plot.yaxis[0], "SN"):
        arguments = {"letters": letters, "wraps": letters == "WE"}
        axis.formatter = models.CustomJSTickFormatter(args=arguments, code=_DEGREES)
        axis.axis_label, axis.major_label_policy = None, models.NoOverlap()
        axis.ticker = models.AdaptiveTicker(mantissas=[1, 2, 3, 6], desired_num_ticks=6)
    zoom = models.WheelZoomTool(zoom_on_axis=False)
    plot.tools = [models.PanTool(), zoom, models.ResetTool()]
    plot.toolbar.update(logo=None, active_scroll=zoom, autohide=True)
    plot.update(toolbar_location="left", min_border=4, outline_line_alpha=0.4)
