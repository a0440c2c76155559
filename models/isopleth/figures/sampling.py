"""Values on any grid or at any places, in a form that a flat map can draw."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import KDTree

from isopleth.geo import cartesian_km, central_longitude, wrap_longitude
from isopleth.io.grids import cell_positions

Floats = NDArray[np.floating]
Extent = tuple[float, float, float, float]
"""West, east, south and north, with west < east even across the dateline."""

_MOST_PLACES = 20_000


class Picture(NamedTuple):
    """Values at places or, if they have two axes, on even steps of `lat` and `x`."""

    lat: Floats
    x: Floats
    """Longitude, carried on past 180 so that the data has no seam."""
    values: Floats

    @property
    def extent(self) -> Extent:
        """The outer edges of a grid's cells, or the places with a margin."""
        if self.values.ndim == 1:
            return around(self.lat, self.x)
        return *_edges(self.x), *_edges(self.lat)


def _edges(centres: Floats) -> tuple[float, float]:
    half = np.ptp(centres) / (2 * len(centres) - 2) if len(centres) > 1 else 0.5
    return float(centres.min() - half), float(centres.max() + half)


def unbroken(lon: ArrayLike) -> Floats:
    """Longitudes with their seam in the widest gap."""
    return wrap_longitude(lon, float(wrap_longitude(central_longitude(lon), 60)))


def around(lat: ArrayLike, lon: ArrayLike, margin: float = 0.07) -> Extent:
    """The extent of some places, and `margin` of its longer side around them."""
    y, x = np.asarray(lat, float), unbroken(lon)
    pad = margin * (max(np.ptp(x), np.ptp(y)) or 30.0)
    side = min(pad / max(0.2, np.cos(np.radians(y.mean()))), (360 - np.ptp(x)) / 2)
    return x.min() - side, x.max() + side, max(y.min() - pad, -90.0), min(y.max() + pad, 90.0)


def usual_range(values: ArrayLike) -> tuple[float, float]:
    """Limits for a colour bar that a few wild values do not stretch."""
    finite = np.asarray(values)[np.isfinite(values)]
    low, high = np.quantile(finite, [0.02, 0.98], method="nearest") if len(finite) else (0, 1)
    margin = 0.0 if high > low else abs(low) / 10 or 1.0
    return float(low - margin), float(high + margin)


def preview(array: xr.DataArray, side: int) -> Picture:
    """Each place's mean, or a grid's last time on at most `side` cells each way."""
    if "obs" in array.dims:
        table = pd.DataFrame({"lat": array["lat"], "lon": array["lon"], "value": array})
        means = table.groupby(["lat", "lon"])["value"].mean()
        means = means.dropna() if means.notna().any() else means
        places = means.iloc[:: len(means) // _MOST_PLACES + 1].reset_index().to_numpy(float)
        return Picture(places[:, 0], unbroken(places[:, 1]), places[:, 2])
    array = array.isel(time=-1) if "time" in array.dims else array
    return _from_axes(array, side) if "lat" in array.dims else _from_cells(array, side)


def previews(layers: Sequence[xr.DataArray], side: int) -> list[Picture]:
    """The `preview` of each layer of one grid. Its cells are looked up once for all."""
    first = layers[0]
    cells = preview(first.copy(data=np.arange(first.size).reshape(first.shape)), side)
    outside, index = np.isnan(cells.values), np.nan_to_num(cells.values).astype(np.intp)
    taken = (np.where(outside, np.nan, layer.values.take(index)) for layer in layers)
    return [cells._replace(values=values) for values in taken]


def _from_axes(array: xr.DataArray, side: int) -> Picture:
    steps, nearest = {}, {}
    for name in ("lat", "lon"):
        axis = array[name].values.astype(float)
        even = len(axis) < 3 or np.allclose(np.diff(axis), axis[1] - axis[0], rtol=0.01)
        steps[name] = np.linspace(axis[0], axis[-1], min(len(axis), side) if even else side)
        nearest[name] = np.interp(steps[name], axis, np.arange(len(axis))).round().astype(int)
    values = array.isel(nearest).transpose("lat", "lon").values.astype(float)
    return Picture(steps["lat"], steps["lon"], values)


def _from_cells(array: xr.DataArray, side: int) -> Picture:
    """A projected or curvilinear grid: each new cell takes the nearest old one's value."""
    array = array.thin({dim: -(-size // side) for dim, size in array.sizes.items()})
    lat, lon = (each.transpose(*array.dims).values for each in cell_positions(array))
    points, placed = cartesian_km(lat, lon), np.isfinite(lat) & np.isfinite(lon)
    if min(array.shape) < 2:
        return Picture(lat[placed], unbroken(lon[placed]), array.values[placed].astype(float))
    reach = 0.6 * np.hypot(*np.linalg.norm(np.gradient(points, axis=(0, 1)), axis=-1))
    west, east, south, north = around(lat[placed], lon[placed], 0.5 / max(array.shape))
    rows, columns = np.linspace(south, north, side), np.linspace(west, east, side)
    away, nearest = KDTree(points[placed], balanced_tree=False).query(
        cartesian_km(rows[:, None], columns), distance_upper_bound=np.nanmax(reach)
    )
    nearest = nearest.clip(max=placed.sum() - 1)
    values = np.where(away <= reach[placed][nearest], array.values[placed][nearest], np.nan)
    return Picture(rows, columns, values)
