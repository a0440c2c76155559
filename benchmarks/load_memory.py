"""The server's memory after many browser tabs have been used and closed, and after long playback.

The warmed level is read after one round of the same use, once its tabs have expired.
"""

import sys
import time
from itertools import cycle, islice

import psutil
from playwright.sync_api import Browser

from benchmarks.load import arguments, replay_upload, running
from benchmarks.targets import report
from isopleth_app.views import JOBS
from tests.browser import chromium
from tests.browser.driving import Server, Tab

EXPIRY_SECONDS = 45
"""Panel keeps a closed tab for up to 32 s, and collects it 5 s later."""


def use(browser: Browser, server: Server, job: str, seed: int) -> Tab:
    """Open a tab and change something. In the Data tab, upload a file of its own and replay it."""
    tab = Tab(browser, server, f"tab={job}").settle()
    if job == "data":
        replay_upload(tab, seed)
    tab.page.get_by_role("slider").first.press("ArrowRight" if seed % 2 else "ArrowLeft")
    return tab


def open_and_close(browser: Browser, server: Server, count: int) -> list[str]:
    """Use `count` tabs in turn, and close every other in mid-job. Gives the console's errors."""
    faults = []
    for seed, job in enumerate(islice(cycle(JOBS), count)):
        tab = use(browser, server, job, seed)
        tab.page.wait_for_timeout(200) if seed % 2 else tab.settle()
        faults += tab.faults
        tab.page.close()
    return faults


def play(browser: Browser, server: Server, seconds: float) -> list[float]:
    """Megabytes in use, through `seconds` of playback that starts again whenever it ends."""
    tab, levels, end = Tab(browser, server, "tab=replay").settle(), [], time.monotonic() + seconds
    tab.choose("Speed", "30 steps/s")
    while time.monotonic() < end:
        if tab.page.get_by_role("button", name="Play", exact=True).count():
            tab.press("Play")
        tab.page.wait_for_timeout(5000)
        levels.append(megabytes(server))
    tab.page.close()
    return levels


def megabytes(server: Server) -> float:
    return psutil.Process(server.pid).memory_info().rss / 1e6


def at_rest(server: Server) -> float:
    time.sleep(EXPIRY_SECONDS)
    return megabytes(server)


def main() -> None:
    asked, met = arguments(__doc__, tabs=50, minutes=10.0), []

    def compare(what: str, level: float, warmed: float) -> None:
        met.append(level <= 1.1 * warmed)
        measured = f"{level:.0f} MB against {warmed:.0f}, {level / warmed - 1:+.1%}"
        report(what, measured, "+10%", met[-1])

    with running(asked.server) as (playwright, server):
        browser = chromium.launch(playwright)
        faults = open_and_close(browser, server, 2 * len(JOBS))
        warmed = at_rest(server)
        faults += open_and_close(browser, server, asked.tabs)
        compare(f"memory after {asked.tabs} tabs", at_rest(server), warmed)
        if levels := play(browser, server, 60 * asked.minutes):
            compare(f"memory in {asked.minutes:g} minutes of playback", max(levels), levels[0])
            compare("memory after both", at_rest(server), warmed)
        faults += server.faults
    print(*faults, sep="\n")
    sys.exit(bool(faults) or not all(met))


if __name__ == "__main__":
    main()
