import re
from urllib.parse import urlencode, urlsplit

import numpy as np
import pandas as pd
import pytest

import isopleth as ip
from benchmarks.field_page import large_scene
from isopleth.gp.summary import dependency_graph, field_scores
from tests.browser.driving import serve
from tests.browser.test_export import export

HOSTILE = "<img src=x onerror=alert(1)>"
SEA, FOREST = (-34.84, -8.03), (-34.895, -7.965)
FEW_MAPS = "tab=field&maps=prediction&maps=clusters"


def drawn(tab):
    tab.until(lambda: tab.readout() and "dataset=" in tab.page.url)
    return tab


def clusters(tab):
    return tab.page.get_by_role("grid", name="Clusters").locator("tbody tr")


def at(tab, layer, x, y):
    """The value and the opacity that the browser holds at a place, and its pixels per degree."""
    script = """([name, x, y]) => {
      const {data} = [...Bokeh.documents[0].all_models].find(m => m.name == name && m.data) ?? {}
      if (!data?.value.length) return [0, 0, 0]
      const [rows, columns] = data.value[0].shape
      const row = Math.floor(rows * (y - data.y[0]) / data.dh[0])
      const i = row * columns + Math.floor(columns * (x - data.x[0]) / data.dw[0])
      return [data.value[0][i], data.image[0][i] >>> 24, columns / data.dw[0]]
    }"""
    return tab.page.evaluate(script, [layer, x, y])


def links_drawn(tab):
    """Each link ends in a gap."""
    names = [f"graph {kind} {band}" for kind in range(2) for band in range(4)]
    return sum(tab.data(name)["x"].count(None) for name in names)


def test_it_opens_on_olinda_at_its_true_place_and_lights_up_a_cluster(visit, server):
    tab = drawn(visit(server, "tab=field"))
    scores = field_scores(ip.fit_field("olinda"))
    assert tab.readout()[1:4] == [f"{nmse:.4f}" for nmse in scores["nmse"]]
    assert at(tab, "prediction", *SEA)[0] < 25 < 50 < at(tab, "prediction", *FOREST)[0]
    assert tab.page.evaluate("document.documentElement.scrollHeight") <= 768

    sea = int(at(tab, "clusters", *SEA)[0])
    clusters(tab).nth(sea).click()
    tab.until(lambda: f"cluster={sea}" in tab.page.url)
    for layer in "observed", "prediction", "residual", "variance", "clusters", "comparison":
        tab.until(lambda layer=layer: at(tab, layer, *FOREST)[1] < 50)
        assert at(tab, layer, *SEA)[1] == 255
    points = pd.DataFrame(tab.data("input space"))
    assert set(points["cluster"][points["alpha"] == 1]) == {sea}

    tab.page.mouse.click(*tab.pixel(*FOREST, "variance map"))
    tab.until(lambda: at(tab, "prediction", *SEA)[1] < 50)
    tab.page.get_by_role("row", selected=True).press("Enter")
    tab.until(lambda: "cluster=" not in tab.page.url and at(tab, "prediction", *SEA)[1] == 255)


def test_the_cluster_count_changes_and_the_shared_zoom_survives(visit, server):
    tab = drawn(visit(server, f"{FEW_MAPS}&n_clusters=3&complement_threshold=3"))
    assert clusters(tab).count() == 3
    coarse = at(tab, "clusters", *FOREST)[2]
    tab.page.mouse.move(*tab.pixel(*FOREST, "prediction map"))
    tab.page.mouse.wheel(0, -500)
    tab.until(lambda: at(tab, "clusters", *FOREST)[2] > 2 * coarse)
    place = tab.pixel(*SEA, "clusters map")
    tab.slider("Clusters").press("ArrowRight")
    tab.until(lambda: clusters(tab).count() == 4 and "n_clusters=4" in tab.page.url)
    assert tab.pixel(*SEA, "clusters map") == pytest.approx(place, abs=1)
    fresh = drawn(visit(server, urlsplit(tab.page.url).query))
    assert clusters(fresh).all_inner_texts() == clusters(tab).all_inner_texts()


