"""The part of the globe that a map opens on, and the land to draw for it.

Maps are equirectangular. x is longitude, carried on past 180 so that the data has no seam.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from isopleth.figures.land import coast_scale, squeeze
from isopleth.figures.sampling import around
from isopleth.geo import wrap_longitude
from isopleth_data import coastlines

Floats = NDArray[np.floating]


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
        return cls(*map(float, around(lat, lon, margin)))

    def x(self, lon: ArrayLike) -> Floats:
        """Where longitudes are drawn."""
        return wrap_longitude(lon, (self.west + self.east) / 2)

    @property
    def squeeze(self) -> float:
        """The length of a degree of longitude over one of latitude, in the middle."""
        return squeeze(self.south, self.north)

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
        scale = coast_scale(size)
        points = coastlines(kind, scale)
        middle = np.array([self.west + self.east, self.south + self.north]) / 2
        points = np.concatenate(
            [np.vstack([np.add(points, (turn, 0)), (np.nan, np.nan)]) for turn in (-360, 0, 360)]
        )
        gap, away = np.isnan(points[:, 0]), np.abs(points - middle)
        shape, nearby = gap.cumsum(), (away < 1.5 * size + 3).all(axis=1)
        wanted = np.bincount(shape, away[:, 0] <= 180) > 0
        keep = ~gap
        if scale == "50m":
            wanted &= (np.bincount(shape, nearby) > 0) | (np.bincount(shape) > 150)
            keep = nearby | np.roll(gap, 1) | np.roll(gap, -1) | (np.arange(len(gap)) % 12 == 0)
        return points[wanted[shape] & (keep | gap)][1:].astype(np.float32)
