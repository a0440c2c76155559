"""The Network tab in headless Chromium: a step of the Lambda slider, and a global grid.

python -m benchmarks.network_page [SECONDS OF GLASSOFAST'S WARM SOLVE] [--file GRID] [--query Q]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import isopleth as ip
from benchmarks.replay_page import watched
from benchmarks.scale_grids import global_grid
from benchmarks.targets import report
from tests.browser import chromium
from tests.browser.driving import Tab, serve

WINDS = "dataset=winds&region=32S,32N,0,360"
"""About 1,000 nodes of the bundled winds."""
LAMBDAS = 0.30, 0.31, 0.29
_JUMP, _NOTCH = 0.1, 0.025
_REST_MS = 8000
_START = """() => {
  painted.length = 0
  addEventListener("input", () => { window.pressed = performance.now() }, true)
}"""
_PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
_TITLE = "Bokeh.documents[0].get_model_by_name('map').title.text.text"


def slider_step(query: str = WINDS, file: str | None = None) -> tuple[float, int]:
    """Median seconds to an uncached network near lambda 0.3, and the number of nodes.

    Each step is a jump of 0.1 in a new browser tab, so it lands beyond the values computed ahead.
    """
    seconds, command = [], ["isopleth", *([file] if file else [])]
    with (
        sync_playwright() as playwright,
        tempfile.TemporaryDirectory() as scratch,
        serve(command, Path(scratch), ip.datasets.data_folder()) as server,
    ):
        browser = chromium.launch(playwright)
        for lam in LAMBDAS:
            tab = watched(browser, server, f"tab=network&{query}&lam={lam + _JUMP:.2f}")
            tab.page.wait_for_timeout(_REST_MS)
            tab.page.evaluate(_START)
            tab.slider("Lambda").fill(f"{lam:g}")
            tab.page.wait_for_function("painted.length")
            tab.page.wait_for_timeout(1000)
            if abs(float(tab.readout()[1]) - lam) > _NOTCH:
                raise RuntimeError(f"The slider went to {tab.readout()[1]}, not near {lam}.")
            seconds.append(tab.page.evaluate("painted.at(-1) - pressed") / 1000)
            nodes = int(tab.readout()[-1].replace(",", ""))
            tab.page.close()
    return float(np.median(seconds)), nodes


def global_page() -> tuple[dict[str, float], int, float]:
    """Seconds until each act on `global_grid` is painted, its nodes, and the server's peak GB."""
    seconds: dict[str, float] = {}
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        global_grid().to_netcdf(file := Path(scratch) / "global.nc")
        with serve(["isopleth", str(file)], Path(scratch)) as server:
            browser = chromium.launch(playwright)

            def timed(act: str, do: Callable[[], object], seen: Callable[[], object]) -> None:
                before, start = seen(), time.perf_counter()
                do()
                tab.until(lambda: seen() != before)
                tab.page.evaluate(_PAINTED)
                seconds[act] = time.perf_counter() - start
                tab.settle()

            def title() -> object:
                return tab.page.evaluate(_TITLE)

            def export() -> None:
                tab.page.get_by_role("button", name="Export what").click()
                tab.page.get_by_role("menuitem", name="PNG").click()

            tab, downloads = Tab(browser, server, "tab=network"), list[object]()
            timed("first map", lambda: None, tab.readout)
            mouse, place = tab.page.mouse, tab.pixel(80.5, 20.5)
            mouse.move(*place)
            timed("zoom, to the links in view", lambda: mouse.wheel(0, -500), title)
            timed("click on a node", lambda: mouse.click(*place), title)
            timed("new lambda", lambda: tab.slider("Lambda").press("PageUp"), tab.readout)
            tab.page.on("download", lambda download: downloads.append(download))
            timed("export as PNG", export, lambda: len(downloads))
            peak = Path(f"/proc/{server.pid}/status").read_text().partition("VmHWM:")[2].split()[0]
            return seconds, int(tab.readout()[-1].replace(",", "")), int(peak) * 1024e-9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", nargs="?", type=float, help="glassoFast's warm solve, in seconds")
    parser.add_argument("--file", help="a grid to use in place of the bundled winds")
    parser.add_argument("--query", help="settings as in the page's address, such as coarsen=2")
    given = parser.parse_args()
    seconds, nodes = slider_step(given.query or ("" if given.file else WINDS), given.file)
    peer, source = (given.peer, "") if given.peer else (5.0, ", assumed and not measured")
    target = f"{peer / 10:.3f} s, a tenth of glassoFast's warm solve{source}"
    what = f"uncached slider step to a painted map, {nodes:,} nodes"
    report(what, f"{seconds:.3f} s, 1/{peer / seconds:.1f}", target, seconds <= peer / 10)
    if not (given.file or given.query):
        acts, nodes, peak = global_page()
        for act, taken in acts.items():
            print(f"       global grid, {act}: {taken:.2f} s")
        met = peak < 2 and nodes == 64_800
        report(f"server's peak memory, {nodes:,} nodes", f"{peak:.2f} GB", "under 2 GB", met)


if __name__ == "__main__":
    main()
