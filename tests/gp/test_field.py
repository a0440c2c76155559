import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import isopleth as ip
from isopleth import scores
from isopleth.geo import distance_km
from isopleth.gp.cache import StepCache
from isopleth.gp.stations import station_map
from isopleth.gp.summary import calibration, cluster_table, dependency_graph, field_scores


def grid(**layers):
    height, width = next(iter(layers.values())).shape
    coords = {"lat": np.linspace(0, 20, height), "lon": np.linspace(0, 30, width)}
    return xr.Dataset({name: (("lat", "lon"), each) for name, each in layers.items()}, coords)


def scene(side=50):
    a, b, noise = np.random.default_rng(0).normal(size=(3, side, side))
    return grid(a=a, b=b, heat=np.sin(a) + b + 0.1 * noise)


def warmth(lat, lon):
    return 25 - 0.02 * lat**2 + 2 * np.sin(np.radians(6 * lon))


def buoys(n=150):
    rng = np.random.default_rng(0)
    lat, lon = rng.uniform(-15, 15, n), rng.uniform(160, 200, n)
    columns = {"time": np.repeat(pd.to_datetime(["2001-01-05", "2001-02-05"]), n // 2)}
    columns |= {"lat": lat, "lon": (lon + 180) % 360 - 180, "wind": rng.normal(size=n)}
    return pd.DataFrame(columns | {"sst": rng.normal(warmth(lat, lon), 0.05)})


@pytest.fixture(scope="module")
def olinda():
    return ip.fit_field("olinda", compare=True)


def test_olinda_keeps_its_shape_place_and_origin(olinda):
    source = ip.datasets.load("olinda")
    np.testing.assert_array_equal(olinda["observed"], source["band_5"])
    np.testing.assert_allclose(olinda["residual"], olinda.observed - olinda.prediction, atol=1e-4)
    assert olinda["prediction"].rio.crs == source["band_5"].rio.crs is not None
    assert olinda.attrs["source_sha256"] == source.attrs["source_sha256"]
    assert json.loads(olinda.attrs["settings"])["inputs"] == ["band_2", "band_3", "band_4"]


def test_scores_are_those_of_the_held_out_blocks_and_beat_the_baselines(olinda):
    held = olinda["held_out"].to_numpy()
    assert 0.2 <= held.mean() < 0.22
    assert (held[1:] == held[:-1]).mean() > 0.97
    table = field_scores(olinda)
    expected = scores.nmse(olinda["observed"].values[held], olinda["prediction"].values[held])
    assert table.loc["Block-GP", "nmse"] == pytest.approx(expected, rel=1e-5)
    assert table["nmse"].idxmax() == "Linear fit"
    density = table["negative_log_density"]
    assert density["Block-GP"] < density["Low-rank GP"] - 0.15
    curve = calibration(olinda).set_index("expected")["observed"]
    assert curve[0.95] == pytest.approx(table.loc["Block-GP", "coverage"], abs=1e-3)


def test_the_cluster_table_describes_the_cluster_map(olinda):
    table, band = cluster_table(olinda), ip.datasets.load("olinda")["band_4"].to_numpy()
    assert table["complement"].tolist() == [True] + [False] * 10
    for label, row in table.iterrows():
        own = olinda["cluster"].to_numpy() == label
        errors = olinda["residual"].to_numpy()[own & olinda["held_out"].to_numpy()]
        assert row["size"] == own.sum()
        assert row["mean_band_4"] == pytest.approx(band[own].mean(), rel=1e-4)
        assert row["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)), rel=1e-4)


def test_the_comparison_marks_where_each_model_did_better():
    ours, single = (
        ip.fit_field(scene(), "heat", compare=True),
        ip.fit_field(scene(), "heat", model="lowrank"),
    )
    gain, marks = (abs(single.residual) - abs(ours.residual)).values, ours["comparison"].values
    assert [(marks == side).mean() for side in (1, -1)] == pytest.approx([0.05, 0.05], abs=0.001)
    assert gain[marks == 1].mean() > gain[marks == 0].max() > 0 > gain[marks == -1].mean()


def test_held_out_targets_never_reach_the_model():
    data = scene()
    first = ip.fit_field(data, "heat")
    second = ip.fit_field(data.assign(heat=data["heat"] + 50 * first["held_out"]), "heat")
    xr.testing.assert_equal(first[["prediction", "std"]], second[["prediction", "std"]])


def test_gaps_in_the_target_are_filled_and_gaps_in_an_input_are_not():
    data, truth = scene(), scene()["heat"]
    data["heat"][10:20, 10:20], data["a"][0, :5] = np.nan, np.nan
    field = ip.fit_field(data, "heat")
    assert (field["prediction"] - truth)[10:20, 10:20].std() < 0.13
    assert field["residual"][10:20, 10:20].isnull().all()
    np.testing.assert_array_equal(field["prediction"].isnull(), data["a"].isnull())
    assert not field["held_out"].where(field["residual"].isnull(), False).any()


@pytest.mark.parametrize("seed", range(3))
def test_a_tiny_grid_fitted_whole_keeps_its_noise(seed):
    rows, columns = np.indices((4, 4))
    data = grid(v=np.random.default_rng(seed).normal(np.sin(1.1 * (rows + columns)), 0.1))
    assert 0.03 < ip.fit_field(data, hold_out=0)["std"].mean() < 0.3


@pytest.mark.parametrize("model", ["block", "lowrank", "exact", "spi"])
def test_stations_are_gridded_across_the_dateline(model):
    field = ip.fit_field(buoys(), "sst", model=model)
    assert field.sizes["obs"] == 150
    sea = station_map(field).sel(lat=slice(-12, 12), lon=slice(165, 195))
    assert sea.sizes["lon"] > 100
    assert abs(sea["prediction"] - warmth(sea.lat, sea.lon)).mean() < 0.08
    assert station_map(field)["std"][0, 0] > 2 * sea["std"].median()


def test_the_map_of_a_table_uses_the_held_out_stations_and_position_alone():
    maps = [
        station_map(ip.fit_field(buoys(), "sst", inputs, hold_out=share))["prediction"]
        for inputs, share in [(None, 0), (None, 0.4), ("wind", 0.2)]
    ]
    np.testing.assert_allclose(maps[1:], [maps[0]] * 2, atol=1e-6)


def test_a_period_of_a_table_is_selected():
    times = ip.fit_field(buoys(), "sst", time="2001-02")["time"]
    assert times.dt.month.values.tolist() == [2] * 75


@pytest.mark.parametrize("calendar", ["standard", "360_day"])
def test_one_time_of_a_grid_is_mapped_from_position(calendar):
    base = grid(
        sst=warmth(*np.meshgrid(np.linspace(0, 20, 12), np.linspace(0, 30, 15), indexing="ij"))
    )
    times = xr.date_range("2000-01-01", periods=3, freq="MS", calendar=calendar)
    data = base + xr.DataArray([0, 10, 20], {"time": times})
    data["sst"][5, 5, :] = np.nan
    for time, offset, month in [("2000-02", 10, "02"), (None, 20, "03")]:
        field = ip.fit_field(data, "sst", time=time)
        assert abs(field["prediction"][5, 5] - base["sst"][5, 5] - offset) < 0.05
        assert json.loads(field.attrs["settings"])["time"].startswith(f"2000-{month}-01")
    for time, message in [
        ("2000", "matches 3 times"),
        ("1990", "nothing at"),
        ("soon", "Write it"),
    ]:
        with pytest.raises(ip.InputError, match=message):
            ip.fit_field(data, "sst", time=time)


def test_the_dependency_graph_joins_near_training_stations():
    field = ip.fit_field(buoys(), "sst", model="spi", lam=0.5)
    strongest = dependency_graph(field).head(30)
    assert set(strongest["lat_a"]) <= set(field["lat"][~field["held_out"]].values.round(6))
    assert distance_km(*strongest.to_numpy().T[:4]).mean() < 400


@pytest.mark.parametrize(
    ("change", "redone"),
    [
        ({}, set()),
        ({"complement_threshold": 0.7}, set()),
        ({"rank": 12}, {"baseline"}),
        ({"n_clusters": 3}, {"partition", "experts"}),
        ({"kernel": "matern52"}, {"experts", "baseline"}),
    ],
    ids=str,
)
def test_a_refit_redoes_only_what_changed_and_equals_a_fresh_fit(change, redone):
    cache, data = StepCache(), scene(40)
    ip.fit_field(data, "heat", compare=True, cache=cache)
    cache.computed.clear()
    refit = ip.fit_field(data, "heat", compare=True, cache=cache, **change)
    assert set(cache.computed) == redone
    xr.testing.assert_identical(refit, ip.fit_field(data, "heat", compare=True, **change))


def test_a_cache_notices_changed_data():
    cache, data = StepCache(), scene(30)
    ip.fit_field(data, "heat", compare=True, cache=cache)
    data["heat"][3, 3] += 1
    refit = ip.fit_field(data, "heat", compare=True, cache=cache)
    xr.testing.assert_identical(refit, ip.fit_field(data, "heat", compare=True))


def test_progress_rises_to_one_and_raising_from_it_cancels():
    fractions = []
    ip.fit_field(scene(), "heat", progress=lambda fraction, _: fractions.append(fraction))
    assert np.diff(fractions).min() > -1e-9
    assert fractions[-1] == 1

    def cancel(fraction, step):
        if step == "Retraining experts" and fraction > 0.2:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        ip.fit_field(scene(), "heat", progress=cancel)


def test_a_large_scene_needs_little_more_memory_than_its_result(olinda):
    data = scene(1500).astype(np.float32)
    tracemalloc.start()
    field = ip.fit_field(data, "heat", rank=10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * field.nbytes + 100e6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"target": "haet"}, "Did you mean 'heat'"),
        ({}, "Name the target"),
        ({"target": "heat", "inputs": ["heat"]}, "cannot be an input"),
        ({"target": "heat", "inputs": ["c"]}, "no variable 'c'"),
        ({"target": "heat", "model": "exact"}, "model 'block'"),
        ({"target": "heat", "time": "2000"}, "no times"),
        ({"target": "heat", "hold_out": 0.9}, "hold_out must be"),
        ({"target": "empty"}, "Only 0 values"),
    ],
    ids=str,
)
def test_bad_requests_name_the_mend(arguments, message):
    data = scene(150)
    with pytest.raises(ip.InputError, match=message):
        ip.fit_field(data.assign(empty=data["a"] * np.nan), **{"inputs": ["a"]} | arguments)
