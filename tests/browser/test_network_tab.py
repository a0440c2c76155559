import re
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import isopleth as ip
from tests.browser.driving import serve
from tests.browser.test_keyboard import choose_next, keys, tab_to

HOSTILE = "<img src=x onerror=alert(1)>"


def headline(tab, label):
    terms = tab.page.get_by_role("term").all_inner_texts()
    pairs = zip(terms, tab.readout(), strict=False)
    return next((value for term, value in pairs if term.startswith(label)), "")


def count(tab, label="Links"):
    return int(headline(tab, label).replace(",", "") or -1)


def links_drawn(tab, name="network", kinds=(0, 1)):
    """A gap follows each link, on a map whose seam none crosses."""
    lines = (tab.data(f"{name} links {kind} {band}") for kind in kinds for band in range(4))
    return sum(line["x"].count(None) for line in lines)


def title(tab):
    script = "[...Bokeh.documents[0].all_models].findLast(m => m.name == 'map').title.text.text"
    return tab.page.evaluate(script)


def drawn(tab):
    tab.until(lambda: count(tab, "Nodes") > 0 and "target=" in tab.page.url)
    return tab


def at_rest(tab):
    """The path has reached its low end, so the server has nothing more to send."""
    low = float(tab.slider("Lambda").get_attribute("min"))
    tab.until(lambda: min(tab.data("path")["x"], default=1) < low + 0.02)
    return tab


def enter(tab, label, text):
    box = tab.page.get_by_role("textbox", name=label)
    box.fill(text)
    box.press("Enter")


def test_dragging_lambda_thins_the_network_and_the_last_value_wins(visit, server):
    tab = drawn(visit(server, "tab=network"))
    chosen = ip.climate_network("pacific-sst")
    assert count(tab) == links_drawn(tab) == len(chosen.edges) > 0
    assert max(at_rest(tab).data("path")["links"]) > len(chosen.edges)

    thumb = tab.slider("Lambda").bounding_box()
    x, y = thumb["x"] + thumb["width"] / 2, thumb["y"] + thumb["height"] / 2
    tab.page.mouse.move(x, y)
    tab.page.mouse.down()
    tab.page.mouse.move(x - 80, y, steps=6)
    tab.until(lambda: count(tab) > len(chosen.edges))
    tab.page.mouse.move(x + 25, y, steps=12)
    tab.page.mouse.up()
    lam = float(tab.slider("Lambda").input_value())
    tab.until(lambda: f"lam={lam}" in tab.page.url and float(headline(tab, "Lambda")) == lam)
    thinner = ip.climate_network("pacific-sst", lam)
    assert count(tab) == links_drawn(tab) == len(thinner.edges) < len(chosen.edges)
    assert tab.data("network nodes")["degree"] == thinner.nodes["degree"].tolist()
    fresh = at_rest(drawn(visit(server, urlsplit(tab.page.url).query)))
    assert fresh.readout() == tab.readout()

    tab.page.get_by_role("button", name="Choose lambda for me").click()
    tab.until(lambda: count(tab) == len(chosen.edges) and "lam=" not in tab.page.url)


def test_play_runs_through_the_windows_with_the_engines_communities(visit, server):
    tab = drawn(visit(server, "tab=network&lam=0.8&colour=community"))
    expected = ip.climate_network("pacific-sst", 0.8, window="auto")
    last = len(expected.windows) - 1
    tab.press("Play")
    tab.until(lambda: f"frame={last}" in tab.page.url)
    assert tab.data("windows")["links"] == expected.windows["links"].tolist()
    for frame in last, last - 1:
        tab.until(lambda frame=frame: headline(tab, f"Window {frame + 1} of"))
        network = expected.by_window[frame]
        assert count(tab) == links_drawn(tab) == len(network.edges)
        assert headline(tab, "Turnover") == f"{expected.windows['turnover'][frame]:.0%}"
        colours = [-1 if each is None else each for each in tab.data("network nodes")["colour"]]
        assert colours == network.nodes["community"].tolist()
        if frame == last:
            tab.press("Step back")
    at_rest(tab)


def test_a_clicked_node_the_filters_and_the_matrices(visit, server):
    tab = drawn(visit(server, "tab=network&lam=0.8"))
    network = ip.climate_network("pacific-sst", 0.8, resamples=20)
    node, edges = int(network.nodes["degree"].idxmax()), network.edges
    lat, lon = network.nodes.loc[node, ["lat", "lon"]]
    tab.page.mouse.click(*tab.pixel(lon % 360, lat))
    tab.until(lambda: f"node={node}" in tab.page.url)
    assert links_drawn(tab) == len(network.links_of(node))
    assert tab.data("network nodes")["colour"][node] == pytest.approx(1)
    assert len(tab.data("series")["anomaly"]) == 50
    tab.page.mouse.click(*tab.pixel(lon % 360, lat))
    tab.until(lambda: "node=" not in tab.page.url)
    series = "[...Bokeh.documents[0].all_models].find(m => m.title?.text?.text?.includes('s.d.'))"
    tab.until(lambda: not tab.page.evaluate(f"{series}.visible"))

    tab.slider("Least stability").press("End")
    tab.slider("Shortest link").press("PageUp")
    tab.until(lambda: "min_km=" in tab.page.url and "min_stability=1" in tab.page.url)
    shortest = float(tab.slider("Shortest link").input_value())
    passing = (edges["stability"] == 1) & (edges["distance_km"] >= shortest)
    assert 0 < count(tab) == links_drawn(tab) == passing.sum()

    tab.choose("Show", "Covariance and inverse")
    inverse = np.array(tab.until(lambda: tab.data("inverse").get("image"))[0], float)
    assert np.isfinite(inverse).sum() == network.fit.precision.nnz
    assert count(at_rest(tab)) == len(edges)


