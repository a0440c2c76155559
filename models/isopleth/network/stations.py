"""From a table of observations to a series for each station, on common times."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse, spatial

from isopleth import geo
from isopleth.errors import InputError, unknown
from isopleth.network.cells import Record
from isopleth.network.region import Region, inside
from isopleth.network.store import Store
from isopleth.network.times import Season, in_named_months, season_rows

STEPS = {"hour": "h", "day": "D", "month": "M", "year": "Y"}
_LONGEST_GAP_DAYS = {"hour": 0.5, "day": 2, "month": 100}
# Positions that recur less often than this are those of a drifting buoy or a ship.
_LEAST_VISITS = 20
_DRIFT_DEGREES = 1.0
# Readings under one name belong together if steps of this length lead from one to the other.
_NAMESAKE_KM = 100
_MOST_VALUES = 250_000_000


def station_record(
    readings: xr.DataArray,
    region: Region | None,
    season: Season | None,
    coarsen: float | None,
    step: str | None,
) -> Record:
    """Each station's mean in each `step`. `coarsen` pools stations in squares of that many degrees.

    Of a profile it takes the shallowest reading. Without `step`, the usual gap between a
    station's readings decides it.
    """
    if step is not None and step not in STEPS:
        raise unknown("step", step, STEPS)
    if coarsen is not None and not coarsen > 0:
        raise InputError(f"coarsen must be a positive number of degrees, not {coarsen}.")
    table, notes = _table(readings, region), list[str]()
    table["time"] = in_named_months(pd.DatetimeIndex(table["time"]), [12], notes)
    if coarsen is None and "station" not in table:
        visits = table.groupby(["lat", "lon"])["time"].nunique()
        if visits.median() < _LEAST_VISITS:
            coarsen = _DRIFT_DEGREES
    if coarsen is not None:
        table = table.drop(columns="station", errors="ignore")
        table["lat"] = (np.round(table["lat"] / coarsen) * coarsen).clip(-90, 90)
        table["lon"] = geo.wrap_longitude(np.round(table["lon"] / coarsen) * coarsen)
        notes.append(f"Pooled the readings in squares of {coarsen:g} degrees.")
    table["node"] = table.groupby(["lat", "lon"]).ngroup()
    if "station" in table:  # a reading with no name belongs to its position
        named = table["station"] != ""
        table["node"] += len(table)
        table.loc[named, "node"] = _sites(table[named])
    if "depth" in table:
        top = table.groupby(["node", "time"])["depth"].transform("min")
        if (deeper := table["depth"] > top).any():
            table = table[~deeper]
            notes.append("Took the shallowest reading of each profile.")
    step = step or _usual_step(table)
    table = table.iloc[season_rows(pd.DatetimeIndex(table["time"]), season)]
    table = table.assign(node=pd.factorize(table["node"], sort=True)[0])
    times, row = np.unique(
        table["time"].to_numpy().astype(f"M8[{STEPS[step]}]"), return_inverse=True
    )
    nodes = _nodes(table)
    if len(times) * len(nodes) > _MOST_VALUES:
        raise InputError(
            f"{len(nodes):,} stations by {len(times):,} times are too many. "
            "Set a longer step, coarsen, or choose a region."
        )
    means = table.groupby([row, "node"])["value"].mean()
    values = np.full((len(times), len(nodes)), np.nan, np.float32)
    values[means.index.get_level_values(0), means.index.get_level_values(1)] = means
    notes.append(f"Took each station's mean by {step}.")
    return Record(Store.of(values.T), pd.DatetimeIndex(times.astype("M8[s]")), nodes, {}, notes)


def _table(readings: xr.DataArray, region: Region | None) -> pd.DataFrame:
    if missing := {"time", "lat", "lon"} - set(readings.coords):
        raise InputError(f"A network needs each reading's {' and '.join(sorted(missing))}.")
    names = [name for name in ("time", "lat", "lon", "station", "depth") if name in readings.coords]
    table = pd.DataFrame({name: readings[name].to_numpy() for name in names})
    table["value"] = readings.to_numpy()
    table = table[np.isfinite(table["value"])].dropna(subset=sorted(set(names) - {"depth"}))
    if table.empty:
        raise InputError(f"{readings.name!r} has no values with a time and a position.")
    return table[inside(table["lat"].to_numpy(), table["lon"].to_numpy(), region)].copy()


def _sites(table: pd.DataFrame) -> np.ndarray:
    """A number for each reading's station, in order of name. Distant namesakes are told apart."""
    spots = (
        table[["station"]]
        .join((4 * table[["lat", "lon"]]).round() / 4)
        .groupby(["station", "lat", "lon"])
    )
    names, lat, lon = spots.size().index.to_frame(index=False).to_numpy().T
    apart = 2 * _NAMESAKE_KM * pd.factorize(names)[0]
    points = np.column_stack([geo.cartesian_km(lat.astype(float), lon.astype(float)), apart])
    near = spatial.KDTree(points).query_pairs(_NAMESAKE_KM, output_type="ndarray")
    graph = sparse.coo_array((np.ones(len(near)), near.T), (len(points), len(points)))
    return sparse.csgraph.connected_components(graph, directed=False)[1][spots.ngroup()]


def _usual_step(table: pd.DataFrame) -> str:
    gaps = table.sort_values("time").groupby("node")["time"].diff().dt.total_seconds() / 86400
    usual = gaps[gaps > 0].median()
    return next((step for step, most in _LONGEST_GAP_DAYS.items() if usual < most), "year")


def _nodes(table: pd.DataFrame) -> pd.DataFrame:
    """Each station's median position. Stations have no area, so they weigh the same."""
    start = table.groupby("node")["lon"].transform("first")
    unwrapped = table.assign(lon=start + geo.wrap_longitude(table["lon"] - start))
    nodes = unwrapped.groupby("node")[["lat", "lon"]].median().assign(area=1.0)
    nodes["lon"] = geo.wrap_longitude(nodes["lon"])
    if "station" in table:
        nodes["station"] = table.groupby("node")["station"].first().astype(str)
    return nodes
