import json
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import isopleth as ip
from isopleth import scores
from isopleth.comparison.blocks import difference_intervals
from isopleth.comparison.job import compare, compare_steps
from isopleth.comparison.sizes import compare_sizes
from isopleth.comparison.summary import compare_scores, error_through_time, station_winners


@pytest.fixture(scope="module")
def casts():
    """Three stations at two depths. One never changes, and one straddles the dateline."""
    rng = np.random.default_rng(0)
    day, site, depth = (a.ravel() for a in np.meshgrid(range(100), range(3), [0, 9], indexing="ij"))
    air = rng.normal(size=600)
    table = {
        "time": pd.Timestamp("2000-01-01") + pd.to_timedelta(day, "D"),
        "station": np.array(["still", "b", "dateline"])[site],
        "lat": site * 2.0,
        "lon": np.where(site == 2, np.where(day % 2, 179.99, -179.99), 170.0),
        "depth": depth,
        "air": np.where(rng.random(600) < 0.03, np.nan, air),
        "sst": np.where(site == 0, 20, 22 + np.sin(day / 9) + air + rng.normal(0, 0.1, 600)),
    }
    return ip.read_observations(pd.DataFrame(table))


@pytest.fixture(scope="module")
def result(casts):
    return compare(casts, "sst", ["air"])


def test_it_agrees_with_a_replay(casts, result):
    run = ip.replay(casts, "sst", ["air"])
    np.testing.assert_array_equal(result["ksrvq_prediction"], run["prediction"])
    np.testing.assert_array_equal(result["last_value_prediction"], run["last_value"])
    np.testing.assert_array_equal(result["last_value_forecast"], run["last_value_forecast"])
    expected = ip.replay_scores(run).xs("KSR-VQ", level="model")
    table = compare_scores(result).xs("KSR-VQ", level="model")
    pd.testing.assert_frame_equal(table[expected.columns], expected)


def test_results_arrive_one_method_at_a_time(casts):
    steps = compare_steps(casts, "sst", methods=["Last value", "E-TS, rls"])
    arrived = [json.loads(step.attrs["settings"])["methods"] for step in steps]
    assert arrived == [["ksrvq", "last_value", "ets", "rls"][:n] for n in (1, 2, 3, 4)]


def test_a_failure_stops_no_other_method(casts, monkeypatch):
    monkeypatch.setitem(sys.modules, "pymars", None)
    result = compare(casts, "sst", methods=["mars", "rls"])
    assert ".[mars]" in result["failure"].sel(model="mars").item()
    assert set(compare_scores(result).index.unique("model")) == {
        "KSR-VQ",
        result["label"][2].item(),
    }


def test_cancelling_is_not_taken_for_a_failure(casts):
    calls = []

    def cancel_once(fraction, step):
        calls.append(step)
        if len(calls) == 2:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        compare(casts, "sst", progress=cancel_once)


@pytest.mark.parametrize("method", ["ksr", "mars", "block_gp"])
def test_offline_methods_never_see_the_held_out_times(casts, method):
    if method == "mars":
        pytest.importorskip("pymars")
    first = compare(casts, "sst", ["air"], methods=[method], sample=120)
    held = np.isfinite(first[f"{method}_held_out"].values)
    assert held.mean() == 0.2
    assert not set(first["time"].values[held]) & set(first["time"].values[~held])
    assert "120 of 600" in first["note"][1].item()
    table = compare_scores(first).xs(first["label"][1].item(), level="model")
    assert table["rows"].to_dict() == {"fit": 120, "held out": 120}
    assert (table["NRMSE"] < 0.8).all()
    spoiled = casts.assign(sst=casts["sst"] + 5 * held)
    second = compare(spoiled, "sst", ["air"], methods=[method], sample=120)
    np.testing.assert_array_equal(first[f"{method}_held_out"], second[f"{method}_held_out"])


def test_intervals_hold_a_true_tie_when_errors_come_in_spells():
    rng, held = np.random.default_rng(0), []
    for _ in range(60):
        y = 10 + rng.normal(size=2000)
        a, b = y + rng.normal(size=(2, 100)).repeat(20, axis=1)
        low, high = difference_intervals(np.arange(2000), y, a, b).T
        held.append((low < 0) & (high > 0))
    assert (np.abs(np.mean(held, axis=0) - 0.92) < 0.075).all()


def test_a_worse_method_has_intervals_above_zero_about_its_differences(result):
    table = compare_scores(result).loc["forecast"]
    for error in ("NRMSE", "std AE", "SMAPE"):
        row = table.loc["Last value"]
        assert row[f"{error} difference"] == pytest.approx(row[error] - table[error]["KSR-VQ"])
        assert 0 < row[f"{error} low"] < row[f"{error} difference"] < row[f"{error} high"]


def test_each_station_has_its_winner_and_its_place(result):
    table = station_winners(result, "forecast").set_index("station")
    assert table.loc["still", ["winner", "Last value", "rows"]].tolist() == ["Last value", 0, 198]
    assert table.loc["b", "winner"] != "Last value"
    assert abs(table.loc["dateline", "lon"]) > 179.9
    assert station_winners(result, "fit").empty


def test_error_through_time_shows_when_a_method_went_wrong(result):
    late = result["time"] >= np.datetime64("2000-03-22")
    result = result.assign(rls_prediction=result["observed"] + 3 * late)
    errors = error_through_time(result, periods=5)["Recursive least squares"]
    np.testing.assert_allclose(errors, [0, 0, 0, 0, 3])
    assert errors.index.is_monotonic_increasing
    assert error_through_time(result, "held out").empty


def test_each_codebook_size_is_a_replay(casts):
    table = compare_sizes(casts, "sst", ["air"], sizes=[40, 3]).loc["row by row"]
    assert table.index.tolist() == [3, 40]
    run = ip.replay(casts, "sst", ["air"], codebook_size=3).isel(obs=slice(1, None))
    assert table["NRMSE"][3] == scores.nrmse(run["observed"].values, run["prediction"].values)


def test_a_saved_comparison_gives_the_same_scores(result, tmp_path):
    loaded = xr.load_dataset(ip.save(result, tmp_path / "a.nc"))
    pd.testing.assert_frame_equal(compare_scores(loaded), compare_scores(result))
    table = pd.read_csv(ip.save(result, tmp_path / "a.csv"))
    np.testing.assert_allclose(table["denfis_forecast"], result["denfis_forecast"])


def test_one_time_and_a_flat_target_give_gaps_and_no_error(casts):
    result = compare(casts.isel(obs=slice(2)), "sst", methods=["online", "ksr"])
    assert not any(result["failure"].values)
    assert compare_scores(result)[["NRMSE", "NRMSE low"]].isna().all(axis=None)
    assert station_winners(result, "forecast").empty


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"methods": ["denfys"]}, "Did you mean 'denfis'"), ({"sample": 0}, "10 or more")],
)
def test_bad_settings_are_refused(casts, settings, message):
    with pytest.raises(ip.InputError, match=message):
        compare(casts, "sst", **settings)
