"""The Field tab in headless Chromium: the first map, a refit, and zooming in a large scene."""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import xarray as xr
from playwright.sync_api import Browser, sync_playwright

import isopleth as ip
from benchmarks.targets import report
from isopleth_app.maps.zoom import SETTLE_MS
from tests.browser import chromium, driving
from tests.browser.driving import Server, Tab, serve

_TILES = """() => {
  const {data} = [...Bokeh.documents[0].all_models].find(m => m.name == "residual" && m.data)
  const pixels = data.value.reduce((sum, tile) => sum + tile.length, 0)
  return {x: data.x[0] + data.dw[0] / 2, y: data.y[0] + data.dh[0] / 2, width: data.dw[0], pixels}
}"""
_PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def large_scene(side: int, path: Path) -> None:
    """Four of Olinda's bands, mirrored out to a square of this side, with noise added."""
    small, rng = ip.datasets.load("olinda"), np.random.default_rng(0)
    bands = [small[f"band_{number}"].to_numpy() for number in (2, 3, 4, 5)]
    values = np.pad(bands, ((0, 0), (0, side), (0, side)), "symmetric")[:, :side, :side]
    values = values + rng.standard_normal(values.shape, np.float32) / 2
    metres = 30.0 * np.arange(side)
    coords = {"band": [1, 2, 3, 4], "y": 9_120_000 - metres, "x": 290_000 + metres}
    xr.DataArray(values, coords).rio.write_crs(small.rio.crs).rio.to_raster(path, tiled=True)


def seconds_until(tab: Tab, condition: Callable[[], object], start: float) -> float:
    """From `start` until the condition holds and the browser has painted."""
    tab.until(condition)
    tab.page.evaluate(_PAINTED)
    return time.perf_counter() - start


def measure(browser: Browser, server: Server) -> dict[str, float]:
    """Open the tab, add a cluster, zoom in and out, and pan."""
    start, tab = time.perf_counter(), Tab(browser, server, "tab=field")
    figures = {"first map": seconds_until(tab, lambda: "dataset=" in tab.page.url, start)}
    start = time.perf_counter()
    tab.slider("Clusters").press("ArrowRight")
    figures["refit"] = seconds_until(tab, lambda: "n_clusters=" in tab.page.url, start)
    tab.page.wait_for_timeout(1000)
    whole, zooms, pixels = tab.page.evaluate(_TILES), [], []
    x, y = tab.pixel(whole["x"], whole["y"], "residual map")
    tab.page.mouse.move(x, y)
    for turn in [-300] * 4 + [300] * 3:
        before, start = tab.page.evaluate(_TILES), time.perf_counter()
        tab.page.mouse.wheel(0, turn)
        zooms.append(seconds_until(tab, lambda was=before: tab.page.evaluate(_TILES) != was, start))
        pixels.append(tab.page.evaluate(_TILES)["pixels"])
    tab.page.mouse.down()
    start = time.perf_counter()
    for step in range(40):
        tab.page.mouse.move(x + step, y + step)
        tab.page.evaluate(_PAINTED)
    figures["frames"] = 40 / (time.perf_counter() - start)
    tab.page.close()
    return figures | {"zoom": float(np.median(zooms)), "pixels": max(pixels)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=4000, help="The large scene's side in pixels.")
    side, runs = parser.parse_args().side, []
    driving.PATIENCE_SECONDS = 900
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        browser, folder = chromium.launch(playwright), Path(scratch)
        large_scene(side, folder / "scene.tif")
        for name, source in ("Olinda", "olinda"), (f"{side} x {side}", str(folder / "scene.tif")):
            with serve(["isopleth", source], folder) as server:
                runs.append(run := measure(browser, server))
            print(
                f"{name}: first map {run['first map']:.1f} s, refit {run['refit']:.1f} s, "
                f"zoom to sharp maps {run['zoom']:.2f} s ({SETTLE_MS} ms of it waiting for rest), "
                f"{run['frames']:.0f} frames/s in a pan, at most {run['pixels']:,} pixels a map",
                flush=True,
            )
    small, large = runs
    ratios = large["zoom"] / small["zoom"], small["frames"] / large["frames"]
    for what, ratio in zip(("zoom", "pan"), ratios, strict=True):
        report(f"{what} in the large scene", f"{ratio:.2f}x Olinda's time", "1.5x", ratio <= 1.5)


if __name__ == "__main__":
    main()
