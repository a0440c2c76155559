"""Seeded random walks over whatever controls the page shows, without waiting for its jobs.

A walk must raise nothing, and must end in the picture that a fresh load of its URL gives. Its tab
is then closed in the middle of a job. A seed fixes the choices, but not the server's pace.
"""

import random
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from playwright.sync_api import Browser, Locator, TimeoutError

from benchmarks.load import arguments, buoys, running
from benchmarks.targets import report
from isopleth_app.views import JOBS
from tests.browser import chromium
from tests.browser.driving import Server, Tab

_TEXTS = ["", "0", "3", "-1", "12", "1e9", "1985", "2020-03", "1983/1987", "DJF", "5S,5N,170E,170W"]
_TEXTS += ["all", "<b>x</b>", "é" * 400]
_KEYS = ["ArrowLeft", "ArrowRight", "PageUp", "PageDown", "Home", "End"]
_KINDS = {
    "tab": ("[role=tab]", 1),
    "menu": ("[role=combobox]", 6),
    "slider": ("input[type=range]", 4),
    "switch": ("input[type=checkbox]", 1),
    "text": ("input[type=text], input[type=number]", 2),
    "button": ("button:enabled:not([role=tab], [aria-label*=drawer])", 4),
    "row": ("[role=grid] tbody tr", 1),
    "plot": (".bk-events", 2),
    "upload": ("label:has(input[type=file])", 2),
}
"""What finds each kind of control, and how often it is chosen."""
_PICTURE = """() => {
  const digest = value => {
    let hash = 0
    const flat = v => v?.length !== undefined && typeof v != "string" ? Array.from(v, flat) : v
    for (const letter of JSON.stringify(flat(value))) hash = (31 * hash + letter.charCodeAt()) | 0
    return `${value.length} values, hash ${hash}`
  }
  const plots = [...Bokeh.index.all_views()].filter(v => v.frame && v.el.checkVisibility())
  return Object.fromEntries(plots.flatMap(({model}, p) => [
    [`plot ${p} title`, model.title?.text?.text ?? model.title?.text ?? ""],
    ...model.renderers.flatMap(({visible, data_source: source}, r) => !visible || !source ? [] :
      Object.entries(source.data).filter(([, values]) => values.length).map(([column, values]) =>
        [`plot ${p} layer ${r} ${source.name ?? ""} ${column}`, digest(values)])),
  ]))
}"""
_TIMED = re.compile(r"second|/s\b|\(m?s\)|speed|time", re.IGNORECASE)


def picture(tab: Tab) -> dict[str, Any]:
    """The visible plots' data, headline figures, tables and menus, but for measured times."""
    found = tab.page.evaluate(_PICTURE)
    labels = tab.page.get_by_role("term").all_inner_texts()
    found |= dict(zip(labels, tab.readout(), strict=False))
    for t, table in enumerate(tab.page.locator("table").filter(visible=True).all()):
        head, *rows = [row.split("\t") for row in table.locator("tr").all_inner_texts()]
        for k, name in enumerate(head):
            found[f"table {t} {name}"] = [row[k : k + 1] for row in rows]
    for menu in tab.page.get_by_role("combobox").all():
        name = menu.aria_snapshot().partition(":")[0].removesuffix(" [expanded]")
        found[name] = menu.inner_text()
    return {name: value for name, value in found.items() if not _TIMED.search(name)}


def step(tab: Tab, rng: random.Random, file: Path) -> str:
    """Use one control, and say which."""
    page = tab.page
    shown = {kind: page.locator(css).filter(visible=True) for kind, (css, _) in _KINDS.items()}
    counts = {kind: controls.count() for kind, controls in shown.items()}
    [kind] = rng.choices(list(shown), [_KINDS[kind][1] * bool(n) for kind, n in counts.items()])
    control, did = shown[kind].nth(rng.randrange(counts[kind])), ""
    with suppress(TimeoutError):  # it went away, or something lies over it
        did = control.aria_snapshot(timeout=3000).partition("\n")[0][:60]
        did += " " + _use(tab, kind, control, rng, file)
    for popup in ".MuiPopover-root", "dialog[open]":
        if page.locator(popup).filter(visible=True).count():
            page.keyboard.press("Escape")
    return f"{kind} {did}"


