"""What the page's maps and the printed ones decide alike about the land."""

from functools import cache
from typing import Literal

import numpy as np
import shapely
from numpy.typing import ArrayLike

from isopleth.geo import wrap_longitude
from isopleth_data import coastlines

COAST_DEGREES = 1.5
"""The coastlines are too coarse for a map smaller than this."""
_FINE_BELOW_DEGREES = 70
_PLACES_TESTED = 500


def coast_scale(size_degrees: float) -> Literal["50m", "110m"]:
    """The coastlines that suit a map whose longer side is this long."""
    return "50m" if size_degrees < _FINE_BELOW_DEGREES else "110m"


def squeeze(south: float, north: float) -> float:
    """The length of a degree of longitude over one of latitude, in the middle of a map."""
    return max(0.2, float(np.cos(np.radians((south + north) / 2))))


def mostly_at_sea(lat: ArrayLike, lon: ArrayLike) -> bool:
    """Whether most of these places lie off the land.

    >>> mostly_at_sea([0, 2, 50], [250, 165, 10]), mostly_at_sea([0, 48, 50], [250, 9, 10])
    (True, False)
    """
    some = slice(None, None, np.size(lat) // _PLACES_TESTED + 1)
    places = shapely.points(wrap_longitude(np.asarray(lon)[some]), np.asarray(lat)[some])
    return len(set(_land().query(places, "within")[0])) < len(places) / 2


@cache
def _land() -> shapely.STRtree:
    points = coastlines("land", "50m")
    gap = np.isnan(points[:, 0])
    ring = np.unique(gap.cumsum()[~gap], return_inverse=True)[1]
    return shapely.STRtree(shapely.polygons(shapely.linearrings(points[~gap], indices=ring)))
