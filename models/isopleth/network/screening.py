"""Which times and nodes of a record have enough values to be used."""

from functools import partial

import numpy as np

from isopleth.errors import InputError
from isopleth.network.anomalies import LEAST_SAMPLES
from isopleth.network.cells import Record
from isopleth.network.store import Store
from isopleth.network.times import Period, date_text, period_rows
from isopleth.progress import Progress, part
from isopleth.tasks import in_order

_CUTS = 20


def screen(
    record: Record, period: Period | None, min_coverage: float, progress: Progress
) -> tuple[Record, np.ndarray]:
    """Drop empty times, and nodes too gappy in the period; return the period's rows too.

    The nodes gain the column `has_gaps`.
    """
    if len(record.time) >= LEAST_SAMPLES:
        record = _without_blanks(record, part(progress, 0, 0.5))
    if (times := len(record.time)) < LEAST_SAMPLES:
        raise InputError(
            f"There are data at {times} times; a network needs {LEAST_SAMPLES} or more. "
            "Use a longer record, a wider season or a shorter step."
        )
    if period is None:
        cuts = np.unique(np.linspace(0, times, _CUTS + 1).astype(int))
    else:
        cuts = period_rows(record.time, period)[[0, -1]] + [0, 1]
    count = partial(_seen_before, cuts)
    found = in_order(count, _pieces(record), part(progress, 0.5, 1), "Finding gaps", local=True)
    seen = np.hstack(list(found))
    start, stop = (0, 1) if period is not None else _best_covered(cuts, seen, min_coverage)
    rows = np.arange(cuts[start], cuts[stop])
    if period is None and len(rows) < times:
        first, last = date_text(record.time[rows[0]]), date_text(record.time[rows[-1]])
        record.notes.append(
            f"Most nodes cover only part of the record, so this is its best-covered period, "
            f"{first} to {last}. Set period to choose another."
        )
    coverage = (seen[stop] - seen[start]) / len(rows)
    record = record._replace(nodes=record.nodes.assign(has_gaps=coverage < 1))
    return keep(record, coverage >= min_coverage, "gappy"), rows


def keep(record: Record, kept: np.ndarray, reason: str) -> Record:
    """Drop nodes, counting them under `reason`. Two must stay."""
    dropped = {"empty": 0, "constant": 0, "gappy": 0} | record.dropped
    dropped[reason] += int((~kept).sum())
    if kept.sum() < 2:
        mend = "Lower min_coverage, coarsen, or choose a period or a longer step."
        raise InputError(
            f"A network needs two nodes or more, and {kept.sum()} remain. {left_out(dropped)} "
            + (mend if dropped["gappy"] else "Widen the region, coarsen less or change the target.")
        )
    store = record.store.select(kept)
    return record._replace(store=store, nodes=record.nodes[kept], dropped=dropped)


def left_out(dropped: dict[str, int]) -> str:
    """A sentence that counts the dropped nodes, if there are any."""
    counts = ", ".join(f"{count:,} {reason}" for reason, count in dropped.items() if count)
    return f"Left out: {counts}." if counts else ""


def _pieces(record: Record) -> list[Store]:
    return [record.store.select(run) for run in record.store.node_runs()]


def _without_blanks(record: Record, progress: Progress) -> Record:
    """The nodes that vary, at the times when one of them has a value."""
    varies, used = [np.zeros(0, bool)], np.zeros(len(record.time), bool)
    for nodes, times in in_order(_in_use, _pieces(record), progress, "Finding gaps", local=True):
        varies.append(nodes)
        used |= times
    record = keep(record, np.concatenate(varies), "constant")
    return record._replace(store=record.store.select(times=used), time=record.time[used])


def _in_use(store: Store) -> tuple[np.ndarray, np.ndarray]:
    values = store.read()
    varies = np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
    return varies, ~np.isnan(values)[varies].all(axis=0)


def _seen_before(cuts: np.ndarray, store: Store) -> np.ndarray:
    """Cut by node: how many values lie from the first cut up to each."""
    present = ~np.isnan(store.select(times=slice(cuts[0], cuts[-1])).read())
    between = np.add.reduceat(present, cuts[:-1] - cuts[0], axis=1, dtype=np.int64)
    return np.pad(between.T, [(1, 0), (0, 0)]).cumsum(axis=0)


def _best_covered(cuts: np.ndarray, seen: np.ndarray, min_coverage: float) -> tuple[int, int]:
    """The outer cuts if they keep half the nodes; else the two that keep the most values."""
    if (seen[-1] / cuts[-1] >= min_coverage).mean() >= 0.5:
        return 0, len(cuts) - 1

    def values_kept(run: tuple[int, int]) -> int:
        counts, length = seen[run[1]] - seen[run[0]], cuts[run[1]] - cuts[run[0]]
        kept = counts[counts >= min_coverage * length]
        return kept.sum() if length >= LEAST_SAMPLES and len(kept) > 1 else 0

    runs = [(a, b) for a in range(len(cuts)) for b in range(len(cuts) - 1, a, -1)]
    return max(runs, key=values_kept)
