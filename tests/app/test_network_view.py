import gc
import weakref

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import isopleth as ip
from isopleth.errors import InputError
from isopleth.progress import silent
from isopleth_app.library import Library, own_source
from isopleth_app.look import Look
from isopleth_app.views.network import words
from isopleth_app.views.network.picture import picture_of
from isopleth_app.views.network.request import Studies
from isopleth_app.views.network.settings import NetworkSettings
from isopleth_app.views.network.stage import Stage


def picture(source="pacific-sst", studies=None, sketch=False, progress=silent, **changes):
    source = Library().find(source, "network") if isinstance(source, str) else source
    target = source.entry.target if source.entry else next(iter(source.data()))
    asked = NetworkSettings(pytest.fail).values() | {"target": target} | changes
    return picture_of(studies or Studies(), source, asked, sketch, progress)


def noise(time, rows=3, columns=4):
    values = np.random.default_rng(0).normal(size=(len(time), rows, columns)).cumsum(axis=2)
    coords = {"time": time, "lat": np.linspace(0, 20, rows), "lon": np.linspace(0, 30, columns)}
    return own_source("noise", xr.DataArray(values, coords).to_dataset(name="heat"))


def no_work(fraction, step):
    pytest.fail(f"It had to work: {step}")


@pytest.mark.parametrize(
    ("source", "changes"),
    [
        ("pacific-sst", {"region": "20S,20N,160E,90W", "detrend": False, "min_stability": 0.5}),
        ("pacific-sst", {"mode": "windows", "window": "30", "stride": "10", "lam": 0.9}),
        ("pacific-sst", {"mode": "compare", "coarsen": 3.0}),
        ("winds", {"coarsen": 6.0, "season": "DJF", "solver": "neighbourhood", "rule": "or"}),
        ("colorado-rain", {"rank": "no", "period": "1961/1990", "criterion": "stars"}),
    ],
)
def test_the_call_gives_what_is_shown(source, changes):
    shown = picture(source, **changes)
    job = ip.compare_periods if "first" in shown.call else ip.climate_network
    assert len(shown.result.edges)
    pd.testing.assert_frame_equal(job(shown.source.data(), **shown.call).edges, shown.result.edges)
    if "lam" not in changes:
        unset = shown.call | {"lam": None, "criterion": shown.settings["criterion"]}
        assert job(shown.source.data(), **unset).lam == shown.result.lam


def test_the_sliders_next_steps_are_computed_ahead():
    studies = Studies()
    study = picture(studies=studies, lam=0.8).study
    for chore in study.chores(0.8, 0):
        chore(silent)
    for lam in 0.77, 0.79, 0.8 + 0.01, 0.83:
        picture(studies=studies, lam=lam, progress=no_work)
    assert study.path["lam"].iloc[[0, -1]].tolist() == [study.low, study.high]
    assert study.path["ebic"].notna().all()


def test_a_sketch_of_a_window_has_that_windows_links():
    sketch, whole = (picture(mode="windows", frame=2, lam=0.9, sketch=it) for it in (True, False))
    assert sketch.is_sketch
    pd.testing.assert_frame_equal(sketch.layers[0].edges, whole.layers[0].edges)


def test_colours_hold_still_through_the_windows():
    studies = Studies()
    scales = {picture(studies=studies, mode="windows", lam=0.9, frame=k).scale for k in range(3)}
    assert len(scales) == 1


def test_the_inverse_on_screen_is_the_fits_precision():
    shown = picture(mode="matrices", lam=0.7)
    precision = shown.result.fit.precision.toarray()
    scaled = precision / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
    np.testing.assert_allclose(np.nan_to_num(shown.matrices.inverse), scaled, atol=1e-6)


def test_a_node_shows_its_plain_correlation_in_the_window_on_screen():
    shown = picture(mode="windows", window="20", stride="10", frame=1, node=7, lam=0.9)
    expected = np.corrcoef(shown.study.anomalies.values[10:30].T)[7]
    np.testing.assert_allclose(shown.layers[0].nodes["colour"], expected, atol=1e-5)


