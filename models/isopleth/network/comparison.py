"""Two periods' networks, and whether they differ by more than chance."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from isopleth.errors import InputError
from isopleth.network.anomalies import Anomalies
from isopleth.network.links import DEFAULT, Method
from isopleth.network.measures import job_attrs, network_at
from isopleth.network.result import ClimateNetwork, Comparison
from isopleth.network.selection import choose_lambda
from isopleth.network.stability import seeded
from isopleth.network.store import Store
from isopleth.network.times import Period, period_rows
from isopleth.network.windows import link_change
from isopleth.progress import Progress, part, silent


def compare_anomalies(
    anomalies: Anomalies,
    first: Period,
    second: Period,
    lam: float | None = None,
    *,
    criterion: str = "ebic",
    method: Method = DEFAULT,
    shuffles: int = 39,
    resamples: int = 0,
    seed: int = 0,
    progress: Progress = silent,
) -> Comparison:
    """Links gained, lost and kept from the `first` period to the `second`.

    The longer period loses its last times, so that both have as many. Without `lam`, the larger
    of the two periods' own choices serves both. Each shuffle swaps blocks of time at the same
    place in the two periods, which keeps their seasons and their autocorrelation.
    """
    if shuffles < 1:
        raise InputError(f"A comparison needs 1 shuffle or more, not {shuffles}. Try 39.")
    both, notes = _aligned(anomalies, first, second)
    length = len(both.time) // 2
    periods = [both.take(rows) for rows in np.arange(2 * length).reshape(2, -1)]
    if lam is None:
        choices = [
            choose_lambda(each, criterion, method=method, seed=seed, progress=part(progress, *span))
            for each, span in zip(periods, [(0, 0.1), (0.1, 0.2)], strict=True)
        ]
        lam, reason, _ = max(choices, key=lambda choice: choice.lam)
        notes.append(reason)
    solve = partial(network_at, lam=lam, method=method, resamples=resamples, seed=seed)
    before = solve(periods[0], progress=part(progress, 0.2, 0.25))
    after = solve(periods[1], near=before, progress=part(progress, 0.25, 0.3))
    edges = _changed_edges(before, after)
    kept = int((edges["change"] == "kept").sum())
    observed = pd.Series(link_change(len(before.edges), len(after.edges), kept))

    blocks = min((each.blocks() for each in periods), key=len)
    coins = seeded(seed).integers(2, size=(shuffles, len(blocks)))
    swaps = np.repeat(coins.astype(bool), [len(block) for block in blocks], axis=1)
    shuffled = _shuffled_changes(both, lam, method, swaps, part(progress, 0.3, 1))
    p_value = float((1 + (shuffled["turnover"] >= observed["turnover"]).sum()) / (1 + shuffles))
    null = {
        "mean": shuffled.mean(),
        "low": shuffled.quantile(0.025),
        "high": shuffled.quantile(0.975),
    }
    notes.append(
        f"Turnover is {observed['turnover']:.0%}; shuffling {len(blocks)} blocks of time between "
        f"the periods gives {null['mean']['turnover']:.0%} (p = {p_value:.3f})."
    )
    settings = {"first": first, "second": second, "shuffles": shuffles, "resamples": resamples}
    return Comparison(
        edges=edges,
        nodes=anomalies.nodes.assign(
            degree_first=before.nodes["degree"], degree_second=after.nodes["degree"]
        ),
        lam=float(lam),
        notes=(*anomalies.notes, *notes),
        attrs=job_attrs(anomalies, method, lam=lam, seed=seed, **settings),
        first=before,
        second=after,
        summary=pd.DataFrame({"observed": observed, **null}),
        shuffled=shuffled,
        p_value=p_value,
    )


def _aligned(anomalies: Anomalies, first: Period, second: Period) -> tuple[Anomalies, list[str]]:
    """The two periods at equal length, end to end, on the nodes that both of them cover."""
    rows = [period_rows(anomalies.time, period) for period in (first, second)]
    for name, each in zip((first, second), rows, strict=True):
        anomalies.take(each).check_samples(f"The period {name!r}", "Lengthen it.")
    if np.isin(rows[0], rows[1]).any():
        raise InputError(f"The periods {first!r} and {second!r} overlap. Choose separate ones.")
    length, notes = min(map(len, rows)), []
    if cut := max(map(len, rows)) - length:
        notes.append(f"Left out the longer period's last {cut:,} times, so both have {length:,}.")
    # Each is standardised alone, so that a change of mean or variance does not mark the shuffles.
    periods = [anomalies.take(each[:length]) for each in rows]
    shared = np.all([each.scales().factor for each in periods], axis=0)
    if not shared.all():
        notes.append(
            f"{(~shared).sum():,} nodes lack data in one period, so have links in neither."
        )
    store = Store.empty(len(shared), 2 * length)
    for run in store.node_runs():
        for start, period in zip((0, length), periods, strict=True):
            mean, factor = (each[run, None] for each in period.scales())
            values = (period.store.select(run).read() - mean) * factor * length**0.5
            values[~shared[run]] = np.nan
            store.select(run, slice(start, start + length)).write(values)
    return replace(anomalies, store=store, time=periods[0].time.append(periods[1].time)), notes


def _shuffled_changes(
    both: Anomalies, lam: float, method: Method, swaps: np.ndarray, progress: Progress
) -> pd.DataFrame:
    """The change of links when the times marked in each row of `swaps` change periods."""
    length = swaps.shape[1]
    samples = [np.arange(length) + length * side for swap in swaps for side in (swap, ~swap)]
    found = method.run_samples(partial(method.pairs, lam), both, samples, progress, "Shuffling")
    return pd.DataFrame(
        link_change(before.nnz, after.nnz, before.multiply(after).nnz)
        for before, after in zip(found[::2], found[1::2], strict=True)
    )


def _changed_edges(before: ClimateNetwork, after: ClimateNetwork) -> pd.DataFrame:
    """Every link of either period. `partial_correlation` is the latest that it had."""
    own = ["partial_correlation", "stability"]
    keys = [name for name in before.edges if name not in own]
    edges = before.edges.merge(after.edges, "outer", keys, suffixes=("_first", "_second"))
    first, second = edges["partial_correlation_first"], edges["partial_correlation_second"]
    change = np.select([first.isna(), second.isna()], ["gained", "lost"], "kept")
    return edges.assign(partial_correlation=second.fillna(first), change=change)