def test_bad_input_says_what_to_change_and_the_page_goes_on(visit, server):
    tab = drawn(visit(server, "tab=network&lam=7"))
    assert "Lambda must be a number from 0.01 up to 1" in tab.alert()
    tab.press("Dismiss")
    links = count(tab)
    tab.page.get_by_text("More", exact=True).click()
    for label, text, mend in (
        ("Region", "70,80,0,10", "is empty. Choose one within"),
        ("Period", "1970/1974", "Lengthen it"),
        ("Season", HOSTILE, "is not a season"),
    ):
        enter(tab, label, text)
        tab.until(lambda mend=mend: mend in tab.alert())
        assert count(tab) == links
        enter(tab, label, "")
    enter(tab, "Region", "20S,20N,160E,90W")
    tab.until(lambda: 0 < count(tab, "Nodes") < 200)
    assert not at_rest(tab).page.get_by_role("alert").count()


def test_a_fine_grid_is_an_image_under_the_strongest_links_in_view(visit, server):
    tab = drawn(visit(server, "tab=network&dataset=winds&coarsen=1&lam=0.6"))
    network = ip.climate_network("winds", 0.6, solver="neighbourhood")
    edges, degrees = network.edges, network.nodes.set_index(["lat", "lon"])["degree"]
    assert title(tab).startswith(f"Strongest 3,000 of {len(edges):,} links in view")
    image = {k: np.array(v[0]) for k, v in tab.data("network nodes").items()}
    places = list(zip(image["lat"].ravel(), image["lon"].ravel(), strict=True))
    assert len(places) == len(degrees)
    assert image["degree"].ravel().tolist() == degrees[places].tolist()

    tab.page.mouse.move(*tab.pixel(80, 20))
    for _ in range(3):
        tab.page.mouse.wheel(0, -300)
    tab.until(lambda: title(tab).startswith("All"))
    tab.settle()
    assert 0 < links_drawn(tab) == int(title(tab).split()[1].replace(",", "")) < 1000
    tab.page.mouse.move(*tab.pixel(75, 15))
    tab.page.get_by_text("15.0°N 75.0°E").wait_for()
    tab.page.mouse.click(*(zoomed := tab.pixel(75, 15)))
    node = degrees.index.get_loc((15, 75))
    tab.until(lambda: f"node={node}" in tab.page.url)
    assert links_drawn(tab) == len(network.links_of(node))
    assert tab.pixel(75, 15) == pytest.approx(zoomed, abs=25)

    tab.page.get_by_text("More", exact=True).click()
    enter(tab, "Region", "0,40,50,110")
    tab.until(lambda: "region=" in tab.page.url)
    assert "node=" not in tab.page.url


def test_a_network_is_explored_by_keys_alone(visit, server):
    tab = drawn(visit(server, "tab=network&lam=0.8&coarsen=2"))
    choose_next(tab, "Show")
    tab.until(lambda: "mode=windows" in tab.page.url)
    tab_to(tab, tab.slider("Lambda"))
    keys(tab, "ArrowRight")
    tab.until(lambda: "lam=0.81" in tab.page.url)
    tab_to(tab, tab.page.get_by_role("button", name="More"))
    keys(tab, "Enter")
    choose_next(tab, re.compile("^Node"))
    tab.until(lambda: "node=0" in tab.page.url)
    tab_to(tab, tab.page.get_by_role("button", name="Play", exact=True))
    keys(tab, "Enter")
    tab.until(lambda: "frame=" in tab.page.url)


def test_two_periods_of_a_launch_file_show_the_planted_change(visit, tmp_path):
    random, time = np.random.default_rng(0), pd.date_range("2001-01-01", "2002-12-31")
    values = random.normal(size=(len(time), 3, 4))
    values[:, 0, 1] += 2 * values[:, 0, 0]
    values[:365, 1, 1] += 2 * values[:365, 1, 0]
    values[365:, 2, 1] -= 2 * values[365:, 2, 0]
    values[365:, 2, 3] += 2 * values[365:, 1, 3]
    coords = {"time": time, "lat": [0.0, 5, 10], "lon": [170.0, 175, 180, 185]}
    xr.DataArray(values, coords, name="heat").to_netcdf(tmp_path / "planted.nc")
    with serve(["isopleth", str(tmp_path / "planted.nc")], tmp_path) as server:
        tab = drawn(visit(server, "tab=network&lam=0.5"))
        tab.choose("Show", "Two periods")
        tab.until(lambda: "first=" in tab.page.url)
        enter(tab, "First period", "2002")
        assert "overlap" in tab.alert()
        enter(tab, "Second period", "2001")
        tab.until(lambda: "first=2002&second=2001" in tab.page.url)
        assert [count(tab, name) for name in ("Kept", "Lost", "Gained")] == [1, 2, 1]
        assert [links_drawn(tab, "change", [kind]) for kind in range(3)] == [1, 2, 1]
        assert [links_drawn(tab, "first", [sign]) for sign in range(2)] == [2, 1]
        assert links_drawn(tab, "second") == 2
        assert sum(tab.data("shuffles")["count"]) == 39
        assert float(headline(tab, "More than noise?").rpartition("= ")[2]) <= 0.1
