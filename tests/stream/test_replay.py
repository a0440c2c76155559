import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import isopleth as ip
from isopleth.stream.playback import Playback
from isopleth.stream.problem import pose

PREDICTED = ["prediction", "std", "forecast", "forecast_std", "last_value", "last_value_forecast"]


@pytest.fixture(scope="module")
def run(buoys):
    return ip.replay(buoys, "sst", ["air"])


def test_rows_come_back_in_time_order_with_their_residuals(buoys):
    run = ip.replay(buoys[:600].sample(frac=1, random_state=0), "SST")
    assert (np.diff(run["time"]) >= np.timedelta64(0)).all()
    np.testing.assert_array_equal(np.sort(run["observed"]), np.sort(buoys["sst"][:600]))
    np.testing.assert_array_equal(run["residual"], run["observed"] - run["prediction"])


def test_changing_the_future_changes_no_earlier_prediction(buoys, run):
    changed = buoys.copy()
    changed.loc[5000:, "sst"] = -40.0
    changed.loc[5010:, ["lat", "lon", "air"]] = changed.loc[5010:, ["lat", "lon", "air"]] * [
        9,
        0,
        9,
    ]
    changed.loc[5010:, "air"] += np.arange(len(changed) - 5010)
    other = ip.replay(changed, "sst", ["air"])
    for name in PREDICTED:
        seen = 5010 if "forecast" in name else 5001
        np.testing.assert_array_equal(run[name][:seen], other[name][:seen])
        assert not np.allclose(run[name][seen : seen + 90], other[name][seen : seen + 90])


def test_a_forecast_is_the_model_before_that_time(buoys, run):
    problem = pose(ip.read_observations(buoys), "sst", ["air"])
    model = ip.KSRVQ(periods=problem.periods).fit(problem.X[:3000], problem.y[:3000])
    np.testing.assert_array_equal(run["forecast"][3000:3030], model.predict(problem.X[3000:3030]))


def test_scores_match_a_direct_calculation_and_beat_the_baseline(buoys, run):
    table = ip.replay_scores(run)
    observed, error = buoys["sst"][1:], run["residual"].values[1:]
    assert table.loc["row by row", "KSR-VQ"].to_dict() == pytest.approx(
        {
            "NRMSE": np.sqrt(np.mean(error**2)) / observed.std(ddof=0),
            "std AE": np.abs(error).std(),
            "SMAPE": np.mean(200 * np.abs(error) / (2 * observed - error)),
            "coverage": np.mean(np.abs(error) <= 1.959964 * run["std"].values[1:]),
            "rows": len(observed),
        }
    )
    for _, scored in table.groupby("scored"):
        assert scored["NRMSE"].iloc[0] < 0.6 * scored["NRMSE"].iloc[1]
        assert scored["coverage"].iloc[0] == pytest.approx(0.95, abs=0.02)


def test_how_longitude_is_written_does_not_matter(buoys, run):
    signed = buoys.assign(lon=(buoys["lon"] + 180) % 360 - 180)
    np.testing.assert_array_equal(
        ip.replay(signed, "sst", ["air"])["prediction"], run["prediction"]
    )


def test_a_wild_reading_is_flagged_and_a_missing_one_is_predicted(buoys):
    table = buoys.copy()
    table.loc[4000, "sst"] *= 1e6
    table.loc[5000, "sst"] = np.nan
    run = ip.replay(table, "sst", ["air"])
    assert run["surprising"][4000]
    assert run["surprising"].mean() < 0.005
    assert run["prediction"][5000] == pytest.approx(buoys["sst"][5000], abs=0.5)


@pytest.mark.parametrize(
    ("change", "arguments", "cause"),
    [
        ({}, ("sts",), "no column of numbers 'sts'"),
        ({}, ("sst", ["wind"]), "'wind'"),
        ({}, ("sst", ["sst"]), "cannot also be an input"),
        ({"sst": [1.0] + [np.nan] * 99}, ("sst",), "1 usable rows"),
    ],
)
def test_bad_input_is_named(buoys, change, arguments, cause):
    with pytest.raises(ip.InputError, match=cause):
        ip.replay(buoys[:100].assign(**change), *arguments)


def test_a_table_without_times_says_so(buoys):
    with pytest.raises(ip.InputError, match="needs times"):
        ip.replay(buoys.drop(columns="time"), "sst")


def test_one_time_alone_has_no_forecast_score(buoys):
    table = ip.replay_scores(ip.replay(buoys[:30], "sst"))
    assert table["rows"].tolist() == [29, 29, 0, 0]
    assert pd.isna(table["NRMSE"]["forecast"]).all()


@given(cursors=st.lists(st.integers(40, 12_000), min_size=1, max_size=4))
def test_a_playback_equals_a_fresh_run_however_it_got_there(buoys, run, cursors):
    problem = pose(ip.read_observations(buoys), "sst", ["air"])
    playback, end = Playback(problem), cursors[-1]
    for cursor in cursors:
        playback.seek(cursor)
    fresh = ip.KSRVQ(periods=problem.periods).fit(problem.X[:end], problem.y[:end])
    np.testing.assert_array_equal(playback.model.prototypes_, fresh.prototypes_)
    np.testing.assert_array_equal(playback.std[:end], run["std"][:end])
    expected = ip.replay_scores(run.isel(obs=slice(end))).loc["row by row"]
    assert list(playback.scores().values()) == pytest.approx(
        [*expected["NRMSE"], expected["coverage"]["KSR-VQ"]]
    )


def test_pm10_is_learned_well_beyond_the_last_value():
    table = ip.replay_scores(ip.replay(ip.datasets.load("pm10"), "pm10")).loc["row by row"]
    assert table["NRMSE"]["KSR-VQ"] < 0.85 * table["NRMSE"]["last value"]
    assert 0.93 < table["coverage"]["KSR-VQ"] < 0.97


def test_el_nino_is_learned_well_beyond_the_last_value(shared_data):
    obs = ip.datasets.load("elnino")[["sst", "zonal_wind", "meridional_wind", "air_temp"]]
    run = ip.replay(obs.dropna("obs"), "sst", ["zonal_wind", "meridional_wind", "air_temp"])
    assert ip.replay_scores(run)["NRMSE"]["row by row", "KSR-VQ"] < 0.089
