import numpy as np
import pytest

import isopleth as ip
from isopleth.network.prepare import prepare_anomalies
from isopleth.network.selection import chance_level, choose_lambda, lambda_path, lambda_range

CHAIN = np.eye(64, k=1) + np.eye(64, k=-1)
LATTICE = np.kron(CHAIN[:8, :8], np.eye(8)) + np.kron(np.eye(8), CHAIN[:8, :8])


@pytest.fixture
def planted(grid, noise):
    def make(links, times, memory=0.0):
        root = np.linalg.cholesky(np.linalg.inv(np.eye(64) - links))
        field = grid((noise(times, 64, memory=memory) @ root.T).reshape(-1, 8, 8), "D")
        return field, set(zip(*np.nonzero(np.triu(links)), strict=True))

    return make


@pytest.mark.parametrize("solver", ["bcd", "admm", "neighbourhood"])
@pytest.mark.parametrize("links", [0.4 * CHAIN, 0.22 * LATTICE], ids=["chain", "lattice"])
def test_a_planted_graph_is_recovered_without_being_told_lambda(planted, pairs, links, solver):
    field, truth = planted(links, 4000)
    assert len(pairs(ip.climate_network(field, solver=solver).edges) ^ truth) <= 2


@pytest.mark.parametrize(("criterion", "most_wrong"), [("ebic", 3), ("stars", 15)])
def test_a_planted_graph_is_recovered_from_autocorrelated_series(
    planted, pairs, criterion, most_wrong
):
    field, truth = planted(0.4 * CHAIN, 1000, memory=0.7)
    network = ip.climate_network(field, criterion=criterion)
    assert len(pairs(network.edges) ^ truth) <= most_wrong
    assert network.lam in network.path["lam"].to_list()


@pytest.mark.parametrize("how", [{}, {"criterion": "stars"}, {"solver": "neighbourhood"}], ids=str)
@pytest.mark.parametrize(("times", "memory"), [(36, 0), (240, 0), (240, 0.8), (600, 0.95)])
def test_independent_noise_gives_next_to_no_links_and_says_why(grid, noise, times, memory, how):
    network = ip.climate_network(grid(noise(times, 10, 15, memory=memory)), **how)
    assert len(network.edges) <= 2
    assert "unrelated series can correlate" in network.notes[-1]


def test_strong_links_do_not_pay_for_chance_ones(grid, noise):
    values = noise(120, 10, 10)
    values[:, :5] = 0.2 * values[:, :5] + noise(120, 1, 1, seed=1)
    degree = ip.climate_network(grid(values)).nodes["degree"]
    assert degree[:50].gt(0).mean() >= 0.9
    assert degree[50:].sum() <= 2


def test_a_short_record_of_a_real_field_keeps_its_nodes_linked():
    anomalies = prepare_anomalies("pacific-sst")
    network = ip.climate_network(anomalies)
    assert chance_level(anomalies) <= network.lam < lambda_range(anomalies)[1]
    assert (network.nodes["degree"] > 0).mean() > 0.85


def test_effective_samples_follow_bartletts_formula(grid, noise):
    anomalies = prepare_anomalies(grid(noise(4000, 5, 5, memory=0.8), "D"))
    assert anomalies.effective_samples == pytest.approx(4000 * 0.36 / 1.64, rel=0.1)


def test_the_path_starts_empty_and_its_ebic_is_that_of_least_squares(grid, smooth):
    anomalies = prepare_anomalies(grid(smooth(200, 4, 4)))
    path = lambda_path(anomalies)
    assert (path["lam"].iloc[-1], path["lam"].iloc[0]) == lambda_range(anomalies)
    assert path.loc[0, ["links", "ebic"]].to_list() == [0, 0]

    linked = ip.climate_network(anomalies, 0.3).fit.partial_correlation.toarray() != 0
    series, n = anomalies.standardised.astype(float), anomalies.effective_samples
    left = [np.linalg.lstsq(series[row].T, series[j])[1][0] for j, row in enumerate(linked)]
    expected = n / 2 * np.log(left).sum() + linked.sum() / 2 * np.log(n * 16**2)
    assert lambda_path(anomalies, [0.3])["ebic"][0] == pytest.approx(expected, rel=1e-4)


def test_stars_stops_where_links_become_unstable(planted):
    anomalies = prepare_anomalies(planted(0.245 * LATTICE, 1500)[0][:, :3, :4])
    lam, reason, path = choose_lambda(anomalies, "stars")
    assert "not stable" in reason
    assert path["instability"].iloc[-1] > 0.05 >= path.set_index("lam")["instability"][lam]
