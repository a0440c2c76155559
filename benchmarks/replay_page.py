"""The Replay tab on El Niño in headless Chromium, against rebuilding its layers on each frame."""

import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import Browser, sync_playwright

import isopleth as ip
from benchmarks.targets import report
from isopleth.stream.problem import pose
from tests.browser import chromium
from tests.browser.driving import Server, Tab, serve

SECONDS = 12
_WATCH = """figure => {
  window.painted = []
  window.note = () => requestAnimationFrame(() => setTimeout(() => painted.push(performance.now())))
  new MutationObserver(note).observe(figure.closest("dl"), {childList: true, subtree: true})
  addEventListener("keydown", () => { window.pressed = performance.now() }, true)
}"""


def watched(browser: Browser, server: Server, query: str) -> Tab:
    """A drawn tab that notes when each frame has been painted."""
    tab = Tab(browser, server, query)
    tab.until(tab.readout)
    tab.page.wait_for_timeout(3000)
    tab.page.get_by_role("definition").first.evaluate(_WATCH)
    return tab


def playing(browser: Browser, server: Server) -> tuple[float, float]:
    """Frames per second, and the server's CPU seconds per frame."""
    tab, process = watched(browser, server, "time=1994-06-01"), psutil.Process(server.pid)
    tab.choose("Speed", "30 steps/s")
    tab.press("Play")
    readings = []
    for wait in 2, SECONDS:
        tab.page.wait_for_timeout(1000 * wait)
        frames = tab.page.evaluate("painted.length")
        readings.append((frames, time.perf_counter(), sum(process.cpu_times()[:2])))
    tab.page.close()
    frames, seconds, cpu = np.subtract(readings[1], readings[0])
    return frames / seconds, cpu / frames


def codebook_change(browser: Browser, server: Server) -> float:
    """Median seconds from a key that sets 500 prototypes, at the last day, to the painted map."""
    tab, seconds = watched(browser, server, "time=1998-06-23"), []
    # The headline figures may not move, so here the map's own data tells of a frame.
    field = "Bokeh.documents[0].get_model_by_name('field')"
    tab.page.evaluate(f"{field}.properties.data.change.connect(note)")
    for key in ["ArrowLeft", "ArrowRight"] * 5:
        tab.page.evaluate("painted.length = 0")
        tab.slider("Codebook size").press(key)
        tab.page.wait_for_timeout(1500)
        seconds.append(tab.page.evaluate("painted.at(-1) - pressed") / 1000)
    tab.page.close()
    return float(np.median(seconds[1::2]))


def engine_seconds() -> float:
    """The engine alone on the same rows."""
    entry, seconds = ip.datasets.CATALOGUE["elnino"], []
    problem = pose(ip.datasets.load("elnino"), entry.target, entry.inputs)
    for _ in range(5):
        start = time.perf_counter()
        problem.model().stream(problem.X, problem.y)
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds))


def main() -> None:
    engine, data = engine_seconds(), ip.datasets.data_folder()
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        browser = chromium.launch(playwright)
        with serve(["isopleth"], Path(scratch), data) as server:
            (rate, cpu), change = playing(browser, server), codebook_change(browser, server)
        with serve(["python", "-m", "benchmarks.replay_rebuilt"], Path(scratch), data) as server:
            peer_rate, peer_cpu = playing(browser, server)
    measured = f"{1000 * cpu:.1f} against {1000 * peer_cpu:.0f} ms, 1/{peer_cpu / cpu:.1f}"
    report("server CPU per frame", measured, "a tenth", cpu <= peer_cpu / 10)
    measured = f"{rate:.1f} against {peer_rate:.1f}, {rate / peer_rate:.1f}x"
    report("frames per second", measured, "3x", rate >= 3 * peer_rate)
    allowed = engine + 3 / rate
    target = f"{allowed:.3f} s, the engine's {engine:.3f} s and three frames"
    report("codebook change to painted map", f"{change:.3f} s", target, change <= allowed)


if __name__ == "__main__":
    main()