def test_a_cancelled_fit_leaves_the_last_one_and_the_page_goes_on(visit, server):
    tab = drawn(visit(server, f"{FEW_MAPS}&n_clusters=3&complement_threshold=3"))
    before = tab.readout()
    tab.choose("Rank", "500")
    tab.press("Cancel")
    tab.page.get_by_text("Cancelled").wait_for()
    assert tab.readout() == before
    tab.choose(re.compile("^Model"), "Exact GP")
    tab.page.get_by_text("10,000").wait_for()
    tab.choose("Data set", "Colorado")
    tab.until(lambda: tab.readout()[0].startswith("rain"))


def test_a_large_scene_is_previewed_and_stays_usable_while_it_is_refined(visit, tmp_path):
    large_scene(1900, 1900, tmp_path / "large.tif")
    with serve(["isopleth"], tmp_path) as own:
        tab = visit(
            own, f"{FEW_MAPS}&dataset=upload:large.tif&target=band_4&n_clusters=2&rank=1000"
        )
        tab.alert()
        tab.upload(tmp_path / "large.tif")  # 67 MB
        preview = tab.page.get_by_role("term").filter(has_text="Preview")
        preview.wait_for()
        coarse = tab.until(lambda: at(tab, "clusters", *FOREST)[2])
        tab.page.mouse.move(*tab.pixel(*FOREST, "prediction map"))
        tab.page.mouse.wheel(0, -500)
        tab.until(lambda: at(tab, "clusters", *FOREST)[2] > 2 * coarse)
        place = tab.pixel(*SEA, "clusters map")
        clusters(tab).last.click()
        tab.until(lambda: "&cluster=" in tab.page.url)
        tab.page.get_by_role("status").filter(has_text="Preview").get_by_role("button").click()
        assert "only a preview" in tab.alert()
        export(tab, "NetCDF")
        tab.page.get_by_text("Export once the full result is drawn").wait_for()

        tab.choose("Rank", "10")
        tab.page.get_by_role("term").filter(has_text="3,610,000 cells").wait_for()
        assert not preview.count()
        assert not tab.page.get_by_text("only a preview").is_visible()
        assert tab.pixel(*SEA, "clusters map") == pytest.approx(place, abs=1)
        tab.page.close()


def test_spi_gp_draws_its_graph_and_steps_through_time(visit, server):
    tab = drawn(visit(server, "tab=field&dataset=colorado-rain&time=1990-07&model=spi"))
    links = dependency_graph(ip.fit_field("colorado-rain", time="1990-07", model="spi"))
    assert tab.page.get_by_role("term").filter(has_text="Links").count() == 1
    assert tab.readout()[-1] == f"{len(links):,}"
    assert links_drawn(tab) == len(links) > 100
    tab.slider("Lambda").press("End")
    tab.until(lambda: links_drawn(tab) < len(links))
    tab.page.get_by_role("button", name="More").press("Enter")
    tab.slider("Held-out share").wait_for()
    tab.press("Later")
    tab.until(lambda: tab.readout()[0] == "rain, 1990-08")


def test_a_plain_table_opens_across_the_dateline_with_its_names_as_text(visit, tmp_path):
    lat, lon = np.random.default_rng(0).uniform([-5, 175], [5, 185], (80, 2)).T
    columns = {"latitude": lat, "longitude": (lon + 180) % 360 - 180, "station": HOSTILE}
    columns |= {HOSTILE: lon - 180, f"$${HOSTILE}$$": lat}
    pd.DataFrame(columns).to_csv(tmp_path / "buoys.csv", index=False)
    query = urlencode({"inputs": f"$${HOSTILE}$$", "n_clusters": 0, "maps": "prediction"})
    with serve(["isopleth", str(tmp_path / "buoys.csv")], tmp_path) as own:
        tab = drawn(visit(own, query))
        assert "Clusters must be" in tab.alert()
        assert tab.page.get_by_role("columnheader", name=f"Mean $${HOSTILE}$$").count() == 1
        assert at(tab, "prediction", 183, 0)[0] == pytest.approx(3, abs=0.2)
        assert sorted(tab.data("prediction stations")["x"]) == pytest.approx(sorted(lon))
        tab.page.close()
