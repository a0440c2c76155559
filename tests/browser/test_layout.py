"""Every tab, on a laptop and on a monitor: nothing clipped, overlapping, empty or stretched."""

from itertools import combinations
from pathlib import Path

import pytest

SIZES = (1366, 768), (1920, 1080)
TABS = {
    "replay": "dataset=pm10&time=2000-06-01",
    "field": "dataset=pacific-sst&model=lowrank&rank=20",
    "network": "dataset=pacific-sst&lam=0.8&coarsen=2",
    "compare": "dataset=pm10&methods=last_value&codebook_size=25",
    "data": "dataset=olinda",
}
SURVEY = Path(__file__).with_name("survey.js").read_text()


def faults(tab):
    """What is wrong with the page as it is laid out now."""
    pieces = tab.page.evaluate(SURVEY)
    found = [f"{piece['name']}: {fault}" for piece in pieces for fault in piece["faults"]]
    for a, b in combinations(pieces, 2):
        across, down = (
            min(a[high], b[high]) - max(a[low], b[low])
            for low, high in (("left", "right"), ("top", "bottom"))
        )
        if across > 2 and down > 2:
            found.append(f"{a['name']} overlaps {b['name']}")
    return found + ["no map"] * (not any(piece["map"] for piece in pieces))


def settled_faults(tab):
    """A page takes a moment to lay itself out again, so only faults that last are counted."""
    for _ in range(40):
        tab.page.wait_for_timeout(250)
        if not (found := faults(tab)):
            break
    return found


def landmarks(tab):
    """Where the controls are that tabs have in common."""
    role = tab.page.get_by_role
    shared = {
        "Data set": role("combobox", name="Data set"),
        "Target": role("combobox", name="Target"),
        "Export": role("button", name="Export what"),
        "Headline": role("term"),
        "Play": role("button", name="Play", exact=True),
        "Speed": role("combobox", name="Speed"),
    }
    boxes = {name: each.first.bounding_box() for name, each in shared.items() if each.count()}
    return {name: (box["x"], box["y"]) for name, box in boxes.items()}


def test_every_tab_fits_its_window_with_the_same_controls_in_the_same_places(visit, server):
    wrong, places = {}, {}
    for job, query in TABS.items():
        tab = visit(server, f"tab={job}&{query}")
        if job != "network":  # its hidden charts have no data, and so no ranges, until they show
            tab.page.on("console", lambda m, t=tab: "ranges" in m.text and t.faults.append(m.text))
        tab.until(lambda t=tab: t.readout() and not t.page.get_by_role("status").count())
        for width, height in SIZES:
            tab.page.set_viewport_size({"width": width, "height": height})
            wrong[job, width] = settled_faults(tab)
            for name, place in landmarks(tab).items():
                if place != pytest.approx(places.setdefault((name, width), place), abs=1):
                    wrong[job, width].append(f"{name} is not where the other tabs have it")
        tab.page.goto("about:blank")
    assert not {where: found for where, found in wrong.items() if found}
    assert len(places) == 6 * len(SIZES)


def test_a_zoomed_map_keeps_its_shape_and_the_survey_finds_what_is_wrong(visit, server):
    tab = visit(server, TABS["replay"])
    tab.until(tab.readout)
    assert not settled_faults(tab)
    before = tab.pixel(12, 53)
    tab.page.get_by_role("application").locator(".bk-events").press("+")
    tab.until(lambda: tab.pixel(12, 53) != before)
    tab.page.set_viewport_size({"width": 1920, "height": 768})
    tab.until(lambda: tab.page.get_by_role("application").bounding_box()["width"] > 700)
    assert not settled_faults(tab)
    tab.page.get_by_role("application").evaluate("""element => {
      element.style.translate = "200px"
      const map = [...Bokeh.index.all_views()].find(view => view.el == element).model
      map.setv({match_aspect: false}, {sync: false})
      map.y_range.setv({start: 0, end: 90}, {sync: false})
    }""")
    tab.page.get_by_role("term").first.evaluate("term => { term.style.width = '2000px' }")
    found = " ".join(faults(tab))
    assert all(fault in found for fault in ("overlaps", "stretched", "clipped"))
