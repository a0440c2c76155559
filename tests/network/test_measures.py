import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod
from scipy import optimize

import isopleth as ip
from isopleth.network.communities import carry_labels


@pytest.fixture(scope="module")
def network():
    return ip.climate_network("pacific-sst", 0.5)


def test_node_measures_are_weighted_by_area(network):
    nodes, node = network.nodes, network.nodes["degree"].idxmax()
    links = network.links_of(node)
    others = nodes.loc[links["node_a"] + links["node_b"] - node]
    area = np.cos(np.radians(others["lat"])) / np.cos(np.radians(nodes["lat"])).sum()
    ends = (links[name] for name in ("lon_a", "lat_a", "lon_b", "lat_b"))
    km = Geod(a=6371, b=6371).inv(*ends)[2]
    assert nodes["degree"][node] == len(others)
    assert nodes["area_weighted_degree"][node] == pytest.approx(area.sum(), rel=0.01)
    assert nodes["mean_link_km"][node] == pytest.approx(np.average(km, weights=area), rel=0.01)


def test_communities_are_as_modular_as_networkx_finds(network):
    graph = nx.from_scipy_sparse_array(abs(network.fit.partial_correlation))
    ours = [set(nodes.index) for _, nodes in network.nodes.groupby("community")]
    theirs = nx.community.louvain_communities(graph, seed=0)
    assert nx.community.modularity(graph, ours) > nx.community.modularity(graph, theirs) - 0.02


@given(st.integers(0, 999), st.integers(1, 8))
def test_carried_labels_overlap_as_much_as_any_matching_could(seed, count):
    labels, previous = np.random.default_rng(seed).integers(-1, count, (2, 30))
    overlap = pd.crosstab(labels, previous).drop(index=-1, columns=-1, errors="ignore").to_numpy()
    carried = carry_labels(labels, previous)
    most = overlap[optimize.linear_sum_assignment(overlap, maximize=True)].sum()
    assert ((carried == previous) & (labels >= 0)).sum() == most
    assert len(set(zip(labels, carried, strict=True))) == len(set(labels)) == len(set(carried))
