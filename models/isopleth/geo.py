"""Positions on the sphere. Arguments are degrees, latitude first; distances are km."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

EARTH_RADIUS_KM = 6371.0088


def wrap_longitude(lon: ArrayLike, centre: float = 0.0) -> NDArray[np.float64]:
    """The same meridians, written within [centre - 180, centre + 180)."""
    lon = np.asarray(lon, dtype=np.float64)
    return lon - 360.0 * np.floor((lon - centre + 180.0) / 360.0)


def central_longitude(lon: ArrayLike) -> float:
    """The middle of the shortest arc that holds every longitude: the seam falls in the widest gap.

    >>> central_longitude([160, -160, 175])
    -180.0
    """
    meridians = np.unique(wrap_longitude(lon))
    meridians = meridians[np.isfinite(meridians)]
    gaps = np.diff(meridians, append=meridians[0] + 360.0)
    widest = np.argmax(gaps)
    return float(wrap_longitude(meridians[widest] + gaps[widest] / 2 + 180.0))


def cartesian_km(lat: ArrayLike, lon: ArrayLike) -> NDArray[np.float64]:
    """Earth-centred x, y, z on a new last axis; the distance between two is the chordal one."""
    phi, lam = np.broadcast_arrays(np.radians(lat), np.radians(lon))
    unit = [np.cos(phi) * np.cos(lam), np.cos(phi) * np.sin(lam), np.sin(phi)]
    return EARTH_RADIUS_KM * np.stack(unit, axis=-1).astype(np.float64)


def distance_km(
    lat_a: ArrayLike, lon_a: ArrayLike, lat_b: ArrayLike, lon_b: ArrayLike
) -> NDArray[np.float64]:
    """Great-circle distance."""
    chord = np.linalg.norm(cartesian_km(lat_a, lon_a) - cartesian_km(lat_b, lon_b), axis=-1)
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(chord / (2 * EARTH_RADIUS_KM), 1.0))


def place_name(lat: float, lon: float) -> str:
    """A position as people write it.

    >>> place_name(-2.04, 250)
    '2.0°S 110.0°W'
    """
    east = float(wrap_longitude(lon))
    return f"{abs(lat):.1f}°{'NS'[int(lat < 0)]} {abs(east):.1f}°{'EW'[int(east < 0)]}"
