"""A box of latitude and longitude, which may cross the dateline."""

from collections.abc import Sequence

import numpy as np

from isopleth import geo
from isopleth.errors import InputError

Region = Sequence[float | str] | str
"""South, north, west and east in degrees: (-20, 20, 160, -160) or "20S,20N,160E,160W"."""

# Coordinates stored in single precision miss a round edge by about this much.
_EDGE_DEGREES = 2e-5


def bounds(region: Region) -> list[float]:
    """South, north, west and east as signed degrees.

    >>> bounds("20S, 20n, 160E, 160W")
    [-20.0, 20.0, 160.0, -160.0]
    """
    mend = f"The region {region!r} must be south, north, west, east, such as -20,20,160E,160W."
    words = region.split(",") if isinstance(region, str) else region
    try:
        south, north, west, east = (
            float(text.rstrip(letters).rstrip("° ")) * (-1 if text.endswith(("S", "W")) else 1)
            for text, letters in zip(
                (str(word).strip().upper() for word in words), ["NS", "NS", "EW", "EW"], strict=True
            )
        )
    except (TypeError, ValueError) as error:
        raise InputError(mend) from error
    if not (-90 <= south <= north <= 90 and np.isfinite(west + east)):
        raise InputError(mend)
    return [south, north, west, east]


def inside(lat: np.ndarray, lon: np.ndarray, region: Region | None) -> np.ndarray:
    """Which positions lie in the region, edges included. At least one does."""
    if region is None:
        return np.isfinite(lat + lon)
    south, north, west, east = bounds(region)
    width = 360 if east - west >= 360 else (east - west) % 360
    chosen = (lat >= south - _EDGE_DEGREES) & (lat <= north + _EDGE_DEGREES)
    chosen &= (lon - west + _EDGE_DEGREES) % 360 <= width + 2 * _EDGE_DEGREES
    if not chosen.any():
        centred = geo.wrap_longitude(lon, geo.central_longitude(lon))
        edges = geo.wrap_longitude([np.nanmin(centred), np.nanmax(centred)])
        raise InputError(
            f"The region {region!r} (south, north, west, east) is empty. Choose one within "
            f"{np.nanmin(lat):g}, {np.nanmax(lat):g}, {edges[0]:g}, {edges[1]:g}."
        )
    return chosen
