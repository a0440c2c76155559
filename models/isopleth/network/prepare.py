"""From any source to the anomalies that networks are made of."""

from typing import Any

import xarray as xr

from isopleth.datasets import CATALOGUE
from isopleth.errors import InputError, as_spelled, unknown
from isopleth.io.sources import read_any
from isopleth.network import cleaning
from isopleth.network.anomalies import Anomalies
from isopleth.network.cells import Record, grid_record
from isopleth.network.region import Region
from isopleth.network.screening import keep, left_out, screen
from isopleth.network.stations import station_record
from isopleth.network.times import Period, Season
from isopleth.progress import Progress, part, silent

DRAWN_AT_ONCE = 2000
"""Unless told otherwise, grids are coarsened to at most this many nodes."""
_SPACES = {"obs"}, {"lat", "lon"}, {"y", "x"}
_LEAST_FREEDOM = 6


def prepare_anomalies(
    source: Any,
    target: str | None = None,
    *,
    region: Region | None = None,
    season: Season | None = None,
    period: Period | None = None,
    coarsen: float | None = None,
    step: str | None = None,
    anomalies: bool = True,
    detrend: bool = True,
    rank: bool | None = None,
    min_coverage: float = 0.7,
    most_nodes: int = DRAWN_AT_ONCE,
    progress: Progress = silent,
) -> Anomalies:
    """Read a grid or a station table, and make a standardised series for each node.

    region: south, north, west, east.
    season: months to keep, such as "DJF".
    period: times to keep, such as "1961/1990". Cycle and trend come from the whole record.
    coarsen: the side of the squares to average, in cells for a grid and degrees for stations.
        By default, a grid's is the least that leaves `most_nodes`.
    step: for stations, the "hour", "day", "month" or "year" to average over.
    anomalies, detrend: whether to remove the seasonal cycle, and the linear trend.
    rank: whether to use ranks. By default it does for skewed, positive data such as rain.
    min_coverage: the share of times at which a node must have a value.
    """
    if not 0 < min_coverage <= 1:
        raise InputError(f"min_coverage must be above 0 and at most 1, not {min_coverage}.")
    progress(0, "Reading")
    dataset = read_any(source, progress=part(progress, 0, 0.1))
    field = _variable(dataset, target)
    if "obs" in field.dims:
        record = station_record(field, region, season, coarsen, step)
    elif step is not None:
        raise InputError("step is for station tables. Resample a grid with xarray first.")
    else:
        record = grid_record(field, region, season, coarsen, most_nodes, part(progress, 0.1, 0.6))
    record, rows = screen(record, period, min_coverage, part(progress, 0.6, 0.7))
    if rank is None:
        rank = cleaning.looks_like_rain(record.store, record.lowest)
    basis = cleaning.background(record.time, anomalies, detrend)
    if len(basis) - basis.shape[1] < _LEAST_FREEDOM:
        raise InputError(
            f"{len(basis)} times are too few once {basis.shape[1]} terms of seasonal cycle and "
            "trend are removed. Use a longer record, or turn anomalies off."
        )
    varies = cleaning.clean(record.store, basis, rank, part(progress, 0.7, 1))
    record = keep(record, varies, "constant")
    settings = {
        "target": str(field.name),
        "region": region,
        "season": season,
        "period": period,
        "coarsen": coarsen,
        "step": step,
        "anomalies": anomalies,
        "detrend": detrend,
        "rank": rank,
        "min_coverage": min_coverage,
    }
    nodes = record.nodes.drop(columns="has_gaps").reset_index(drop=True).rename_axis("node")
    nodes.insert(2, "weight", nodes.pop("area") / record.nodes["area"].sum())
    prepared = Anomalies(
        store=record.store.select(times=rows),
        time=record.time[rows],
        nodes=nodes,
        dropped=record.dropped,
        notes=_notes(record, settings, cycle=basis.shape[1] > 1 + detrend),
        attrs={
            key: dataset.attrs[key] for key in ("source", "source_sha256") if key in dataset.attrs
        },
        settings=settings,
        min_coverage=min_coverage,
        freedom=1 - basis.shape[1] / len(basis),
    )
    prepared.check_samples(f"The period {period!r}", "Lengthen it.")
    return prepared


def _variable(dataset: xr.Dataset, target: str | None) -> xr.DataArray:
    names = [
        str(name)
        for name, variable in dataset.data_vars.items()
        if variable.dtype.kind in "fiu" and any(space <= set(variable.dims) for space in _SPACES)
    ]
    entry = CATALOGUE.get(dataset.attrs.get("source", ""))
    if target is None and len(names) == 1:
        target = names[0]
    elif target is None and entry is not None:
        target = entry.target
    if target is None:
        raise InputError(f"Name the target variable. Choose from: {', '.join(names)}.")
    if (target := as_spelled(target, names)) not in names:
        raise unknown("numeric variable", target, names)
    return dataset[target]


def _notes(record: Record, settings: dict[str, Any], cycle: bool) -> tuple[str, ...]:
    gappy = record.nodes["has_gaps"].sum()
    removed = ["the seasonal cycle"] * cycle + ["the trend"] * settings["detrend"]
    notes = [
        *record.notes,
        left_out(record.dropped),
        f"Kept {gappy:,} with gaps, which count as no anomaly." * bool(gappy),
        "Used ranks in place of the values." * settings["rank"],
        f"Removed {' and '.join(removed)}." * bool(removed),
    ]
    return tuple(filter(None, notes))