def _use(tab: Tab, kind: str, control: Locator, rng: random.Random, file: Path) -> str:
    if kind == "slider":
        control.press(key := rng.choice(_KEYS), timeout=3000)
        return key
    if kind == "text":
        control.fill(text := rng.choice(_TEXTS), timeout=3000)
        control.press("Enter", timeout=3000)
        return repr(text[:20])
    if kind == "upload":
        tab.upload(file)
        return file.name
    box = control.bounding_box(timeout=3000) if kind == "plot" else None
    place = box and {"x": rng.random() * box["width"], "y": rng.random() * box["height"]}
    control.click(position=place, timeout=3000)
    tab.page.wait_for_timeout(100)
    items = tab.page.locator(".MuiMenuItem-root").filter(visible=True, has_not_text="(download")
    if not (texts := items.all_inner_texts()):
        return ""
    items.filter(has_text=(text := rng.choice(texts))).first.click(timeout=3000)
    return text


def walk(browser: Browser, server: Server, seed: int, steps: int) -> list[str]:
    """What went wrong in one walk, followed by its steps. Nothing, if all was well."""
    rng, file = random.Random(seed), buoys(server.log.with_name("buoys.csv"))
    known, taken = len(server.faults), []
    tab = Tab(browser, server, f"tab={JOBS[seed % len(JOBS)]}").settle()
    for _ in range(steps):
        taken.append(step(tab, rng, file))
        tab.page.wait_for_timeout(rng.choice([0, 0, 100, 600]))
    for button in "Pause", "Try again":
        with suppress(TimeoutError):
            tab.page.get_by_role("button", name=button).first.click(timeout=2000)
    fresh = Tab(browser, server, urlsplit(tab.settle(2000).page.url).query)
    if "upload%3A" in fresh.page.url:
        fresh.settle().upload(file)
    faults = _differences(tab, fresh.settle(2000))
    with suppress(TimeoutError):
        tab.page.get_by_role("slider").first.press("PageDown", timeout=2000)
        tab.page.wait_for_timeout(100)
    faults += tab.faults + fresh.faults
    for each in tab, fresh:
        each.page.close()
    faults += server.faults[known:]
    return faults and [*faults, fresh.page.url, *taken]


def _differences(tab: Tab, fresh: Tab) -> list[str]:
    ours, theirs = picture(tab), picture(fresh)
    if refused := tab.page.get_by_role("button", name="Try again").count():
        # The menus then show the refused settings, and the URL and the picture the last good ones.
        ours, theirs = ({k: v for k, v in p.items() if "combobox" not in k} for p in (ours, theirs))
    names = [name for name in ours | theirs if ours.get(name) != theirs.get(name)]
    empty = ["Nothing was drawn."] * (not refused and not any("layer" in name for name in ours))
    return empty + [f"{name}: {ours.get(name)}; afresh {theirs.get(name)}" for name in names]


def main() -> None:
    asked, failed = arguments(__doc__, seed=0, walks=10, steps=40), []
    with running(asked.server) as (playwright, server):
        browser = chromium.launch(playwright)
        for seed in range(asked.seed, asked.seed + asked.walks):
            faults = walk(browser, server, seed, asked.steps)
            print(f"Seed {seed}:", *faults or ["no fault"], sep="\n  ", flush=True)
            failed += [seed] * bool(faults)
        sound = not failed and not server.faults
    measured = f"{len(failed)} of {asked.walks} walks of {asked.steps} steps had a fault"
    report("random walks", measured, "none", sound)
    sys.exit(not sound)


if __name__ == "__main__":
    main()
