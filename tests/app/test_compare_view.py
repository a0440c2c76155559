import numpy as np
import pandas as pd
import pytest
import xarray as xr

import isopleth as ip
from isopleth.comparison.methods import METHODS
from isopleth.comparison.sizes import SIZES, compare_sizes
from isopleth.progress import silent
from isopleth_app.export import files
from isopleth_app.library import Library, own_source
from isopleth_app.look import Look
from isopleth_app.views.compare import tables
from isopleth_app.views.compare.contest import Contest
from isopleth_app.views.compare.settings import CompareSettings
from isopleth_app.views.compare.stage import Stage


def library(days=60, unit=1.0):
    day, station = np.divmod(np.arange(days * 3), 3)
    heat = 10 + station + np.sin(day / 5) + np.random.default_rng(0).normal(0, 0.1, len(day))
    time = np.datetime64("2020-01-01", "ns") + day.astype("timedelta64[D]")
    coords = {"time": time, "lat": 50.0 + station, "lon": 2.0 * station}
    data = xr.Dataset({"heat": ("obs", heat * unit)}, {k: ("obs", v) for k, v in coords.items()})
    return Library([own_source("buoys", data)])


def steps(contest, progress=silent, **changes):
    found = [contest.begin(CompareSettings(pytest.fail).values() | changes, progress)]
    while not found[-1].complete:
        found.append(contest.advance(found[-1], progress))
    return found


def test_results_arrive_in_turn_and_each_is_what_its_call_gives():
    found = steps(Contest(library()), codebook_size=30)
    assert [len(each.call["methods"]) for each in found[:4]] == [1, 3, 5, 6]
    assert [row[2] for row in tables.score_rows(found[1])[3:]] == ["waiting"] * 3
    for shown in found[1], found[-1]:
        expected = ip.compare(shown.source.data(), **shown.call)
        xr.testing.assert_equal(shown.result.drop_vars("seconds"), expected.drop_vars("seconds"))
    sizes = pd.concat(found[-1].sizes.values())["NRMSE"].sort_index()
    assert sizes.equals(compare_sizes(found[-1].source.data(), "heat")["NRMSE"].sort_index())


def test_a_change_of_settings_reruns_only_what_it_alters():
    contest, ran = Contest(library()), set()
    steps(contest)
    steps(contest, lambda _, step: ran.add(step), scored="forecast", methods=["ets"])
    assert not ran
    steps(contest, lambda _, step: ran.add(step), codebook_size=20)
    assert ran == {"KSR-VQ", "KSR-VQ as published"}


def test_a_failure_is_shown_and_stops_nothing(monkeypatch):
    def broken(*_):
        raise ValueError("no rules")

    monkeypatch.setitem(METHODS, "denfis", METHODS["denfis"]._replace(build=broken))
    shown = steps(Contest(library()), methods=["denfis", "ksr"])[-1]
    rows = tables.score_rows(shown)
    assert rows[1][:3] == ["DENFIS", "row by row", "failed"]
    assert [row[:2] for row in rows[2:]] == [["KSR", "fit"], ["KSR", "held out"]]
    assert float(rows[3][2]) > 0
    assert tables.notes(shown) == "DENFIS failed: no rules."
    assert tuple(shown.sizes) == SIZES

    monkeypatch.setitem(METHODS, "ksrvq", METHODS["ksrvq"]._replace(build=broken))
    first, second = steps(Contest(library()), methods=["ets"])[:2]
    assert tables.score_rows(first)[0][2] == "failed"
    assert [tables.headlines(each)[0][1] for each in (first, second)] == ["–", "eTS"]


@pytest.mark.parametrize("unit", [1e-9, 1e-2, 1e5])
def test_errors_keep_their_digits_in_any_units(unit):
    shown = steps(Contest(library(unit=unit)), methods=[])[0]
    expected = shown.scores["std AE"].iloc[0]
    assert float(tables.score_rows(shown)[0][4]) == pytest.approx(expected, rel=0.01, abs=0)


@pytest.mark.parametrize("days", [1, 60])
@pytest.mark.parametrize("methods", [[], ["last_value", "ksr"]])
@pytest.mark.parametrize("scored", ["row by row", "forecast", "fit", "held out"])
def test_every_scoring_draws_even_with_nothing_to_show(days, methods, scored):
    found = steps(Contest(library(days)), methods=methods, scored=scored)
    stage = Stage(found[0].scene, Look(), print)
    for shown in found:
        stage.draw(shown)
        assert {len(row) for row in tables.score_rows(shown)} == {len(tables.COLUMNS)}
        assert tables.headlines(shown)[0][0].endswith(scored)


def test_an_unknown_method_gives_way_to_the_default():
    shown = steps(Contest(library()), methods=["denfs"])[0]
    assert "denfis" in shown.ignored[0]
    assert len(shown.methods) == 6


def test_every_format_on_the_menu_is_written(tmp_path):
    shown = steps(Contest(library()))[-1]
    suffixes = files.suffixes("compare")
    nc, csv, _, svg, _ = (files.write("compare", shown, s, tmp_path, silent) for s in suffixes)
    assert "KSR-VQ (wins" in svg.read_text()
    xr.testing.assert_equal(xr.load_dataset(nc), shown.result)
    assert pd.read_csv(csv)["observed"].values == pytest.approx(shown.result["observed"].values)
