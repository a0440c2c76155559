"""Links between places, as great circles on a map.

Links of one colour and weight form one line with gaps, which the browser paints in one stroke.
"""

from collections.abc import Sequence

import numpy as np
from bokeh.models import ColumnDataSource
from numpy.typing import ArrayLike, NDArray

from isopleth.geo import EARTH_RADIUS_KM, cartesian_km
from isopleth_app.maps.geomap import GeoMap
from isopleth_app.maps.region import Floats, Region

POSITIVE, NEGATIVE = "#d9532c", "#2b83d6"

_WEIGHTS = (0.6, 0.22), (0.8, 0.4), (1.0, 0.65), (1.8, 0.85)
"""The width and opacity of each band of strength, the weakest first."""
_BAND_EDGES = 0.1, 0.3, 0.7
_PIECE_DEGREES = 5.0


class Links:
    """A layer of links. `colours` are those of positive and negative links, or of each `kind`."""

    def __init__(
        self, geomap: GeoMap, name: str, colours: Sequence[str] = (POSITIVE, NEGATIVE)
    ) -> None:
        self._region, self._kinds = geomap.region, len(colours)
        self.renderers = [
            geomap.figure.line(
                source=ColumnDataSource({"x": [], "y": []}, name=f"{name} {kind} {band}"),
                x="x", y="y", color=colour, width=width, alpha=alpha, line_join="bevel",
            )
            for band, (width, alpha) in enumerate(_WEIGHTS)
            for kind, colour in enumerate(colours)
        ]  # fmt: skip

    def show(
        self,
        lat_a: ArrayLike,
        lon_a: ArrayLike,
        lat_b: ArrayLike,
        lon_b: ArrayLike,
        strength: ArrayLike,
        *,
        kind: ArrayLike | None = None,
        strong: float | None = None,
    ) -> None:
        """Draw these links. Those of size `strong`, by default the top twentieth, are heaviest."""
        signed = np.asarray(strength, float)
        size = np.abs(signed)
        if strong is None:
            strong = float(np.quantile(size, 0.95)) if len(size) else 1.0
        band = np.searchsorted(np.multiply(_BAND_EDGES, strong), size)
        style = band * self._kinds + (signed < 0 if kind is None else np.asarray(kind, int))
        x, y, link = great_circles(self._region, lat_a, lon_a, lat_b, lon_b)
        for k, renderer in enumerate(self.renderers):
            own = (style == k)[link]
            if own.any() or len(renderer.data_source.data["x"]):
                renderer.data_source.data = {"x": x[own], "y": y[own]}

    def clear(self) -> None:
        """Draw no links."""
        self.show([], [], [], [], [])


def great_circles(
    region: Region, lat_a: ArrayLike, lon_a: ArrayLike, lat_b: ArrayLike, lon_b: ArrayLike
) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.intp]]:
    """The x, latitude and link of points along each link, with NaN after it and at the seam.

    >>> x, lat, link = great_circles(Region(-180, 180, -90, 90), [0], [179], [0], [-179])
    >>> x.tolist()
    [179.0, 180.0, nan, -180.0, -179.0, nan]
    """
    a, b = (cartesian_km(*end) / EARTH_RADIUS_KM for end in ((lat_a, lon_a), (lat_b, lon_b)))
    cosine = (a * b).sum(axis=1)
    # Every great circle joins opposite points, so those take the one that sets out eastward.
    east = cartesian_km(0, np.add(lon_a, 90.0)) / EARTH_RADIUS_KM
    across = b - cosine[:, None] * a + 1e-12 * east
    sine = np.linalg.norm(across, axis=1)
    angle, across = np.arctan2(sine, cosine), across / sine[:, None]
    # The map bends a link more the nearer it passes to a pole.
    bend = 1 / np.sqrt((1 - np.maximum(a[:, 2] ** 2, b[:, 2] ** 2)).clip(0.1))
    pieces = np.ceil(np.degrees(angle) * bend / _PIECE_DEGREES - 0.01).clip(1).astype(np.intp)
    link = np.repeat(np.arange(len(pieces)), pieces + 2)
    step = np.arange(len(link)) - (np.cumsum(pieces + 2) - pieces - 2)[link]
    along = np.where(step > pieces[link], np.nan, step * (angle / pieces)[link])
    px, py, pz = np.cos(along) * a.T[:, link] + np.sin(along) * across.T[:, link]
    lat = np.degrees(np.arcsin(pz.clip(-1, 1)))
    return _cut(region, region.x(np.degrees(np.arctan2(py, px))), lat, link)


def _cut(
    region: Region, x: Floats, lat: Floats, link: NDArray[np.intp]
) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.intp]]:
    """Take each piece that crosses the seam up to it, and resume it on the other side."""
    before = np.flatnonzero(np.abs(np.diff(x)) > 180)
    after, middle = before + 1, (region.west + region.east) / 2
    side = 180 * np.sign(x[before] - middle)
    near, far = np.abs(middle + side - x[before]), np.abs(middle - side - x[after])
    crossing = lat[before] + (lat[after] - lat[before]) * near / (near + far + 1e-12)
    gap, at = np.full(len(before), np.nan), np.repeat(after, 3)
    return (
        np.insert(x, at, np.c_[middle + side, gap, middle - side].ravel()).astype(np.float32),
        np.insert(lat, at, np.c_[crossing, gap, crossing].ravel()).astype(np.float32),
        np.insert(link, at, link[at]),
    )
