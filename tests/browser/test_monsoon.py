"""docs/tutorials/monsoon.md, step by step."""

import re
import runpy
from pathlib import Path

import pytest
from PIL import Image, ImageChops

from tests.browser.test_export import export, saved
from tests.browser.test_network_tab import count, drawn, enter, headline

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorials" / "monsoon.md"


def test_the_tutorial_ends_in_a_figure_that_its_script_draws_again(
    visit, server, tmp_path, monkeypatch
):
    tab = drawn(visit(server, "tab=network"))
    tab.choose("Data set", "Monthly surface winds")
    tab.page.get_by_text("More", exact=True).click()
    enter(tab, "Region", "0,40N,50E,110E")
    tab.until(lambda: "region=" in tab.page.url)
    tab.choose("Show", "Two periods")
    enter(tab, "First period", "1982/1984")
    enter(tab, "Second period", "1990/1992")
    tab.until(lambda: "first=1982%2F1984&second=1990%2F1992" in tab.page.url)
    told = " ".join(TUTORIAL.read_text().split())
    counts = re.search(r"(\d+) links are gained, (\d+) lost and (\d+) kept", told).groups()
    shown = [count(tab, name) for name in ("Gained", "Lost", "Kept")]
    assert shown == pytest.approx(list(map(int, counts)), rel=0.01)
    assert f"*{headline(tab, 'More than noise?')}*" in told

    figure = saved(tab, "PNG", tmp_path)
    export(tab, "Copy as Python")
    (tmp_path / "view.py").write_text(tab.page.get_by_role("dialog").locator("pre").inner_text())
    monkeypatch.chdir(tmp_path)
    runpy.run_path("view.py", run_name="__main__")
    with Image.open(figure) as exported, Image.open("network.png") as again:
        assert exported.size == again.size
        assert (
            ImageChops.difference(exported.convert("RGB"), again.convert("RGB")).getbbox() is None
        )
