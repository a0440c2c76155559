"""Each job through Python, the shell and the browser, on a small and a large file.

Every time runs from the file to the result on screen or in memory, at the defaults, with kernels
already compiled. The shell's includes starting Python. The browser's runs from opening the tab on a
newly started server until nothing is in progress. A figure's time is for a PNG of that result.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from timeit import timeit
from typing import Any, NamedTuple

from playwright.sync_api import Browser, sync_playwright

import isopleth as ip
from benchmarks.everything_inputs import Input, grid, scene, table
from tests.browser import chromium
from tests.browser.driving import Tab, serve
from tests.browser.test_export import saved

_QUIET_SECONDS = 1.0
"""A tab is done when it has shown no progress for this long, which is not counted."""


class Job(NamedTuple):
    command: str
    tab: str
    call: Callable[[Path, str], Any]
    make: Callable[[Path, int], Input]
    sizes: tuple[int, int]


JOBS = {
    "read": Job("info", "data", lambda path, _: ip.read_observations(path), table, (8, 1)),
    "replay": Job("replay", "replay", ip.replay, table, (8, 1)),
    "compare": Job("compare", "compare", ip.compare, table, (8, 1)),
    "field": Job("field", "field", ip.fit_field, scene, (200, 2000)),
    "network": Job(
        "network",
        "network",
        lambda path, name: ip.climate_network(ip.read_grid(path)[name]),
        grid,
        (4, 1),
    ),
}


def in_python(job: Job, given: Input, figure: Path | None) -> Iterator[float]:
    start = time.perf_counter()
    result = job.call(given.path, given.target)
    result = result.compute() if hasattr(result, "compute") else result
    yield time.perf_counter() - start
    if figure:
        yield timeit(partial(ip.save, result, figure, overwrite=True), number=1)


def in_shell(job: Job, given: Input, figure: Path | None) -> Iterator[float]:
    def seconds(*more: object) -> float:
        words = [Path(sys.executable).with_name("isopleth"), job.command, given.path, *more]
        run = partial(subprocess.run, list(map(str, words)), check=True, stdout=subprocess.DEVNULL)
        return timeit(run, number=1)

    target = ["--target", given.target] if figure else []
    yield (alone := seconds(*target))
    if figure:
        yield seconds(*target, "--output", figure, "--overwrite") - alone


def in_browser(browser: Browser, job: Job, given: Input, figure: Path | None) -> Iterator[float]:
    folder, query = given.path.parent, f"tab={job.tab}" + f"&target={given.target}" * bool(figure)
    with serve(["isopleth", str(given.path)], folder) as server:
        start, tab = time.perf_counter(), Tab(browser, server, query)
        tab.until(lambda: "dataset=" in tab.page.url)
        yield _settled(tab) - start
        if figure:
            yield timeit(partial(saved, tab, "PNG", folder), number=1)
        tab.page.close()
        if tab.faults:
            raise RuntimeError(tab.faults)


def _settled(tab: Tab) -> float:
    busy = time.perf_counter()
    while time.perf_counter() - busy < _QUIET_SECONDS:
        if tab.page.get_by_role("progressbar", name="Progress").count():
            busy = time.perf_counter()
        tab.page.wait_for_timeout(50)
    return busy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    names = parser.parse_args().jobs
    print("| Seconds | Input | Python | Shell | Browser |\n|---|---|---|---|---|")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        ways = in_python, in_shell, partial(in_browser, chromium.launch(playwright))
        for name in names:
            job, folder = JOBS[name], Path(scratch)
            figure = None if name == "read" else folder / "figure.png"
            inputs = [job.make(folder, size) for size in job.sizes]
            list(in_python(job, inputs[0], figure))  # imports, and compiles if need be
            for given in inputs:
                rows = zip(*(list(way(job, given, figure)) for way in ways), strict=True)
                for label, seconds in zip([name, "its figure"], rows, strict=False):
                    cells = " | ".join(f"{each:.2f}" for each in seconds)
                    print(f"| {label} | {given.size} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
