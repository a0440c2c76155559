"""Networks through time, in sliding windows."""

from functools import partial

import numpy as np
import pandas as pd

from isopleth.network.anomalies import Anomalies
from isopleth.network.communities import UNLINKED
from isopleth.network.links import DEFAULT, Method
from isopleth.network.measures import job_attrs, network_at, with_labels_of
from isopleth.network.result import ClimateNetwork
from isopleth.network.times import window_rows
from isopleth.progress import Progress, silent

_WANTED_SAMPLES = 30


def link_change(before: int, after: int, kept: int) -> dict[str, float]:
    """Links gained, lost and kept, and turnover: the share of all of them that changed."""
    turnover = (before + after - 2 * kept) / max(before + after - kept, 1)
    return {"gained": after - kept, "lost": before - kept, "kept": kept, "turnover": turnover}


def sliding_windows(
    anomalies: Anomalies, window: int | str = "auto", stride: int | str | None = None
) -> list[np.ndarray]:
    """The rows of each window, for `Anomalies.take`. "auto" aims at 30 independent times."""
    least = _WANTED_SAMPLES * len(anomalies.time) / anomalies.effective_samples
    windows = window_rows(anomalies.time, window, stride, least)
    longest = max(windows, key=len)
    anomalies.take(longest).check_samples(f"A window of {window!r}", "Lengthen it.")
    # A window that falls mostly in a break in the record is not comparable with the others.
    return [rows for rows in windows if len(rows) >= anomalies.min_coverage * len(longest)]


def windowed_network(
    anomalies: Anomalies,
    lam: float,
    window: int | str = "auto",
    stride: int | str | None = None,
    *,
    method: Method = DEFAULT,
    resamples: int = 0,
    seed: int = 0,
    progress: Progress = silent,
) -> ClimateNetwork:
    """A network for each window at one lambda, with communities that keep their labels."""
    solve = partial(_window_network, lam, method, resamples, seed)
    windows = sliding_windows(anomalies, window, stride)
    networks = method.run_samples(solve, anomalies, windows, progress, "Windows")
    known, unused = np.full(len(anomalies.nodes), UNLINKED), 0
    for k, network in enumerate(networks):
        networks[k] = with_labels_of(network, known, unused)
        labels = networks[k].nodes["community"].to_numpy()
        # A node that sits out a window remembers its community.
        known, unused = np.where(labels == UNLINKED, known, labels), max(unused, labels.max() + 1)
    edges = pd.concat([each.edges.assign(window=k) for k, each in enumerate(networks)])
    measures = pd.concat([each.nodes for each in networks]).groupby("node")
    means = measures[["degree", "area_weighted_degree", "mean_link_km"]].mean()
    settings = {"window": window, "stride": stride, "resamples": resamples, "seed": seed}
    return ClimateNetwork(
        edges=edges.reset_index(drop=True),
        nodes=anomalies.nodes.join(means),
        lam=float(lam),
        notes=anomalies.notes,
        attrs=job_attrs(anomalies, method, lam=lam, **settings),
        windows=_window_table(networks),
        by_window=networks,
    )


def _window_network(
    lam: float, method: Method, resamples: int, seed: int, window: Anomalies, progress: Progress
) -> ClimateNetwork:
    return network_at(window, lam, method=method, resamples=resamples, seed=seed, progress=progress)


def _window_table(networks: list[ClimateNetwork]) -> pd.DataFrame:
    rows, before = [], None
    for network in networks:
        pairs = (network.edges["node_a"] * len(network.nodes) + network.edges["node_b"]).to_numpy()
        row = {key: network.attrs[key] for key in ("start", "end", "samples")} | {
            "links": len(pairs)
        }
        if before is not None:
            row |= link_change(len(before), len(pairs), int(np.isin(pairs, before).sum()))
        rows.append(row)
        before = pairs
    columns = ["start", "end", "samples", "links", "gained", "lost", "kept", "turnover"]
    return pd.DataFrame(rows, columns=columns).rename_axis("window")
