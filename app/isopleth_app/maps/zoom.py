"""Maps that share one zoom, and rasters that are drawn again, at screen resolution, as it moves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from bokeh.events import RangesUpdate, Reset
from bokeh.models import CustomJS, Range1d
from bokeh.plotting import figure
from numpy.typing import NDArray

from isopleth_app.maps.layers import Raster
from isopleth_app.maps.region import Region

SETTLE_MS = 90
"""How long the zoom must rest before the server is asked for sharper pixels."""

_OPENING_PIXELS = 256, 256
_MOST_PIXELS = 2560
_SURROUND_PIXELS = 128
_BLEED_PIXELS = 4

# Bokeh's own `match_aspect` lets go once a user has zoomed, and maps then stretch when resized.
_KEEP_SHAPE = """
const {inner_width: width, inner_height: height} = plot
if (!(width > 1 && height > 1)) return
const now = [x.start, x.end, y.start, y.end]
x.wanted = cb_obj.event_name == "reset" ? home : String(now) == x.fitted ? x.wanted : now
if (cb_obj.event_name != "rangesupdate") {
  const [west, east, south, north] = x.wanted
  const half = Math.max((east - west) * squeeze / width, (north - south) / height) / 2
  const [cx, dx] = [(west + east) / 2, half * width / squeeze]
  const [cy, dy] = [(south + north) / 2, half * height]
  x.setv({start: cx - dx, end: cx + dx})
  y.setv({start: cy - dy, end: cy + dy})
  x.fitted = String([x.start, x.end, y.start, y.end])
}
clearTimeout(x.timer)
x.timer = setTimeout(() => { x.tags = [x.start, x.end, y.start, y.end, width, height] }, settle)
"""


@dataclass(frozen=True)
class Tile:
    """A part of the map, and its size in pixels."""

    window: Region
    rows: int
    columns: int


class Zoom:
    """One pair of ranges for maps of equal size. `moved` is called once they have come to rest."""

    def __init__(self, region: Region, moved: Callable[[], None]) -> None:
        self._region, self._moved = region, moved
        self.window, self._pixels = region, _OPENING_PIXELS
        self._x, self._y = Range1d(region.west, region.east), Range1d(region.south, region.north)
        self._x.on_change("tags", self._settled)

    def follow(self, plot: figure) -> None:
        """Make a map share the zoom."""
        region = self._region
        plot.update(x_range=self._x, y_range=self._y, match_aspect=False, reset_policy="event_only")
        home = [region.west, region.east, region.south, region.north]
        given = {"x": self._x, "y": self._y, "home": home, "squeeze": region.squeeze}
        keep_shape = CustomJS(args=given | {"plot": plot, "settle": SETTLE_MS}, code=_KEEP_SHAPE)
        for size in "inner_width", "inner_height":
            plot.js_on_change(size, keep_shape)
        for event in RangesUpdate, Reset:
            plot.js_on_event(event, keep_shape)

    def tiles(self, extent: Region) -> list[Tile]:
        """Cover a raster's extent: sharply where it is in view, coarsely around that for a pan."""
        view, (width, height) = self.window, self._pixels
        dx = _BLEED_PIXELS * (view.east - view.west) / width
        dy = _BLEED_PIXELS * (view.north - view.south) / height
        west, east = np.clip([view.west - dx, view.east + dx], extent.west, extent.east).tolist()
        south, north = np.clip(
            [view.south - dy, view.north + dy], extent.south, extent.north
        ).tolist()
        around = (
            Region(extent.west, west, extent.south, extent.north),
            Region(east, extent.east, extent.south, extent.north),
            Region(west, east, extent.south, south),
            Region(west, east, north, extent.north),
        )
        tiles = [
            _tile(Region(west, east, south, north), view, width, height),
            *(_tile(part, extent, _SURROUND_PIXELS, _SURROUND_PIXELS) for part in around),
        ]
        return [tile for tile in tiles if tile.rows and tile.columns]

    def _settled(self, attr: str, old: object, new: list[float]) -> None:
        west, east, south, north, *pixels = new
        if np.isfinite(new).all() and west < east and south < north:
            self.window = Region(west, east, south, north)
            self._pixels = tuple(np.clip(pixels, 1, _MOST_PIXELS).astype(int).tolist())
            self._moved()


def _tile(part: Region, whole: Region, width: int, height: int) -> Tile:
    rows = height * (part.north - part.south) / (whole.north - whole.south)
    columns = width * (part.east - part.west) / (whole.east - whole.west)
    return Tile(part, int(np.ceil(rows - 1e-6)), int(np.ceil(columns - 1e-6)))


def show_tiles(
    raster: Raster,
    tiles: Sequence[Tile],
    painted: Sequence[tuple[NDArray[np.float32], NDArray[np.uint8]]],
) -> None:
    """Fill a raster with tiles, given the values and the colours of each."""
    windows = [tile.window for tile in tiles]
    raster.source.data = {
        "image": [np.ascontiguousarray(rgba).view(np.uint32)[..., 0] for _, rgba in painted],
        "value": [values for values, _ in painted],
        "x": [each.west for each in windows],
        "y": [each.south for each in windows],
        "dw": [each.east - each.west for each in windows],
        "dh": [each.north - each.south for each in windows],
    }
