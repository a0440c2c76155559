"""From a lazy grid to a series for each node, reading a slab of time at a time."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from isopleth import geo
from isopleth.errors import InputError
from isopleth.io.grids import cell_positions
from isopleth.network.region import Region, inside
from isopleth.network.times import Season, season_rows
from isopleth.progress import Progress, part

_SLAB_VALUES = 8_000_000
MOST_VALUES = 1_000_000_000


class Record(NamedTuple):
    """Raw series on common times."""

    values: np.ndarray
    """Time by node, NaN in gaps."""
    time: pd.Index
    nodes: pd.DataFrame
    """lat, lon, area and perhaps station."""
    dropped: dict[str, int]
    notes: list[str]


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
    field, lat, lon, chosen = _box(_time_by_space(field), region)
    field = field.isel(time=season_rows(field.indexes["time"], season))
    if field.size <= _SLAB_VALUES:
        field = field.compute()
    mean, varies = _survey(field, part(progress, 0, 0.5))
    cells = np.flatnonzero(chosen & varies)
    dropped = {
        "empty": int((chosen & np.isnan(mean)).sum()),
        "constant": int((chosen & ~np.isnan(mean) & ~varies).sum()),
    }
    row, column = np.divmod(cells, lat.shape[1])
    for side in count(int(coarsen or 1)):
        squares, node = np.unique(row // side * lat.shape[1] + column // side, return_inverse=True)
        if coarsen or len(squares) <= most_nodes:
            break
    if len(squares) * len(field) > MOST_VALUES:
        raise InputError(
            f"{len(squares):,} nodes by {len(field):,} times are over {MOST_VALUES:,} values. "
            "Coarsen the grid, or choose a region or a season."
        )
    area = _areas(lat, lon)[cells]
    weights = sparse.csr_array((area, (np.arange(len(cells)), node)), (len(cells), len(squares)))
    nodes = _nodes(lat.ravel()[cells], lon.ravel()[cells], weights)
    level = mean[cells] @ weights / nodes["area"].to_numpy()
    values = np.empty((len(field), len(squares)), np.float32)
    for rows, slab in _slabs(field, part(progress, 0.5, 1)):
        # Departures are averaged, or a square would jump whenever a cold cell went missing.
        values[rows] = (
            slab[:, cells] if side == 1 else _mean(slab[:, cells] - mean[cells], weights) + level
        )
    notes = [f"Averaged {len(cells):,} cells in squares of {side} by {side}."] * (side > 1)
    if side > 1 and not coarsen:
        notes.append("Set coarsen to 1 to keep every cell.")
    return Record(values, field.indexes["time"], nodes, dropped, notes)


def _time_by_space(field: xr.DataArray) -> xr.DataArray:
    """The field on time and two axes, south to north and west to east without a seam."""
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
) -> tuple[xr.DataArray, np.ndarray, np.ndarray, np.ndarray]:
    """The rows and columns that touch the region, their positions, and which cells are in it."""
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
    return field[:, rows, columns], lat[box], lon[box], chosen[box].ravel()


def _slabs(field: xr.DataArray, progress: Progress) -> Iterator[tuple[slice, np.ndarray]]:
    length = max(1, _SLAB_VALUES * len(field) // field.size)
    for start in range(0, len(field), length):
        progress(start / len(field), "Reading")
        rows = slice(start, start + length)
        slab = field[rows].to_numpy().astype(np.float64)
        slab[np.isinf(slab)] = np.nan
        yield rows, slab.reshape(len(slab), -1)


def _survey(field: xr.DataArray, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's mean (NaN if it is empty), and whether it ever changes."""
    total, seen = np.zeros((2, field.size // len(field)))
    low, high = np.full((2, len(total)), np.nan)
    for _, slab in _slabs(field, progress):
        total += np.nansum(slab, axis=0)
        seen += (~np.isnan(slab)).sum(axis=0)
        low, high = np.fmin(low, np.fmin.reduce(slab)), np.fmax(high, np.fmax.reduce(slab))
    return total / np.where(seen > 0, seen, np.nan), high > low


def _mean(slab: np.ndarray, weights: sparse.csr_array) -> np.ndarray:
    present = ~np.isnan(slab)
    held = present @ weights
    return np.where(present, slab, 0) @ weights / np.where(held > 0, held, np.nan)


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
