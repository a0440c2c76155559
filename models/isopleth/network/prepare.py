"""From any source to the anomalies that networks are made of."""

from typing import Any

import numpy as np
import xarray as xr

from isopleth.datasets import CATALOGUE
from isopleth.errors import InputError, unknown
from isopleth.io.sources import read_any
from isopleth.network import cleaning
from isopleth.network.anomalies import LEAST_SAMPLES, Anomalies
from isopleth.network.cells import Record, grid_record
from isopleth.network.region import Region
from isopleth.network.stations import station_record
from isopleth.network.times import Period, Season, date_text, period_rows
from isopleth.progress import Progress, part, silent

DRAWN_AT_ONCE = 2000
"""Unless told otherwise, grids are coarsened to at most this many nodes."""
_SPACES = {"obs"}, {"lat", "lon"}, {"y", "x"}
_LEAST_FREEDOM = 6
_BLOCK_VALUES = 4_000_000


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
    record, rows = _screen(record, period, min_coverage)
    if rank is None:
        rank = cleaning.looks_like_rain(record.values)
    basis = cleaning.background(record.time, anomalies, detrend)
    if len(basis) - basis.shape[1] < _LEAST_FREEDOM:
        raise InputError(
            f"{len(basis)} times are too few once {basis.shape[1]} terms of seasonal cycle and "
            "trend are removed. Use a longer record, or turn anomalies off."
        )
    varies = _clean(record.values, basis, rank, part(progress, 0.6, 1))
    record = _keep(record, varies, "constant")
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
    nodes = record.nodes.reset_index(drop=True).rename_axis("node")
    nodes.insert(2, "weight", nodes.pop("area") / record.nodes["area"].sum())
    prepared = Anomalies(
        values=record.values[rows],
        time=record.time[rows],
        nodes=nodes,
        dropped=record.dropped,
        notes=_notes(record, rows, settings, cycle=basis.shape[1] > 1 + detrend),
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
    if target not in names:
        raise unknown("numeric variable", target, names)
    return dataset[target]


def _keep(record: Record, kept: np.ndarray, reason: str) -> Record:
    """Drop nodes, counting them under `reason`. Two must stay."""
    dropped = {"empty": 0, "constant": 0, "gappy": 0} | record.dropped
    dropped[reason] += int((~kept).sum())
    if kept.sum() < 2:
        mend = "Lower min_coverage, coarsen, or choose a period or a longer step."
        raise InputError(
            f"A network needs two nodes or more, and {kept.sum()} remain. {_dropped(dropped)} "
            + (mend if dropped["gappy"] else "Widen the region, coarsen less or change the target.")
        )
    values = record.values if kept.all() else record.values[:, kept]
    return record._replace(values=values, nodes=record.nodes[kept], dropped=dropped)


def _screen(
    record: Record, period: Period | None, min_coverage: float
) -> tuple[Record, np.ndarray]:
    """Drop empty times, and nodes too gappy in the period; return the period's rows too."""
    if len(record.time) >= LEAST_SAMPLES:
        varies = np.fmax.reduce(record.values) > np.fmin.reduce(record.values)
        record = _keep(record, varies, "constant")
        record = _at(record, ~np.isnan(record.values).all(axis=1))
    if len(record.time) < LEAST_SAMPLES:
        raise InputError(
            f"There are data at {len(record.time)} times; a network needs {LEAST_SAMPLES} or more. "
            "Use a longer record, a wider season or a shorter step."
        )
    present = ~np.isnan(record.values)
    if period is not None:
        rows = period_rows(record.time, period)
    elif len(rows := _best_covered(present, min_coverage)) < len(present):
        first, last = date_text(record.time[rows[0]]), date_text(record.time[rows[-1]])
        record.notes.append(
            f"Most nodes cover only part of the record, so this is its best-covered period, "
            f"{first} to {last}. Set period to choose another."
        )
    return _keep(record, present[rows].mean(axis=0) >= min_coverage, "gappy"), rows


def _at(record: Record, rows: np.ndarray) -> Record:
    if rows.all():
        return record
    return record._replace(values=record.values[rows], time=record.time[rows])


def _best_covered(present: np.ndarray, min_coverage: float) -> np.ndarray:
    """All rows if they keep half the nodes; else the run in which kept nodes have most values."""
    times = len(present)
    if (present.mean(axis=0) >= min_coverage).mean() >= 0.5:
        return np.arange(times)
    cuts = np.unique(np.linspace(0, times, 21).astype(int))
    seen = np.array([present[:cut].sum(axis=0) for cut in cuts])

    def values_kept(run: tuple[int, int]) -> int:
        counts, length = seen[run[1]] - seen[run[0]], cuts[run[1]] - cuts[run[0]]
        kept = counts[counts >= min_coverage * length]
        return kept.sum() if length >= LEAST_SAMPLES and len(kept) > 1 else 0

    runs = [(a, b) for a in range(len(cuts)) for b in range(len(cuts) - 1, a, -1)]
    return np.arange(*cuts[list(max(runs, key=values_kept))])


def _clean(values: np.ndarray, basis: np.ndarray, rank: bool, progress: Progress) -> np.ndarray:
    """Turn raw values into standardised anomalies in place; return which nodes still vary."""
    varies, width = np.empty(values.shape[1], bool), max(1, _BLOCK_VALUES // len(values))
    for start in range(0, len(varies), width):
        progress(start / len(varies), "Making anomalies")
        columns = slice(start, start + width)
        raw = values[:, columns].astype(np.float64)
        raw = cleaning.normal_scores(raw) if rank else raw
        left = cleaning.residuals(raw, basis)
        spread = np.nanstd(left, axis=0)
        # A cell that only follows the seasons leaves rounding error, which is not a signal.
        varies[columns] = spread > 1e-7 * np.nanmax(np.abs(raw), axis=0)
        values[:, columns] = left / np.where(varies[columns], spread, 1)
    return varies


def _dropped(dropped: dict[str, int]) -> str:
    counts = ", ".join(f"{count:,} {reason}" for reason, count in dropped.items() if count)
    return f"Left out: {counts}." if counts else ""


def _notes(
    record: Record, rows: np.ndarray, settings: dict[str, Any], cycle: bool
) -> tuple[str, ...]:
    gaps = np.isnan(record.values)[rows]
    removed = ["the seasonal cycle"] * cycle + ["the trend"] * settings["detrend"]
    notes = [
        *record.notes,
        _dropped(record.dropped),
        f"Kept {gaps.any(axis=0).sum():,} with gaps, which count as no anomaly." * bool(gaps.any()),
        "Used ranks in place of the values." * settings["rank"],
        f"Removed {' and '.join(removed)}." * bool(removed),
    ]
    return tuple(filter(None, notes))
