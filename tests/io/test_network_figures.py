import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import isopleth as ip
from isopleth.figures.cells import cells_of
from isopleth.figures.links import filtered, strongest
from isopleth.figures.networks import network_frames
from isopleth.geo import wrap_longitude
from isopleth.progress import silent


@pytest.fixture(scope="module")
def change():
    return ip.compare_periods("pacific-sst", "1963/1987", "1988/2012", 0.7, coarsen=3, shuffles=3)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(-180, 180), st.sampled_from([0.25, 1, 2.5, 4]), st.integers(0, 99))
def test_each_cell_of_a_regular_grid_has_its_own_pixel(west, step, seed):
    lat, lon = np.meshgrid(np.arange(60) - 20.5, wrap_longitude(west + step * np.arange(90)))
    nodes = pd.DataFrame({"lat": lat.ravel(), "lon": lon.ravel()}).sample(3000, random_state=seed)
    cells = cells_of(nodes)
    rows, columns = np.nonzero(cells.node >= 0)
    assert sorted(cells.node[rows, columns]) == list(range(3000))
    shown = nodes.iloc[cells.node[rows, columns]]
    np.testing.assert_allclose(cells.lat[rows], shown["lat"], atol=1e-4)
    np.testing.assert_allclose(wrap_longitude(cells.x[columns] - shown["lon"]), 0, atol=1e-4)


def test_a_turned_grid_shows_every_node_and_fills_only_its_own_area():
    u, v = np.mgrid[-15:15:0.5, -15:15:0.5].reshape(2, -1)
    cos, sin = np.cos(0.5), np.sin(0.5)
    cells = cells_of(pd.DataFrame({"lat": cos * u + sin * v, "lon": cos * v - sin * u}))
    assert set(cells.node.ravel()) == set(range(-1, len(u)))
    pixel = np.diff(cells.lat)[0] * np.diff(cells.x)[0]
    assert (cells.node >= 0).sum() * pixel == pytest.approx(30 * 30, rel=0.03)


def test_filtered_degrees_count_only_the_links_that_pass(change):
    long = filtered(change, 3000, 0)
    assert 0 < len(long.edges) < len(change.edges)
    for column, absent in ("degree_first", "gained"), ("degree_second", "lost"):
        edges = change.edges.query(f"distance_km >= 3000 and change != {absent!r}")
        ends = np.bincount([*edges["node_a"], *edges["node_b"]], minlength=len(change.nodes))
        assert long.nodes[column].tolist() == ends.tolist()


def test_the_strongest_links_are_of_either_sign_and_changes_come_first():
    edges = pd.DataFrame({"partial_correlation": [0.2, -0.9, 0.1, 0.5]})
    assert strongest(edges, 2).index.tolist() == [3, 1]
    changes = edges.assign(change=["kept", "kept", "lost", "kept"])
    assert strongest(changes, 2).index.tolist() == [1, 2]


def test_a_comparisons_figure_has_both_periods_their_difference_and_the_test(change):
    first, second, both, test = next(network_frames(change, [change], silent)).axes[:4]
    for axes, network in (first, change.first), (second, change.second), (both, change):
        assert len(axes.collections[-1].get_segments()) == len(network.edges)
    assert f"{change.summary['observed']['gained']:.0f} gained" in both.get_title("left")
    assert sum(bar.get_height() for bar in test.patches) == 3
    assert f"p = {change.p_value:.3f}" in test.get_title("left")
