"""Redraw the pictures of the page: `python -m assets.record`, with `elnino` in ISOPLETH_DATA.

Each frame waits for the page to finish drawing, so the film is the same on any machine.
"""

import os
import tempfile
from collections.abc import Callable
from functools import partial
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from tests.browser import chromium
from tests.browser.driving import Tab, serve

HERE = Path(__file__).parent
FILM_SIZE = 956, 538


class Film:
    """Screenshots of a tab, and how long each is shown."""

    def __init__(self, tab: Tab) -> None:
        self.tab, self.milliseconds = tab, list[int]()
        self.scenes: list[list[Image.Image]] = [[]]

    def after(self, action: Callable[[], object]) -> Image.Image:
        """The page once an action has changed its address, and all work has ended."""
        page, before = self.tab.page, self.tab.page.url
        action()
        self.tab.until(lambda: page.url != before and not page.get_by_role("status").count())
        last, shot = b"", page.screenshot()
        while shot != last:
            page.wait_for_timeout(300)
            last, shot = shot, page.screenshot()
        return Image.open(BytesIO(shot)).convert("RGB")

    def take(self, action: Callable[[], object], milliseconds: int, still: str = "") -> None:
        """Add the frame that follows an action, and keep it at full size if `still` names it."""
        frame = self.after(action)
        if still:
            frame.save(HERE / still, optimize=True)
        self.scenes[-1].append(frame.resize(FILM_SIZE, Image.Resampling.LANCZOS))
        self.milliseconds.append(milliseconds)

    def cut_to(self, name: str, milliseconds: int) -> None:
        """Begin a scene on another tab."""
        self.scenes.append([])
        choose = self.tab.page.get_by_role("tab", name=name).click
        self.take(choose, milliseconds, f"{name.lower()}.png")

    def nudge(self, slider: str, steps: list[int], milliseconds: int) -> None:
        """Move a slider by so many of its steps for each frame."""
        handle = self.tab.slider(slider)
        for count in steps:
            value = float(handle.input_value()) + count * float(handle.get_attribute("step") or 1)
            self.take(partial(handle.fill, f"{value:.6g}"), milliseconds)

    def save(self, path: Path) -> None:
        """Write a GIF. A scene has one palette, so that what holds still in it is stored once."""
        (width, height), frames = FILM_SIZE, list[Image.Image]()
        for scene in self.scenes:
            boxes = [(0, i * height, width, (i + 1) * height) for i in range(len(scene))]
            sheet = Image.new("RGB", (width, height * len(scene)))
            for frame, box in zip(scene, boxes, strict=True):
                sheet.paste(frame, box)
            frames += map(sheet.quantize(255, Image.Quantize.MEDIANCUT).crop, boxes)
        first, *rest = frames
        first.save(path, save_all=True, append_images=rest, duration=self.milliseconds, loop=0)


def record(film: Film) -> None:
    """El Niño arrives, the codebook shrinks and grows, then a field, then a network."""
    tab, page = film.tab, film.tab.page
    tab.until(lambda: "tab=replay" in page.url)
    film.nudge("Timeline", [1, *[14] * 23, 12], 140)
    film.take(page.get_by_role("grid").locator("tbody tr").first.click, 700, "el-nino.png")
    film.nudge("Codebook size", [-7, -3, -3, -3, 6, 7], 400)
    film.cut_to("Field", 2200)
    film.cut_to("Network", 700)
    film.nudge("Lambda", [-6, -6, 12, 4, 4, 3], 400)
    film.save(HERE / "isopleth.gif")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        serve(["isopleth"], Path(folder), Path(os.environ["ISOPLETH_DATA"])) as server,
        sync_playwright() as playwright,
        chromium.launch(playwright) as browser,
    ):
        record(Film(Tab(browser, server, "dataset=elnino&layer=anomaly&time=1996-12-31")))
