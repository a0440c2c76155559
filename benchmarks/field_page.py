"""The Field tab in headless Chromium: first maps, refits, a control meanwhile, and zooming."""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr
from playwright.sync_api import sync_playwright

import isopleth as ip
from benchmarks.targets import report
from tests.browser import chromium, driving
from tests.browser.driving import Tab, serve

_TILES = """() => {
  const {data} = [...Bokeh.documents[0].all_models].findLast(m => m.name == "residual" && m.data)
  const pixels = data.value.reduce((sum, tile) => sum + tile.length, 0)
  return {x: data.x[0] + data.dw[0] / 2, y: data.y[0] + data.dh[0] / 2, width: data.dw[0], pixels}
}"""
_PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def large_scene(rows: int, columns: int, path: Path) -> None:
    """Four of Olinda's bands, mirrored out to this size, with noise added."""
    small, rng = ip.datasets.load("olinda"), np.random.default_rng(0)
    bands = [small[f"band_{number}"].to_numpy() for number in (2, 3, 4, 5)]
    values = np.pad(bands, ((0, 0), (0, rows), (0, columns)), "symmetric")[:, :rows, :columns]
    values = values + rng.standard_normal(values.shape, np.float32) / 2
    south, east = 30.0 * np.arange(rows), 30.0 * np.arange(columns)
    coords = {"band": [1, 2, 3, 4], "y": 9_120_000 - south, "x": 290_000 + east}
    xr.DataArray(values, coords).rio.write_crs(small.rio.crs).rio.to_raster(path, tiled=True)


def seconds_until(tab: Tab, condition: Callable[[], object], start: float) -> float:
    """From `start` until the condition holds and the browser has painted."""
    tab.until(condition)
    tab.page.evaluate(_PAINTED)
    return time.perf_counter() - start


def in_url(tab: Tab, text: str) -> bool:
    """A setting reaches the URL with its picture."""
    return text in tab.page.url


def _redrawn(tab: Tab, tiles: object) -> bool:
    return bool(tab.page.evaluate(_TILES) != tiles)


def is_preview(tab: Tab) -> bool:
    """Whether the headline says that the maps are from a sample."""
    return bool(tab.page.get_by_role("term").filter(has_text="Preview").count())


def stages(tab: Tab, drawn: str) -> tuple[float, float]:
    """Seconds from now to the first map, which puts `drawn` in the URL, and to the full one."""
    start = time.perf_counter()
    first = seconds_until(tab, partial(in_url, tab, drawn), start)
    return first, seconds_until(tab, lambda: not is_preview(tab), start)


def answer_seconds(tab: Tab) -> float:
    """The median time to light a cluster up on all the maps."""
    times = []
    for cluster in 1, 2, 3:
        tab.page.get_by_role("grid", name="Clusters").get_by_text(str(cluster), exact=True).click()
        lit, start = f"&cluster={cluster}", time.perf_counter()
        times.append(seconds_until(tab, partial(in_url, tab, lit), start))
    return float(np.median(times))


def zoom_and_pan(tab: Tab) -> tuple[float, float]:
    """The median seconds from a turn of the wheel to sharp maps, and frames a second in a pan."""
    whole, zooms = tab.page.evaluate(_TILES), []
    x, y = tab.pixel(whole["x"], whole["y"], "residual map")
    tab.page.mouse.move(x, y)
    for turn in [-300] * 3 + [300] * 2:
        before, start = tab.page.evaluate(_TILES), time.perf_counter()
        tab.page.mouse.wheel(0, turn)
        zooms.append(seconds_until(tab, partial(_redrawn, tab, before), start))
    tab.page.mouse.down()
    start = time.perf_counter()
    for step in range(20):
        tab.page.mouse.move(x + step, y + step)
        tab.page.evaluate(_PAINTED)
    frames = 20 / (time.perf_counter() - start)
    tab.page.mouse.up()
    return float(np.median(zooms)), frames


def measure(tab: Tab, name: str) -> dict[str, float]:
    """Add a cluster, zoom, pan and light clusters up, with the full result on screen."""
    tab.slider("Clusters").press("ArrowRight")
    first, full = stages(tab, "n_clusters=11")
    (zoom, frames), answer = zoom_and_pan(tab), answer_seconds(tab)
    print(
        f"{name}, refit: first map {first:.1f} s, full {full:.1f} s\n"
        f"{name}, idle: a control {answer:.2f} s, zoom {zoom:.2f} s, pan {frames:.0f} frames/s",
        flush=True,
    )
    return {"refit": first / full, "zoom": zoom, "pan": 1 / frames, "answer": answer}


def measure_large(tab: Tab, name: str, olinda: dict[str, float]) -> None:
    """Choose the large scene in an open page, and hold it to the targets."""
    tab.choose("Data set", "scene.tif")
    first, full = stages(tab, "dataset=scene.tif")
    print(f"{name}, chosen: first map {first:.1f} s, full {full:.1f} s", flush=True)
    large = measure(tab, name)
    tab.slider("Clusters").press("ArrowRight")
    tab.until(lambda: "n_clusters=12" in tab.page.url)
    answer = answer_seconds(tab)
    print(
        f"{name}, refining: a control {answer:.2f} s" + " (it ended first)" * (not is_preview(tab))
    )
    for what, ratio, of, most in (
        ("first map, when chosen", first / full, "the full time", 0.1),
        ("first map of a refit", large["refit"], "the full time", 0.1),
        ("a control while refining", answer / large["answer"], "its idle time", 3),
        ("zoom", large["zoom"] / olinda["zoom"], "Olinda's time", 1.5),
        ("pan", large["pan"] / olinda["pan"], "Olinda's time", 1.5),
    ):
        report(f"{name}, {what}", f"{ratio:.2f}x {of}", f"{most}x", ratio <= most)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "shapes", nargs="*", default=["3000x5000", "4000x4000"], metavar="ROWSxCOLUMNS"
    )
    shapes, olinda = parser.parse_args().shapes, dict[str, float]()
    driving.PATIENCE_SECONDS = 900
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        browser, scene = chromium.launch(playwright), Path(scratch, "scene.tif")
        for shape in shapes:
            rows, columns = map(int, shape.split("x"))
            large_scene(rows, columns, scene)
            with serve(["isopleth", str(scene)], scene.parent) as server:
                start, tab = time.perf_counter(), Tab(browser, server, "tab=field&dataset=olinda")
                first = seconds_until(tab, tab.readout, start)
                if not olinda:
                    print(f"Olinda, first page of a new server: first map {first:.1f} s")
                    olinda = measure(tab, "Olinda")
                measure_large(tab, shape, olinda)
                tab.page.close()


if __name__ == "__main__":
    main()
