"""Which of a network's links a map shows. The page and the printed figure both ask here."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from isopleth.errors import InputError
from isopleth.network.measures import node_table
from isopleth.network.result import Comparison

MOST_LINKS = 20_000
MOST_LINKS_OVER_CELLS = 3000
"""More would hide the image of the nodes under them."""
CHANGES = {"kept": "#8d949c", "lost": "#a04fd0", "gained": "#17a35c"}
SIGNIFICANCE = 0.05


def filtered(network: Any, min_km: float, min_stability: float) -> Any:
    """Only the links that are long enough and stable enough, and degrees that count only those.

    A comparison keeps a link that is stable in either period.
    """
    if not (min_km or min_stability):
        return network
    edges, stability = network.edges, network.edges.filter(like="stability")
    if min_stability and stability.columns.empty:
        raise InputError("These links have no stability. Find the network with resamples=20.")
    stable = stability.max(axis=1) >= min_stability - 1e-9 if min_stability else True
    edges = edges[(edges["distance_km"] >= min_km) & stable]
    if not isinstance(network, Comparison):
        return replace(network, edges=edges, nodes=node_table(network.nodes, edges))
    first, second = (filtered(it, min_km, min_stability) for it in (network.first, network.second))
    degrees = {"degree_first": first.nodes["degree"], "degree_second": second.nodes["degree"]}
    nodes = network.nodes.assign(**degrees)
    return replace(network, edges=edges, nodes=nodes, first=first, second=second)


def strongest(edges: pd.DataFrame, most: int) -> pd.DataFrame:
    """At most so many links, the strongest last. Those that changed outrank those that did not."""
    rank = edges["partial_correlation"].abs()
    if "change" in edges:
        rank += edges["change"] != "kept"
    return edges.iloc[np.argsort(rank.to_numpy(), kind="stable")[-most:]]


def verdict(p_value: float) -> str:
    """Whether a change is more than noise.

    >>> verdict(0.025), verdict(0.3)
    ('Yes, p = 0.025', 'Not clearly, p = 0.300')
    """
    return f"{'Yes' if p_value <= SIGNIFICANCE else 'Not clearly'}, p = {p_value:.3f}"
