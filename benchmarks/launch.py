"""From the command to the first drawn map, against a bare Panel page with one GeoViews map.

Both have compiled bytecode, as after `pip install`, and a browser that is already running.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import psutil
from playwright.sync_api import Browser, sync_playwright

from benchmarks.targets import report
from tests.browser import chromium
from tests.browser.driving import Tab, serve

COMMANDS = {"Isopleth": ["isopleth"], "bare": ["python", "-m", "benchmarks.launch_bare"]}
_DRAWN = """() => [...window.Bokeh?.index?.all_views() ?? []].some(
  view => view.model.data_source?.data?.image?.length && view.has_finished())"""


def launch(browser: Browser, command: Sequence[str], folder: Path) -> tuple[float, float]:
    """Seconds until a map's image is painted, and the server's CPU seconds by then."""
    start = time.perf_counter()
    with serve(command, folder) as server:
        tab = Tab(browser, server)
        tab.until(lambda: tab.page.evaluate(_DRAWN))
        seconds, cpu = time.perf_counter() - start, sum(psutil.Process(server.pid).cpu_times()[:2])
        tab.page.close()
    return seconds, cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.setdefault("PYTHONPYCACHEPREFIX", f"{scratch}/bytecode")
        browser = chromium.launch(playwright)
        rounds = [
            [launch(browser, command, Path(scratch)) for command in COMMANDS.values()]
            for _ in range(1 + repeats)
        ][1:]
    (ours, our_cpu), (bare, bare_cpu) = (
        map(statistics.median, zip(*runs, strict=True)) for runs in zip(*rounds, strict=True)
    )
    print(f"Server CPU: {our_cpu:.1f} against {bare_cpu:.1f} s. Medians of {repeats} launches.")
    measured = f"{ours:.1f} against {bare:.1f} s, {ours / bare:.2f}x"
    report("launch to first drawn map", measured, "1.5x", ours <= 1.5 * bare)


if __name__ == "__main__":
    main()
