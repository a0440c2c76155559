"""Which cell of a grid lies under each pixel of a map, whatever the grid's projection.

Each pixel looks up its own cell, so the work follows the screen's size and not the grid's, and a
pixel holds a cell's true value: an average would mix classes and shrink residuals.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyproj
import xarray as xr
from numpy.typing import NDArray
from scipy.spatial import KDTree

from isopleth.geo import cartesian_km, wrap_longitude
from isopleth.io.grids import cell_positions
from isopleth_app.maps.region import Floats, Region

Indices = NDArray[np.intp]

OUTSIDE = -1
_MESH_PIXELS = 16
_MOST_BEND_CELLS = 0.1
_OUTLINE_POINTS = 200
_ALL_ROUND_DEGREES, _POLAR_DEGREES = 345, 85


class Warp:
    """Places a grid: on latitude and longitude, projected, or curvilinear. `region` holds it."""

    def __init__(self, grid: xr.DataArray) -> None:
        self._find: Callable[[Floats, Floats], Indices]
        if "lat" in grid.dims:
            lat, lon = _edges(grid["lat"].values), _edges(grid["lon"].values)
            self.region = Region(lon[0], lon[-1], max(lat[0], -90), min(lat[-1], 90))
            self._find = partial(_geographic, lat, lon)
        elif "lat" in grid.coords:
            north, east = (each.to_numpy().astype(float) for each in cell_positions(grid))
            self.region, self._find = (
                _around(north, east, 1 / min(north.shape)),
                _Nearest(north, east),
            )
        else:
            y, x = _edges(grid["y"].values), _edges(grid["x"].values)
            crs = pyproj.CRS.from_cf(grid["spatial_ref"].attrs)
            project = pyproj.Transformer.from_crs("EPSG:4326", crs, always_xy=True)
            mesh = np.meshgrid(
                *(np.linspace(each[0], each[-1], _OUTLINE_POINTS) for each in (x, y))
            )
            east, north = project.transform(mesh[0], mesh[1], direction="INVERSE")
            self.region = _around(north, east, 0.0)
            self._find = partial(_projected, project, crs.is_geographic, y, x)

    def cells(self, window: Region, rows: int, columns: int) -> Indices:
        """The flat index of the cell under each pixel of a window, south row first, or OUTSIDE."""
        lat = window.south + (np.arange(rows) + 0.5) * (window.north - window.south) / rows
        lon = window.west + (np.arange(columns) + 0.5) * (window.east - window.west) / columns
        return self._find(lat, lon)

    def cell_at(self, lat: float, lon: float) -> int:
        """The flat index of the cell at a place, or OUTSIDE."""
        return int(self._find(np.array([lat]), np.array([lon]))[0, 0])


def pick(values: NDArray[np.number], cells: Indices) -> NDArray[np.float32]:
    """The values of these cells, with NaN outside the grid."""
    picked = values.take(cells).astype(np.float32, copy=False)
    picked[cells == OUTSIDE] = np.nan
    return picked


def _around(lat: Floats, lon: Floats, margin: float) -> Region:
    on_earth = np.isfinite(lat) & np.isfinite(lon)
    region = Region.around(lat[on_earth], lon[on_earth], margin)
    if region.east - region.west < _ALL_ROUND_DEGREES:
        return region
    # No sample falls on the pole itself, or on every meridian.
    north, south = (90 if each > _POLAR_DEGREES else each for each in (region.north, -region.south))
    return Region(-180, 180, -south, north)


def _edges(centres: Floats) -> Floats:
    padded = np.pad(centres.astype(float), 1, "reflect", reflect_type="odd")
    return (padded[1:] + padded[:-1]) / 2 if len(centres) > 1 else padded[0] + np.array([-0.5, 0.5])


def _along(edges: Floats, values: Floats) -> Indices:
    """Which interval holds each value. The edges may rise or fall."""
    sign = np.sign(edges[-1] - edges[0])
    index = np.searchsorted(sign * edges, sign * values, "right") - 1
    return np.where(index < len(edges) - 1, index, OUTSIDE)


def _flat(rows: Indices, columns: Indices, width: int) -> Indices:
    return np.where((rows < 0) | (columns < 0), OUTSIDE, rows * width + columns)


def _geographic(lat_edges: Floats, lon_edges: Floats, lat: Floats, lon: Floats) -> Indices:
    columns = _along(lon_edges, wrap_longitude(lon, lon_edges[0] + 180))
    return _flat(_along(lat_edges, lat)[:, None], columns, len(lon_edges) - 1)


def _projected(
    project: pyproj.Transformer, in_degrees: bool, y: Floats, x: Floats, lat: Floats, lon: Floats
) -> Indices:
    def exactly(lat: Floats, lon: Floats) -> Floats:
        east, north = project.transform(*np.meshgrid(wrap_longitude(lon), lat))
        return np.array([north, wrap_longitude(east, (x[0] + x[-1]) / 2) if in_degrees else east])

    # Projecting is slow, so where the projection barely bends it is interpolated from a mesh.
    knots = [np.linspace(each[0], each[-1], len(each) // _MESH_PIXELS + 3) for each in (lat, lon)]
    with np.errstate(invalid="ignore"):
        mesh = exactly(*knots)
        bend = np.max([np.abs(np.diff(mesh, 2, axis)).max() for axis in (1, 2)])
        smooth = bend < _MOST_BEND_CELLS * min(abs(x[1] - x[0]), abs(y[1] - y[0]))
        north, east = (
            _spread(_spread(mesh, len(lon), 2), len(lat), 1) if smooth else exactly(lat, lon)
        )
    return _flat(_along(y, north), _along(x, east), len(x) - 1)


def _spread(mesh: Floats, count: int, axis: int) -> Floats:
    """Linear interpolation to `count` even steps along an axis."""
    place = np.linspace(0, mesh.shape[axis] - 1, count)
    before = np.minimum(place.astype(np.intp), mesh.shape[axis] - 2)
    share = (place - before).reshape(-1, *[1] * (mesh.ndim - 1 - axis))
    return mesh.take(before, axis) + share * np.diff(mesh, axis=axis).take(before, axis)


class _Nearest:
    """For a grid that gives each cell's position and no projection."""

    def __init__(self, lat: Floats, lon: Floats) -> None:
        centres = cartesian_km(lat, lon)
        steps = [np.linalg.norm(np.gradient(centres, axis=axis), axis=-1) for axis in (0, 1)]
        known = np.flatnonzero(np.isfinite(lat + lon))
        reach = 0.55 * np.hypot(*steps).ravel()[known]
        self._tree = KDTree(centres.reshape(-1, 3)[known])
        self._cells = np.append(known, OUTSIDE)
        self._reach = np.append(np.nan_to_num(reach, nan=np.nanmedian(reach)), 0)

    def __call__(self, lat: Floats, lon: Floats) -> Indices:
        places = cartesian_km(lat[:, None], lon)
        away, nearest = self._tree.query(places, distance_upper_bound=self._reach.max())
        return np.where(away <= self._reach[nearest], self._cells[nearest], OUTSIDE)
