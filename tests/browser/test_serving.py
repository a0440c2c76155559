"""What must hold under both ways of serving the page."""

import csv
import json
import os
import signal
import time
from pathlib import Path

import pandas as pd
import pytest

from benchmarks.load import buoys
from isopleth_app.views import JOBS
from tests.browser.driving import PATIENCE_SECONDS, serve
from tests.browser.test_export import saved

TRICK, FORMULA = "<img src=x onerror=alert(1)>", "=1+1"
COMMANDS = {
    "isopleth": "isopleth",
    # Each session expires before its browser has connected, as it does over a slow link.
    "panel": "panel serve app --check-unused-sessions 100 --unused-session-lifetime 100",
}
_HAS_LAND = """() => [...Bokeh.index.all_views()].some(view => view.el?.checkVisibility() &&
  view.model.renderers?.some(each => each.visible && each.data_source?.data.xs?.flat(4).length))"""


@pytest.fixture(scope="module", params=COMMANDS)
def offline(request, tmp_path_factory):
    """A server with an empty home, and no network."""
    folder = tmp_path_factory.mktemp(request.param)
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"], str(folder / "home"))
    paths = [str(Path(__file__).with_name("inside")), *filter(None, [os.getenv("PYTHONPATH")])]
    command = COMMANDS[request.param].split()
    with serve(command, folder, PYTHONPATH=os.pathsep.join(paths), **homes) as running:
        yield running


def alive(server):
    """What the server still holds of browser tabs."""
    (census := server.log.with_name("census.json")).write_text("")
    os.kill(server.pid, signal.SIGUSR1)
    while not (text := census.read_text()):
        time.sleep(0.1)
    return json.loads(text) + [path.name for path in census.parent.glob("isopleth-*")]


def test_every_tab_draws_its_land_offline_and_shows_names_as_text(offline, visit, tmp_path):
    table = pd.read_csv(buoys(tmp_path / "buoys.csv", days=60)).drop(columns="air")
    table = table.rename(columns={"sst": TRICK}).replace({"station": {"B0": FORMULA}})
    table.assign(lon=table["lon"] - 70).to_csv(tmp_path / "buoys.csv", index=False)
    tab = visit(offline, "tab=data").settle()
    tab.upload(tmp_path / "buoys.csv")
    tab.until(lambda: "upload" in tab.page.url)
    for job in JOBS:
        tab.go(job)
        tab.until(lambda job=job: f"tab={job}&dataset=upload" in tab.page.url)
        tab.until(tab.settle().page.get_by_text(TRICK).filter(visible=True).count)
        assert job == "compare" or tab.page.evaluate(_HAS_LAND)
        if job == "replay":
            tab.choose("Station to chart", FORMULA)
            stations = tab.settle().data("stations")
            tab.page.mouse.move(*tab.pixel(stations["x"][0], stations["y"][0]))
        if job in ("replay", "network", "data"):
            with saved(tab, "CSV", tmp_path).open(encoding="utf-8-sig") as exported:
                cells = {cell for row in csv.reader(exported) for cell in row}
            assert not [cell for cell in cells if cell.startswith("=")]
            assert job == "network" or f"'{FORMULA}" in cells


def test_closed_tabs_leave_no_view_thread_upload_or_file(offline, visit, tmp_path):
    for job in JOBS:
        tab = visit(offline, f"tab={job}")
        tab.until(tab.readout)
        if job == "data":
            tab.upload(buoys(tmp_path / "buoys.csv", days=20))
            tab.until(lambda tab=tab: "upload" in tab.page.url)
            tab.page.get_by_role("button", name="Map a field").click()
            tab.until(lambda tab=tab: "tab=field" in tab.page.url)
            assert {"FieldView", "upload:buoys.csv"} <= set(alive(offline))
        tab.page.get_by_role("slider").first.press("ArrowLeft")
        tab.page.close()
    deadline = time.monotonic() + PATIENCE_SECONDS
    while left := alive(offline):
        assert time.monotonic() < deadline, left
        time.sleep(1)


def test_a_first_run_says_on_every_tab_that_it_is_compiling(visit, tmp_path):
    with serve(["isopleth"], tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "kernels")) as first:
        tab = visit(first)
        for job in "replay", "field", "network", "compare":
            tab.go(job)
            tab.until(tab.page.get_by_role("status").filter(has_text="Compiling").count)
        tab.page.close()
