from urllib.parse import urlencode, urlsplit

import numpy as np
import pandas as pd
import pytest

import isopleth as ip
from tests.browser.driving import serve

HOSTILE = "<img src=x onerror=alert(1)>"


def drawn(tab):
    tab.until(lambda: tab.data("field").get("value") and tab.readout())
    return tab


def picture(tab):
    return tab.readout(), *map(tab.data, ("field", "stations", "errors", "history", "bandwidths"))


def test_a_first_run_opens_on_pm10_and_plays(visit, server):
    tab = drawn(visit(server))
    assert "PM10" in tab.page.get_by_role("combobox", name="Data set").inner_text()
    date, field = tab.readout()[0], tab.data("field")["value"]
    tab.press("Play")
    tab.until(lambda: pd.Timestamp(tab.readout()[0]) > pd.Timestamp(date) + pd.Timedelta(days=3))
    assert tab.data("field")["value"] != field
    tab.press("Pause")
    tab.until(lambda: f"time={tab.readout()[0]}" in tab.page.url)
    paused = tab.readout()[0]
    tab.press("Step back")
    tab.until(lambda: pd.Timestamp(tab.readout()[0]) == pd.Timestamp(paused) - pd.Timedelta(days=1))


def test_changes_while_playing_end_in_the_picture_of_a_fresh_run(visit, server):
    tab = drawn(visit(server, "time=2003-01-01"))
    tab.press("Play")
    tab.slider("Codebook size").press("Home")
    tab.slider("Learning rate").press("ArrowRight")
    tab.choose("Method", "As in the paper")
    tab.press("Pause")
    tab.until(lambda: "method=paper" in tab.page.url and f"time={tab.readout()[0]}" in tab.page.url)
    assert "codebook_size=10&learning_rate=0.55" in tab.page.url
    fresh = drawn(visit(server, urlsplit(tab.page.url).query))
    assert picture(fresh) == picture(tab)

    obs = ip.datasets.load("pm10")
    obs = obs.isel(obs=obs["time"].values <= np.datetime64(tab.readout()[0]))
    run = ip.replay(obs, "pm10", codebook_size=10, learning_rate=0.55, method="paper")
    nrmse = ip.replay_scores(run)["NRMSE"]["row by row"]
    assert tab.readout()[1:3] == [f"{nrmse['KSR-VQ']:.3f}", f"{nrmse['last value']:.3f}"]


def test_the_codebook_slider_sets_how_many_prototypes_are_drawn(visit, server):
    tab = drawn(visit(server, "layer=codebook"))
    assert len(tab.data("prototypes")["x"]) == 500
    tab.slider("Codebook size").press("ArrowLeft")
    tab.until(lambda: len(tab.data("prototypes")["x"]) == 400)
    tab.slider("Codebook size").press("End")
    tab.until(lambda: len(tab.data("prototypes")["x"]) == 5000)


def test_the_timeline_seeks_both_ways_and_keeps_the_zoom(visit, server):
    tab = drawn(visit(server))
    before = tab.pixel(12, 53)
    tab.page.mouse.move(*tab.pixel(10, 51))
    tab.page.mouse.wheel(0, -300)
    tab.until(lambda: tab.pixel(12, 53)[0] > before[0] + 20)
    tab.page.wait_for_timeout(300)
    zoomed = tab.pixel(12, 53)
    for key, date in ("End", "2009-12-31"), ("Home", "1998-01-01"):
        tab.slider("Timeline").press(key)
        tab.until(lambda date=date: tab.readout()[0] == date)
    assert tab.pixel(12, 53) == pytest.approx(zoomed, abs=6)


def test_a_station_is_drawn_at_its_place_and_a_click_charts_it(visit, server):
    tab = drawn(visit(server, "time=2005-06-01"))
    stations = tab.data("stations")
    westerland = stations["name"].index("DEUB001")
    x, y = stations["x"][westerland], stations["y"][westerland]
    assert (y, x) == pytest.approx((54.92, 8.31), abs=0.02)
    (left, top), (right, bottom) = tab.pixel(10, 52), tab.pixel(11, 51)
    assert (right - left) / (bottom - top) == pytest.approx(np.cos(np.radians(51.4)), rel=0.03)
    tab.page.mouse.click(*tab.pixel(x, y))
    tab.until(lambda: "station=DEUB001" in tab.page.url)
    history = tab.data("history")
    assert history["observed"][-1] == stations["observed"][westerland]
    assert np.all(np.array(history["low"]) < history["predicted"])
    assert np.all(np.array(history["predicted"]) < history["high"])


