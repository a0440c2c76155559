import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import isopleth as ip
from isopleth.network.prepare import prepare_anomalies
from isopleth.network.windows import sliding_windows


@pytest.fixture
def changing(grid, noise):
    """Thirty years in which nodes 0 and 1 are always linked, and 5 and 19 only in the 1990s."""

    def make(calendar="standard"):
        values = noise(360, 20)
        values[:, 1] += 2 * values[:, 0]
        values[120:240, 19] -= 2 * values[120:240, 5]
        return grid(values.reshape(-1, 4, 5), calendar=calendar)

    return make


@pytest.mark.parametrize("calendar", ["standard", "noleap", "360_day"])
@pytest.mark.parametrize("solver", ["bcd", "neighbourhood"])
def test_a_link_planted_in_one_period_is_in_that_window_alone(changing, pairs, calendar, solver):
    network = ip.climate_network(changing(calendar), window="10y", stride="10y", solver=solver)
    found = [pairs(each.edges) for each in network.by_window]
    assert found == [{(0, 1)}, {(0, 1), (5, 19)}, {(0, 1)}]
    assert network.windows["start"].to_list() == ["1980-01-01", "1990-01-01", "2000-01-01"]
    assert network.windows[["gained", "lost", "turnover"]][1:].to_numpy().tolist() == [
        [1, 0, 0.5],
        [0, 1, 0.5],
    ]
    assert network.to_dataset()["degree"].sel(node=19).to_numpy().tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("freq", "calendar", "season", "window", "stride", "samples", "count"),
    [
        ("D", "360_day", None, "90d", "90d", {90}, 24),
        ("D", "noleap", None, "1y", "1y", {365}, 5),
        ("D", "standard", None, "1y", "1y", {365, 366}, 5),
        ("D", "standard", None, "90d", "90d", {90}, 24),
        ("D", "standard", "JJA", "2y", "1y", {184}, 5),
        ("MS", "360_day", None, "18m", "6m", {18}, 358),
        ("MS", "standard", None, "18m", "6m", {18}, 358),
        ("MS", "standard", "Dec-Jan", "30y", "30y", {60}, 6),
        ("MS", "standard", None, 120, "10y", {120}, 18),
        ("MS", "standard", None, "10y", 120, {120}, 18),
        ("MS", "noleap", None, "auto", None, {360}, 19),
    ],
)
def test_windows_have_the_length_asked_for(
    grid, noise, freq, calendar, season, window, stride, samples, count
):
    anomalies = prepare_anomalies(grid(noise(2160, 1, 2), freq, calendar), season=season)
    windows = sliding_windows(anomalies, window, stride)
    assert ({len(rows) for rows in windows}, len(windows)) == (samples, count)


@given(st.integers(10, 100), st.integers(1, 120))
def test_windows_in_steps_are_plain_slices(grid, noise, window, stride):
    windows = sliding_windows(prepare_anomalies(grid(noise(100, 1, 2))), window, stride)
    expected = np.lib.stride_tricks.sliding_window_view(np.arange(100), window)[::stride]
    np.testing.assert_array_equal(windows, expected)


def test_a_community_keeps_its_label_when_another_outgrows_it(grid, noise):
    values, shared = 0.4 * noise(240, 12), noise(240, 2, seed=1)
    values[:, :4] += shared[:, :1]
    values[:, 4:7] += shared[:, 1:]
    values[120:, 7:] += shared[120:, 1:]
    network = ip.climate_network(grid(values.reshape(-1, 3, 4)), 0.5, window=120, stride=120)
    first, second = (each.nodes["community"].to_list() for each in network.by_window)
    assert first == [0] * 4 + [1] * 3 + [-1] * 5
    assert second == [0] * 4 + [1] * 8


def test_a_comparison_finds_the_planted_link_beyond_chance(changing, pairs):
    result = ip.compare_periods(changing(), "1980/1989", "1990/1999", 0.65)
    changes = {change: pairs(edges) for change, edges in result.edges.groupby("change")}
    assert changes == {"kept": {(0, 1)}, "gained": {(5, 19)}}
    assert result.second.edges["partial_correlation"].iloc[-1] < 0
    assert result.p_value <= 0.05


def test_periods_are_compared_at_equal_sample_size(changing):
    result = ip.compare_periods(changing("360_day"), "1980/1984", "1990/1999", shuffles=2)
    assert result.first.attrs["samples"] == result.second.attrs["samples"] == 60
    assert result.first.lam == result.second.lam
    with pytest.raises(ip.InputError, match="overlap"):
        ip.compare_periods(changing(), "1980/1990", "1990/1999")


def test_periods_of_one_climate_seldom_differ(grid, noise):
    def p_value(seed):
        shocks = noise(480, 3, 5, memory=0.6, seed=seed)
        field = grid(shocks[..., 1:] + shocks[..., :-1])
        return ip.compare_periods(field, "1980/1999", "2000/2019", 0.15, shuffles=9).p_value

    p_values = np.array([p_value(seed) for seed in range(20)])
    assert 0.35 < p_values.mean() < 0.75
    assert (p_values <= 0.1).sum() <= 5


@pytest.mark.parametrize("solver", ["bcd", "neighbourhood"])
def test_stability_tells_a_true_link_from_chance_ones(changing, solver):
    options = {"period": "1980/1989", "resamples": 20, "solver": solver}
    edges = ip.climate_network(changing(), 0.15, **options).edges
    assert edges["stability"][0] == 1
    assert len(edges) > 10
    assert 0.2 < edges["stability"][1:].median() < 0.75
    assert edges.equals(ip.climate_network(changing(), 0.15, **options).edges)


def test_a_lambda_past_every_correlation_gives_empty_tables(changing):
    for result in (
        ip.climate_network(changing(), 1.0, resamples=2),
        ip.climate_network(changing(), 1.0, window="auto", solver="neighbourhood"),
        ip.compare_periods(changing(), 1982, 1991, 1.0, shuffles=2),
    ):
        assert result.to_dataset().sizes["edge"] == 0
