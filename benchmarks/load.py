"""What the scripts for load and faults share: their own server on loopback, and a file to drop."""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import Playwright, sync_playwright

from tests.browser.driving import Server, Tab, serve

COMMANDS = {"isopleth": ["isopleth"], "panel": ["panel", "serve", "app"]}


def arguments(description: str | None, **sizes: float) -> argparse.Namespace:
    """The command line: `--server`, and an option for each size."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--server", choices=COMMANDS, default="isopleth")
    for name, size in sizes.items():
        parser.add_argument(f"--{name}", type=type(size), default=size, help="default %(default)s")
    return parser.parse_args()


@contextmanager
def running(server: str) -> Iterator[tuple[Playwright, Server]]:
    """Playwright, and a server that has the bundled samples alone."""
    with (
        sync_playwright() as playwright,
        tempfile.TemporaryDirectory() as scratch,
        serve(COMMANDS[server], Path(scratch)) as started,
    ):
        yield playwright, started


def buoys(path: Path, seed: int = 0, days: int = 200) -> Path:
    """Write a table of thirty stations across the dateline, which every tab can work on."""
    rng = np.random.default_rng(seed)
    places = rng.uniform([-10, 165], [10, 200], (30, 2)).round(2)
    day, station = np.divmod(np.arange(days * len(places)), len(places))
    lat, lon = places[station].T
    weather = rng.normal(size=(days, 2))[day]
    sst = 27 + np.sin(lat / 4 + weather[:, 0]) + np.cos(lon / 9 + weather[:, 1])
    columns = {
        "time": pd.Timestamp("2020") + pd.to_timedelta(day, "D"),
        "station": [f"B{each}" for each in station],
        "lat": lat,
        "lon": lon,
        "sst": sst + rng.normal(0, 0.2, len(day)),
        "air": sst + rng.normal(-1, 0.5, len(day)),
    }
    pd.DataFrame(columns).round({"sst": 2, "air": 2}).to_csv(path, index=False)
    return path


def replay_upload(tab: Tab, seed: int) -> None:
    """From the Data tab, drop 60,000 rows that no other tab has, and go on to replay them."""
    tab.upload(buoys(tab.server.log.with_name(f"buoys-{seed}.csv"), seed, days=2000))
    tab.until(lambda: "upload" in tab.page.url)
    tab.settle().page.get_by_role("button", name="Replay it").click()
    tab.until(lambda: "tab=replay" in tab.page.url)
