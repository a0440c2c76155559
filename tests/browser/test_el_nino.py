"""The El Niño tutorial, step by step."""

import runpy

import numpy as np
import pytest
from PIL import Image

from tests.browser.driving import serve
from tests.browser.test_export import export, saved
from tests.browser.test_replay_tab import drawn


def go_to(tab, date, lands_on):
    tab.page.get_by_label("Go to date").fill(date)
    tab.page.keyboard.press("Enter")
    tab.until(lambda: f"time={lands_on}" in tab.page.url)


def anomaly(tab):
    stations = tab.data("stations")
    return stations["colour"][stations["name"].index("0°N 110°W")]


def test_the_tutorial_ends_in_a_figure_that_its_script_redraws(
    visit, shared_data, tmp_path, monkeypatch
):
    with serve(["isopleth"], tmp_path, shared_data) as own:
        tab = drawn(visit(own))
        tab.choose("Field", "Anomaly")
        go_to(tab, "1997", "1997-01-01")
        assert anomaly(tab) == pytest.approx(-1.1, abs=0.05)
        go_to(tab, "1997-12", "1997-12-01")
        assert anomaly(tab) == pytest.approx(5.1, abs=0.05)

        ranked = tab.page.get_by_role("grid", name="Least trusted").locator("tbody tr")
        ranked.first.click()
        tab.until(lambda: tab.data("chosen")["x"] == pytest.approx([180], abs=0.5))

        tab.page.get_by_role("tab", name="Compare").click()
        tab.until(lambda: tab.readout()[-1:] == ["200"])
        tab.page.mouse.click(*tab.pixel(200, 0.1, "nrmse by size"))
        tab.until(lambda: all(part in tab.page.url for part in ("tab=replay", "size=200")))
        assert tab.readout()[0] == "1997-12-01"
        table = [row.split("\t") for row in ranked.all_inner_texts()]
        figure = saved(tab, "PNG", tmp_path)
        export(tab, "Copy as Python")
        script = tab.page.get_by_role("dialog").locator("pre").inner_text()
        tab.page.close()

    monkeypatch.chdir(tmp_path)
    (tmp_path / "view.py").write_text(script)
    result = runpy.run_path("view.py", run_name="__main__")["result"]
    with Image.open(figure) as exported, Image.open("replay.png") as redrawn:
        assert np.array_equal(exported, redrawn)
    month = result.to_dataframe().query("time >= '1997-11-02'").dropna(subset="observed")
    expected = month.groupby("station")["std"].mean().nlargest(len(table))
    assert [row[:2] for row in table] == [[name, f"{std:#.3g}"] for name, std in expected.items()]
    assert table[0][0] == "0°N 180°"