def test_bad_values_in_the_url_are_named_and_the_page_goes_on(visit, server):
    bad = {"codebook_size": 99999, "learning_rate": "nan", "target": HOSTILE, "time": "soon"}
    tab = drawn(visit(server, urlencode(bad | {"dataset": "../secret.csv", "tab": "nope"})))
    for cause in "Codebook size", "5,000", "Learning rate", HOSTILE, "'soon'", "secret.csv", "nope":
        assert cause in tab.alert()
    while (dismiss := tab.page.get_by_role("button", name="Dismiss")).count():
        dismiss.first.press("Enter")
    date = tab.readout()[0]
    tab.press("Step forward")
    tab.until(lambda: tab.readout()[0] > date)


def test_panel_serve_gives_the_same_page(visit, server, tmp_path):
    with serve(["panel", "serve", "app"], tmp_path) as other:
        tab = drawn(visit(other))
        assert picture(tab) == picture(drawn(visit(server)))
        tab.page.close()


def test_a_plain_table_opens_across_the_dateline_with_its_names_as_text(visit, tmp_path):
    days = pd.date_range("2020-01-01", periods=60)
    rows = [
        (day, 0, lon, depth, name, 25 - depth / 10 + np.sin(i / 9))
        for i, day in enumerate(days)
        for name, lon in (("=1+1", 175), (HOSTILE, -175))
        for depth in (0, 100)
    ]
    columns = ["time", "latitude", "longitude", "depth", "station", HOSTILE]
    pd.DataFrame(rows, columns=columns).to_csv(tmp_path / "buoys.csv", index=False)
    with serve(["isopleth", str(tmp_path / "buoys.csv")], tmp_path) as own:
        tab = drawn(visit(own, "time=2020-02-20"))
        assert tab.page.get_by_role("combobox", name="Target").inner_text() == HOSTILE
        assert tab.data("stations")["x"] == [175, 185]
        tab.page.mouse.move(*tab.pixel(185, 0), steps=3)
        tab.until(lambda: tab.page.get_by_text(HOSTILE).count() > 1)

        def mean():
            return np.nanmean(np.array(tab.data("field")["value"], float))

        assert mean() > 21
        tab.slider("Depth").press("End")
        tab.until(lambda: mean() < 19)
        tab.page.close()


def test_el_nino_opens_pacific_centred_when_it_is_on_disk(visit, shared_data, tmp_path):
    with serve(["isopleth"], tmp_path, shared_data) as own:
        tab = drawn(visit(own, "time=1997-12-01&layer=anomaly"))
        stations = tab.data("stations")
        west, east = (stations["name"].index(name) for name in ("0°N 165°E", "0°N 110°W"))
        assert [stations["x"][west], stations["x"][east]] == pytest.approx([165, 250], abs=1)
        assert stations["colour"][east] > 3
        tab.choose("Data set", "PM10")
        tab.until(lambda: "target=pm10" in tab.page.url)
        assert max(tab.data("stations")["x"]) < 16
        tab.page.close()


def test_a_date_that_cannot_be_read_is_named_and_moves_nothing(visit, server):
    tab = drawn(visit(server, "time=2000-06-01"))
    tab.page.get_by_label("Go to date").fill(HOSTILE)
    tab.page.keyboard.press("Enter")
    assert HOSTILE in tab.alert()
    assert tab.readout()[0] == "2000-06-01"


def test_an_unopened_tab_can_be_chosen_while_playing(visit, server):
    tab = drawn(visit(server))
    date = tab.readout()[0]
    tab.choose("Speed", "1 steps/s")  # so that the click falls between two frames
    tab.press("Play")
    tab.until(lambda: tab.readout()[0] != date)
    tab.go("Data")
    tab.until(lambda: "tab=data" in tab.page.url)
