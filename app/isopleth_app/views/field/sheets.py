"""Where a result's values go on the map: a grid's in its cells; a table's in markers and a grid."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt
from scipy.spatial import KDTree

from isopleth.geo import cartesian_km, place_name
from isopleth.gp.cells import POSITION
from isopleth.gp.stations import station_map
from isopleth.io.grids import cell_positions
from isopleth_app.maps.region import Floats, Region
from isopleth_app.maps.warp import Indices, Warp
from isopleth_app.views.field.subject import Subject

MOST_MARKERS = 3000
_SPACINGS_SUPPORTED = 2.0
_REACHES_IN_A_MAP = 20


@dataclass(frozen=True)
class Sheet:
    """`grid` holds the result's rasters, and `warp` places them."""

    result: xr.Dataset
    region: Region
    grid: xr.Dataset
    warp: Warp
    markers: pd.DataFrame | None = None
    """For a table, one row for each place."""
    support: Floats | None = None
    """For a map from position alone, each cell's opacity: nothing, far from all observations."""

    def places(self, rows: Indices) -> tuple[Floats, Floats]:
        """The map's x and the latitude of some of the result's flat rows."""
        observed = self.result["observed"]
        index = np.unravel_index(rows, observed.shape)
        at = {dim: xr.Variable("row", each) for dim, each in zip(observed.dims, index, strict=True)}
        lat, lon = cell_positions(observed.isel(at))
        return self.region.x(lon), lat.to_numpy()


def sheet_of(subject: Subject, result: xr.Dataset, inputs: list[str], whole: bool) -> Sheet:
    """The sheet for the result of a fit on these inputs, to the `whole` subject or a sample."""
    if subject.warp:
        observed = result["observed"]
        support = _support_in(np.isnan(observed.to_numpy())) if inputs == [POSITION] else None
        warp = subject.warp if whole else Warp(observed)
        return Sheet(result, subject.region, result, warp, support=support)
    grid, markers = station_map(result), _markers(result, subject.region)
    warp = Warp(grid["prediction"])
    return Sheet(result, subject.region, grid, warp, markers, _support(grid, markers))


def _markers(result: xr.Dataset, region: Region) -> pd.DataFrame:
    """Means over each place's rows. Where places are too many to draw, close ones are pooled."""
    rows = pd.DataFrame({name: each.values for name, each in result.items() if "obs" in each.dims})
    rows["lat"], rows["lon"] = result["lat"].values, region.x(result["lon"])
    rows["name"] = result["station"].values if "station" in result.coords else ""
    rows = rows[rows["residual"].notna()]
    step = max(region.east - region.west, region.north - region.south) / 2**14
    while (
        places := rows.groupby([rows["lat"] // step, rows["lon"] // step])
    ).ngroups > MOST_MARKERS:
        step *= 2
    markers = places.mean(numeric_only=True).reset_index(drop=True)
    markers["rows"] = places.size().to_numpy()
    markers["cluster"] = _commonest(places.ngroup().to_numpy(int), rows["cluster"].to_numpy(int))
    named = zip(places["name"].first(), markers["lat"], markers["lon"], strict=True)
    markers["name"] = [str(name) or place_name(lat, lon) for name, lat, lon in named]
    return markers


def _commonest(groups: NDArray[np.integer], labels: Indices) -> NDArray[np.intp]:
    counts = np.zeros((groups.max() + 1, labels.max() + 1), int)
    np.add.at(counts, (groups, labels), 1)
    return counts.argmax(axis=1)


def _support_in(gaps: NDArray[np.bool_]) -> Floats | None:
    if not gaps.any():
        return None
    reach = max(_SPACINGS_SUPPORTED, max(gaps.shape) / _REACHES_IN_A_MAP)
    return np.clip(2 - distance_transform_edt(gaps) / reach, 0, 1).astype(np.float32).ravel()


def _support(grid: xr.Dataset, markers: pd.DataFrame) -> Floats:
    stations = KDTree(cartesian_km(markers["lat"], markers["lon"]))
    away = stations.query(cartesian_km(grid["lat"].values[:, None], grid["lon"].values))[0]
    spacing = np.quantile(stations.query(stations.data, [2])[0], 0.9, method="lower")
    span = np.linalg.norm(stations.maxes - stations.mins)
    reach = max(_SPACINGS_SUPPORTED * spacing, span / _REACHES_IN_A_MAP)
    return np.clip(2 - away / reach, 0, 1).ravel()
