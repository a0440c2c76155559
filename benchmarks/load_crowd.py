"""How soon a slider in one browser tab is answered, while other tabs play and refit.

Here the crowd's browsers share the server's cores, as those of real users would not. So the answer
is timed twice: as things stand, and with the crowd's browsers at the lowest priority, where they
draw only on spare time. The second is the server's own figure. It needs Linux.
"""

import os
import statistics
import sys
import time
from itertools import cycle, islice
from pathlib import Path

import psutil
from playwright.sync_api import Browser

from benchmarks.load import arguments, replay_upload, running
from benchmarks.targets import report
from tests.browser import chromium
from tests.browser.driving import Server, Tab

_ROLES = [
    ("tab=data", "Codebook size"),
    ("tab=field", "Clusters"),
    ("tab=replay&learning_rate=0.3", "Codebook size"),
    ("tab=network&mode=windows", "Lambda"),
]
"""A tab's link, and the slider that it moves. It plays too, if it can. Data replays an upload."""
_FIDGET = """(slider, seconds) => {
  let turn = 0
  setInterval(() => {
    if ([...Bokeh.documents[0].all_models].some(model => model.working)) return
    const key = turn++ % 12 < 6 ? "ArrowLeft" : "ArrowRight"
    slider.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}))
  }, 1000 * seconds)
}"""
_KEEP_PLAYING = """buttons => buttons.forEach(
  button => setInterval(() => /play$/i.test(button.innerText) && button.click(), 2000))"""
_COUNT = """figure => {
  window.drawn = 0
  const anything = {childList: true, subtree: true}
  new MutationObserver(() => drawn++).observe(figure.closest("dl"), anything)
}"""
_WATCH = """() => {
  addEventListener("keydown", () => { window.pressed = performance.now() }, true)
  Bokeh.documents[0].get_model_by_name("field").properties.data.change.connect(() =>
    requestAnimationFrame(() => setTimeout(() => { window.answer = performance.now() - pressed })))
}"""


def gather(browser: Browser, server: Server, count: int) -> list[Tab]:
    """Tabs that play and refit until they are closed."""
    tabs, roles = [], list(islice(cycle(_ROLES), count))
    for seed, (query, _) in enumerate(roles):
        tabs.append(tab := Tab(browser, server, query).settle())
        if query == "tab=data":
            replay_upload(tab, seed)
    for seed, (tab, (_, slider)) in enumerate(zip(tabs, roles, strict=True)):
        tab.page.get_by_role("definition").first.evaluate(_COUNT)
        tab.slider(slider).evaluate(_FIDGET, 3 + 0.37 * seed)
        tab.page.get_by_role("button", name="Play", exact=True).evaluate_all(_KEEP_PLAYING)
    return tabs


def trespasses(tabs: list[Tab]) -> list[str]:
    """Uploads on a tab's menu that are not its own, and links that hold another's settings."""
    found = []
    for seed, (tab, (query, _)) in enumerate(zip(tabs, cycle(_ROLES))):
        menus = tab.page.evaluate(
            "JSON.stringify([...Bokeh.documents[0].all_models].map(model => model.options ?? 0))"
        )
        seen = [k for k in range(len(tabs)) if f"buoys-{k}.csv" in menus]
        if seen != [seed] * (query == "tab=data"):
            found.append(f"Tab {seed} is offered the uploads of tabs {seen}.")
        if ("learning_rate" in tab.page.url) != ("learning_rate" in query):
            found.append(f"Tab {seed} opened {query}, and shows {tab.page.url}.")
    return found


def answers(probe: Tab, seconds: float) -> list[float]:
    """Milliseconds from a key on the codebook's slider to the painted map."""
    found, end = [], time.monotonic() + seconds
    while time.monotonic() < end or len(found) % 2:
        probe.page.evaluate("window.answer = 0")
        probe.slider("Codebook size").press("ArrowRight" if len(found) % 2 else "ArrowLeft")
        found.append(probe.page.wait_for_function("answer", polling=100).json_value())
        probe.page.wait_for_timeout(800)
    return found


def demote(browser: Browser) -> None:
    """Give every thread of a browser the lowest priority."""
    for each in browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]:
        for thread in psutil.Process(each["id"]).threads():
            os.setpriority(os.PRIO_PROCESS, thread.id, 19)
        if each["type"] == "browser":
            # It has a session of its own, and Linux shares the cores among sessions first.
            Path(f"/proc/{each['id']}/autogroup").write_text("19")


def main() -> None:
    asked = arguments(__doc__, tabs=8, seconds=25.0)
    with running(asked.server) as (playwright, server):
        browser = chromium.launch(playwright)
        probe, process = Tab(browser, server, "tab=replay").settle(), psutil.Process(server.pid)
        probe.page.evaluate(_WATCH)
        idle = statistics.median(answers(probe, asked.seconds / 2))
        others = chromium.launch(playwright)
        tabs, stalled = gather(others, server, asked.tabs), []
        for demoted in False, True:
            if demoted:
                demote(others)
            before, start = [tab.page.evaluate("drawn") for tab in tabs], time.monotonic()
            process.cpu_percent()
            times, cpu = answers(probe, asked.seconds), process.cpu_percent()
            drawn = [tab.page.evaluate("drawn") - n for tab, n in zip(tabs, before, strict=True)]
            print(
                f"In {time.monotonic() - start:.0f} s, at {cpu:.0f}% of a core, tabs drew {drawn}"
            )
            stalled += [
                f"Tab {k} drew nothing."
                for k, (n, (query, _)) in enumerate(zip(drawn, cycle(_ROLES)))
                if not n and query != "tab=field"  # a refit may outlast the round
            ]
            busy = statistics.median(times)
            what = "answer, browsers " + ("on spare time" if demoted else "on the server's cores")
            measured = f"{busy:.0f} ms against {idle:.0f} idle, {busy / idle:.1f}x"
            report(what, f"{measured}; slowest {max(times):.0f} ms", "3x", busy <= 3 * idle)
        errors = [fault for tab in (probe, *tabs) for fault in tab.faults]
        faults = stalled + trespasses(tabs) + errors + server.faults
    report(
        "faults, and what one tab saw of another", "\n".join(faults) or "none", "none", not faults
    )
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
