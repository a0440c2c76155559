"""A step of the Lambda slider, from the move to the painted map, in headless Chromium.

python -m benchmarks.network_page [SECONDS OF GLASSOFAST'S WARM SOLVE] [--file GRID] [--query Q]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import isopleth as ip
from benchmarks.replay_page import watched
from benchmarks.targets import report
from tests.browser import chromium
from tests.browser.driving import serve

WINDS = "dataset=winds&region=32S,32N,0,360"
"""About 1,000 nodes of the bundled winds."""
LAMBDAS = 0.30, 0.31, 0.29
_JUMP, _NOTCH = 0.1, 0.025
_REST_MS = 8000
_START = """() => {
  painted.length = 0
  addEventListener("input", () => { window.pressed = performance.now() }, true)
}"""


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


if __name__ == "__main__":
    main()