@pytest.mark.parametrize("mode", ["whole", "windows", "compare"])
@pytest.mark.parametrize("lam", [0.3, 1.0])
def test_a_model_calendar_draws_with_or_without_links(mode, lam):
    time = xr.date_range("2401-01-01", periods=120, freq="20D", calendar="360_day", use_cftime=True)
    shown = picture(noise(time), mode=mode, lam=lam, node=1, colour="community", min_stability=0.5)
    stage = Stage(shown.study.anomalies.nodes, shown.study.compares, Look(), print)
    stage.draw(shown)
    assert stage.maps[0].nodes.source.data["degree"].any() == (lam < 1)
    assert words.headlines(shown)[0][1].startswith("2401")


@pytest.mark.parametrize(
    ("changes", "mend"),
    [
        ({"mode": "windows", "window": "4"}, "Lengthen it"),
        ({"mode": "compare", "first": "1970"}, "Lengthen it"),
        ({"mode": "compare", "second": "1800"}, "The record runs from 1963"),
        ({"mode": "matrices", "solver": "neighbourhood"}, "Choose another solver"),
        ({"region": "70,80,0,10"}, "Choose one within"),
    ],
)
def test_what_cannot_be_drawn_says_what_to_change(changes, mend):
    with pytest.raises(InputError, match=mend):
        picture(**changes)


def test_too_many_nodes_for_the_solver_says_what_to_change():
    large = noise(pd.date_range("2000", periods=20), 110, 110)
    with pytest.raises(InputError, match=r"too many.*neighbourhood"):
        picture(large, coarsen=1.0, anomalies=False, solver="bcd")


@pytest.mark.parametrize(
    ("side", "changes", "solver", "nodes"),
    [
        (30, {}, "bcd", 900),
        (60, {}, "bcd", 900),
        (60, {"coarsen": 1.0}, "neighbourhood", 3600),
        (101, {}, "neighbourhood", 10_201),
        (101, {"region": "0,2,0,3"}, "bcd", 121),
        (101, {"mode": "windows"}, "bcd", 1156),
    ],
)
def test_the_solver_suits_the_size(side, changes, solver, nodes):
    source = noise(pd.date_range("2000", periods=24), side, side)
    asked = NetworkSettings(pytest.fail).values() | {"target": "heat", "anomalies": False} | changes
    study, _ = Studies().find(source, asked, silent)
    assert (study.method.solver, len(study.anomalies.nodes)) == (solver, nodes)


def test_a_large_grid_is_solved_only_when_asked_and_held_only_while_studied():
    source, studies = noise(pd.date_range("2000", periods=24), 101, 101), Studies()
    shown = picture(source, studies, lam=0.95, anomalies=False, colour="community")
    assert not list(shown.study.chores(0.95, 0))
    assert shown.study.path[["lam", "links"]].values.tolist() == [[0.95, len(shown.result.edges)]]
    again = ip.climate_network(source.data(), **shown.call)
    pd.testing.assert_frame_equal(again.edges, shown.result.edges)
    held, asked = weakref.ref(shown.study.anomalies), shown.settings
    assert Studies().find(source, asked, no_work)[0].anomalies is held()
    del shown
    studies.find(source, asked | {"detrend": False}, silent)
    gc.collect()
    assert held() is None


def test_1982_and_1991_differ_by_more_than_their_shuffles(shared_data):
    file = shared_data / "south_asia" / "daily_tmax_1980_1993.nc"
    source = Library.of_files([str(file)]).own[0]
    shown = picture(source, mode="compare", first="1982", second="1991", lam=0.9)
    turnover = shown.result.summary.loc["turnover"]
    assert words.headlines(shown)[0][:2] == ("Two periods, 365 times each", "1982 and 1991")
    assert turnover["observed"] > turnover["mean"]
