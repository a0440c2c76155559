"""The network of some anomalies at one lambda, with its tables of links and node measures."""

import json
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from isopleth import geo
from isopleth.network.anomalies import Anomalies
from isopleth.network.communities import carry_labels, find_communities
from isopleth.network.links import DEFAULT, Method
from isopleth.network.result import ClimateNetwork
from isopleth.network.stability import link_stability
from isopleth.progress import Progress, part, silent


def network_at(
    anomalies: Anomalies,
    lam: float,
    *,
    method: Method = DEFAULT,
    near: ClimateNetwork | None = None,
    resamples: int = 0,
    seed: int = 0,
    progress: Progress = silent,
) -> ClimateNetwork:
    """The network at one lambda. With `resamples`, its edges gain the column `stability`.

    `near`, a network of the same nodes, lends its communities' labels. It does not start the
    solver, so the links are the same whichever way a slider came to this lambda.
    """
    solved = 1 / (1 + max(resamples, 0))
    strength, fit = method.links(anomalies, lam, progress=part(progress, 0, solved))
    edges = edge_table(anomalies.nodes, strength)
    if resamples:
        rest = part(progress, solved, 1)
        often = link_stability(anomalies, lam, resamples, method=method, seed=seed, progress=rest)
        edges["stability"] = often[edges["node_a"], edges["node_b"]] if len(edges) else 0.0
    nodes = node_table(anomalies.nodes, edges).assign(community=find_communities(strength))
    attrs = job_attrs(anomalies, method, lam=lam, resamples=resamples, seed=seed)
    if fit is not None:
        attrs |= {"kkt_residual": fit.kkt_residual, "duality_gap": fit.duality_gap}
    network = ClimateNetwork(edges, nodes, float(lam), anomalies.notes, attrs, fit)
    return network if near is None else with_labels_of(network, near.nodes["community"].to_numpy())


def with_labels_of(
    network: ClimateNetwork, previous: np.ndarray, unused: int = 0
) -> ClimateNetwork:
    """The same network, its communities named after the `previous` ones that they continue."""
    labels = carry_labels(network.nodes["community"].to_numpy(), previous, unused)
    return replace(network, nodes=network.nodes.assign(community=labels))


def edge_table(nodes: pd.DataFrame, strength: sparse.csr_array) -> pd.DataFrame:
    """A row for each link, in order of its nodes."""
    upper = sparse.triu(strength, format="csr").sorted_indices().tocoo()
    a, b = upper.row.astype(np.int64), upper.col.astype(np.int64)
    lat, lon = nodes["lat"].to_numpy(), nodes["lon"].to_numpy()
    ends = {"lat_a": lat[a], "lon_a": lon[a], "lat_b": lat[b], "lon_b": lon[b]}
    edges = pd.DataFrame({"node_a": a, "node_b": b, **ends, "partial_correlation": upper.data})
    edges["distance_km"] = geo.distance_km(**ends)
    if "station" in nodes:
        edges["station_a"], edges["station_b"] = (nodes["station"].array[end] for end in (a, b))
    return edges


def node_table(nodes: pd.DataFrame, edges: pd.DataFrame) -> pd.DataFrame:
    """The nodes with their degree, the share of the area linked to them, and mean link length.

    It serves a filtered table of edges too.
    """
    here = np.concatenate([edges["node_a"], edges["node_b"]])
    there = np.concatenate([edges["node_b"], edges["node_a"]])
    weight = nodes["weight"].to_numpy()[there]
    area = np.bincount(here, weight, len(nodes)).astype(np.float64)
    length = np.bincount(here, weight * np.tile(edges["distance_km"], 2), len(nodes))
    return nodes.assign(
        degree=np.bincount(here, minlength=len(nodes)),
        area_weighted_degree=area,
        mean_link_km=length / np.where(area > 0, area, np.nan),
    )


def job_attrs(anomalies: Anomalies, method: Method, **settings: Any) -> dict[str, Any]:
    """Where a result came from, and the settings that make it again."""
    everything = anomalies.settings | asdict(method) | settings
    return anomalies.attrs | {
        "job": "network",
        "settings": json.dumps(everything, default=_plain),
        "start": anomalies.span[0],
        "end": anomalies.span[1],
        "samples": len(anomalies.time),
        **{f"dropped_{reason}": count for reason, count in anomalies.dropped.items()},
    }


def _plain(value: Any) -> Any:
    return (
        np.asarray(value).tolist()
        if isinstance(value, np.generic | np.ndarray | range)
        else str(value)
    )
