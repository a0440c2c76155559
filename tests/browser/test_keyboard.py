"""The page without a mouse."""

import pytest

from tests.browser.test_replay_tab import drawn

FOCUSED = """() => {
  let element = document.activeElement
  while (element.shadowRoot?.activeElement) element = element.shadowRoot.activeElement
  return element
}"""


def tab_to(tab, target):
    """Press Tab until the focus is on `target`, and check that this can be seen."""
    box, element = target.bounding_box(), target.element_handle()
    around = {"x": box["x"] - 8, "y": box["y"] - 8} | {k: box[k] + 16 for k in ("width", "height")}
    before = tab.page.screenshot(clip=around)
    for _ in range(60):
        tab.page.keyboard.press("Tab")
        if tab.page.evaluate(f"element => element == ({FOCUSED})()", element):
            tab.until(lambda: tab.page.screenshot(clip=around) != before)
            return
    pytest.fail(f"Tab never reaches {target}")


def keys(tab, *names):
    for name in names:
        tab.page.keyboard.press(name)


def open_menu(tab, name):
    tab_to(tab, tab.page.get_by_role("combobox", name=name))
    keys(tab, "Enter")
    tab.until(lambda: tab.page.locator("li:focus").count())


def choose_next(tab, name):
    """As a user does, see the highlight move before pressing Enter."""
    open_menu(tab, name)
    focused = tab.settle().page.locator("li:focus").all_inner_texts
    first = focused()
    keys(tab, "ArrowDown")
    tab.until(lambda: focused() not in (first, []))
    keys(tab, "Enter")


def test_a_replay_is_set_up_explored_and_played_by_keys_alone(visit, server):
    tab = drawn(visit(server, "time=2000-06-01"))
    page = tab.page
    tab_to(tab, tab.slider("Codebook size"))
    keys(tab, "ArrowLeft")
    choose_next(tab, "Method")
    tab.until(lambda: "codebook_size=400&method=paper" in page.url)

    tab_to(tab, page.get_by_role("application").locator(".bk-events"))
    home, middle = tab.pixel(12, 53), page.get_by_role("application").evaluate(_MIDDLE)
    keys(tab, "+")
    tab.until(lambda: tab.pixel(12, 53)[0] > home[0] + 20)
    keys(tab, "Home")
    tab.until(lambda: tab.pixel(12, 53) == pytest.approx(home, abs=1))
    stations = tab.data("stations")
    north = stations["y"].index(max(stations["y"]))
    place = stations["x"][north], stations["y"][north]
    for axis, arrows in enumerate([("ArrowLeft", "ArrowRight"), ("ArrowUp", "ArrowDown")]):
        while abs(away := tab.pixel(*place)[axis] - middle[axis]) > 5:
            keys(tab, "Shift+" * (abs(away) < 48) + arrows[away > 0])
    keys(tab, "Enter")
    tab.until(lambda: f"station={stations['name'][north]}" in page.url)

    rows = page.get_by_role("grid", name="Least trusted").locator("tbody tr")
    tab_to(tab, rows.first)
    keys(tab, "ArrowDown", "Enter")
    tab.until(lambda: f"station={rows.nth(1).inner_text().split()[0]}" in page.url)

    tab_to(tab, page.get_by_label("Go to date"))
    page.keyboard.type("1999-03\n")
    tab.until(lambda: tab.readout()[0] == "1999-03-01")
    tab_to(tab, page.get_by_role("button", name="Play"))
    keys(tab, "Space")
    tab.until(lambda: tab.readout()[0] > "1999-03-02")
    keys(tab, "Space")
    tab_to(tab, page.get_by_role("button", name="Export what"))
    keys(tab, "Enter")
    page.get_by_role("menuitem", name="Copy as Python").wait_for()
    keys(tab, "End", "Enter")
    assert "codebook_size=400" in page.get_by_role("dialog").inner_text()
    keys(tab, "Escape")
    tab_to(tab, page.get_by_role("tab", name="Replay"))
    keys(tab, "End", "Enter")
    tab.until(lambda: "tab=data" in page.url)


_MIDDLE = """element => {
  const {left, top} = element.getBoundingClientRect(), at = name => parseFloat(
    element.style.getPropertyValue(name))
  return [left + at("--aim-x"), top + at("--aim-y")]
}"""


def test_a_menu_of_several_takes_keys_and_escape_closes_it(visit, server):
    tab = visit(server, "tab=compare&dataset=pm10&methods=last_value&codebook_size=10")
    tab.until(tab.readout)
    open_menu(tab, "Beside KSR-VQ")
    keys(tab, "Enter")
    tab.until(lambda: "methods=ksrvq_paper" in tab.page.url)
    keys(tab, "Escape")
    tab.until(lambda: not tab.page.get_by_role("listbox").count())
    tab_to(tab, tab.page.get_by_role("button", name="Last value"))
    keys(tab, "Delete")
    tab.until(lambda: "last_value" not in tab.page.url)
