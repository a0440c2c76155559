"""The part of the globe that a map opens on, and the land to draw for it.

Maps are equirectangular. x is longitude, carried on past 180 so that the data has no seam.
"""

from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from isopleth.geo import central_longitude, wrap_longitude
from isopleth_data import coastlines

Floats = NDArray[np.floating]

_FINE_BELOW_DEGREES = 70


@dataclass(frozen=True)
class Region:
    """Degrees, with west < east even across the dateline."""

    west: float
    east: float
    south: float
    north: float

    @classmethod
    def around(cls, lat: ArrayLike, lon: ArrayLike, margin: float = 0.0) -> "Region":
        """The smallest region that holds these places, and `margin` of its longer side around."""
        centre = float(wrap_longitude(central_longitude(lon), 60))
        x, y = wrap_longitude(lon, centre), np.asarray(lat, float)
        pad = margin * (max(np.ptp(x), np.ptp(y)) or 10.0)
        sideways = min(pad / max(0.2, np.cos(np.radians(y.mean()))), (360 - np.ptp(x)) / 2)
        south, north = max(y.min() - pad, -90.0), min(y.max() + pad, 90.0)
        return cls(float(x.min() - sideways), float(x.max() + sideways), float(south), float(north))

    def x(self, lon: ArrayLike) -> Floats:
        """Where longitudes are drawn."""
        return wrap_longitude(lon, (self.west + self.east) / 2)

    @property
    def squeeze(self) -> float:
        """The length of a degree of longitude over one of latitude, in the middle."""
        return max(0.2, float(np.cos(np.radians((self.south + self.north) / 2))))

    @property
    def aspect(self) -> float:
        """Width over height, on the ground."""
        return (self.east - self.west) * self.squeeze / (self.north - self.south)

    def grid(self, cells: int) -> tuple[Floats, Floats]:
        """The latitudes and x of the centres of about so many square cells that tile it."""
        rows = int(np.clip(round(np.sqrt(cells / self.aspect)), 2, cells // 2))
        edges = (
            np.linspace(self.south, self.north, rows + 1),
            np.linspace(self.west, self.east, cells // rows + 1),
        )
        lat, x = ((each[1:] + each[:-1]) / 2 for each in edges)
        return lat, x

    def outlines(self, kind: Literal["land", "borders"]) -> NDArray[np.float32]:
        """(x, lat) rows with NaN between shapes: in detail nearby, and coarse further off.

        The browser paints every point again on each frame.
        """
        size = max(self.east - self.west, self.north - self.south)
        fine = size < _FINE_BELOW_DEGREES
        points = coastlines(kind, "50m" if fine else "110m")
        middle = np.array([self.west + self.east, self.south + self.north]) / 2
        points = np.concatenate(
            [np.vstack([np.add(points, (turn, 0)), (np.nan, np.nan)]) for turn in (-360, 0, 360)]
        )
        gap, away = np.isnan(points[:, 0]), np.abs(points - middle)
        shape, nearby = gap.cumsum(), (away < 1.5 * size + 3).all(axis=1)
        wanted = np.bincount(shape, away[:, 0] <= 180) > 0
        keep = ~gap
        if fine:
            wanted &= (np.bincount(shape, nearby) > 0) | (np.bincount(shape) > 150)
            keep = nearby | np.roll(gap, 1) | np.roll(gap, -1) | (np.arange(len(gap)) % 12 == 0)
        return points[wanted[shape] & (keep | gap)][1:].astype(np.float32)


def mostly_at_sea(lat: ArrayLike, lon: ArrayLike) -> bool:
    """Whether most of these places lie off the land."""
    places = shapely.points(wrap_longitude(lon), lat)
    return len(set(_land().query(places, "within")[0])) < len(places) / 2


@cache
def _land() -> shapely.STRtree:
    points = coastlines("land", "50m")
    gap = np.isnan(points[:, 0])
    ring = np.unique(gap.cumsum()[~gap], return_inverse=True)[1]
    return shapely.STRtree(shapely.polygons(shapely.linearrings(points[~gap], indices=ring)))
