import networkx as nx
import numpy as np
import pytest
from pyproj import Geod

import isopleth as ip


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
