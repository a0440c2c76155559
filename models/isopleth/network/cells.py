"""From a lazy grid to a series for each node: which cells count, and which squares they form."""

from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from isopleth import geo
from isopleth.errors import InputError
from isopleth.io.grids import cell_positions
from isopleth.network.anomalies import MOST_DENSE_NODES
from isopleth.network.region import Region, inside
from isopleth.network.squares import Reader
from isopleth.network.store import Store
from isopleth.network.times import Season, in_named_months, season_rows
from isopleth.progress import Progress, part

# A monthly mean is often stamped with its last daily, 6-hourly, 3-hourly or hourly step.
_CLOSING_HOURS = 12, 18, 21, 23


class Record(NamedTuple):
    """Raw series on common times."""

    store: Store
    time: pd.Index
    nodes: pd.DataFrame
    """lat, lon, area and perhaps station."""
    dropped: dict[str, int]
    notes: list[str]
    lowest: float = -np.inf
    """No value was lower before averaging, which can take a dry square with a gap below zero."""


def grid_record(
    field: xr.DataArray,
    region: Region | None,
    season: Season | None,
    coarsen: float | None,
    most_nodes: int,
    progress: Progress,
) -> Record:
    """The cells of a region that vary, averaged in squares of `coarsen` cells a side.

    Without `coarsen`, the squares are the smallest that leave at most `most_nodes`.
    """
    if coarsen is not None and (coarsen < 1 or coarsen % 1):
        raise InputError(f"coarsen must be a whole number of cells, 1 or more, not {coarsen}.")
    field = _time_by_space(field)
    places, lat, lon, chosen = _box(field, region)
    notes: list[str] = []
    time = in_named_months(field.indexes["time"], _CLOSING_HOURS, notes)
    times = season_rows(time, season)
    reader, cells = Reader(field.data, times), np.flatnonzero(chosen)
    mean, low, high = reader.survey(places[cells], part(progress, 0, 0.5))
    empty, varies = np.isnan(mean), high > low
    dropped = {"empty": int(empty.sum()), "constant": int((~empty & ~varies).sum())}
    cells, mean = cells[varies], mean[varies]
    row, column = np.divmod(cells, lat.shape[1])
    for side in count(int(coarsen or 1)):
        squares, node = np.unique(row // side * lat.shape[1] + column // side, return_inverse=True)
        if coarsen or len(squares) <= most_nodes:
            break
    area = _areas(lat, lon)[cells]
    weights = sparse.csr_array((area, (np.arange(len(cells)), node)), (len(cells), len(squares)))
    nodes = _nodes(lat.ravel()[cells], lon.ravel()[cells], weights)
    store = reader.means(places[cells], node, area, mean, part(progress, 0.5, 1))
    notes += [f"Averaged {len(cells):,} cells in squares of {side} by {side}."] * (side > 1)
    if side > 1 and not coarsen:
        solver = ", and solver to neighbourhood," * (len(cells) > MOST_DENSE_NODES)
        notes.append(f"Set coarsen to 1{solver} to keep every cell.")
    return Record(store, time[times], nodes, dropped, notes, low[varies].min(initial=np.inf))


def _time_by_space(field: xr.DataArray) -> xr.DataArray:
    """The field on time and the map's two axes."""
    space = ("lat", "lon") if "lat" in field.dims else ("y", "x")
    if "time" not in field.dims or not hasattr(field.indexes.get("time"), "month"):
        raise InputError(f"{field.name!r} has no dates. A network needs a series at each place.")
    for dim in set(field.dims) - {"time", *space}:
        if field.sizes[dim] > 1:
            raise InputError(f"{field.name!r} has {field.sizes[dim]} of {dim!r}. Select one first.")
        field = field.isel({dim: 0})
    return field.transpose("time", *space)


def _box(
    field: xr.DataArray, region: Region | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The rows and columns that touch the region, south to north and west to east without a seam.

    For each of their cells: its number in the field, its position, and whether it is in the region.
    """
    lat, lon = np.broadcast_arrays(*map(np.asarray, cell_positions(field)))
    chosen = inside(lat, lon, region)
    rows, columns = np.flatnonzero(chosen.any(axis=1)), np.flatnonzero(chosen.any(axis=0))
    if "lon" in field.dims:
        meridians = lon[0, columns]
        rows = rows[np.argsort(lat[rows, 0])]
        columns = columns[
            np.argsort(geo.wrap_longitude(meridians, geo.central_longitude(meridians)))
        ]
    box = np.ix_(rows, columns)
    return np.ravel_multi_index(box, lat.shape).ravel(), lat[box], lon[box], chosen[box].ravel()


def _areas(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """Relative areas of the cells of any grid, from the spacing of their centres."""
    area = np.cos(np.radians(lat))
    if min(lat.shape) > 1:
        down, across = np.gradient(geo.cartesian_km(lat, lon), axis=(0, 1))
        area = np.nan_to_num(np.linalg.norm(np.cross(down, across), axis=-1))
    return np.maximum(area, 1e-6 * area.max()).ravel()  # a cell at the pole still counts


def _nodes(lat: np.ndarray, lon: np.ndarray, weights: sparse.csr_array) -> pd.DataFrame:
    """Each square's area and centre of area."""
    area = weights.sum(axis=0)
    if weights.shape[0] == weights.shape[1]:
        return pd.DataFrame({"lat": lat, "lon": geo.wrap_longitude(lon), "area": area})
    x, y, z = geo.cartesian_km(lat, lon).T @ weights
    centres = np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]).round(6)
    return pd.DataFrame({"lat": centres[0], "lon": geo.wrap_longitude(centres[1]), "area": area})
