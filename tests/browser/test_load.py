"""Small forms of the scripts in benchmarks/load_*.py, and a file dropped on any tab."""

from benchmarks import load_crowd, load_walk
from benchmarks.load import buoys

_DROP = """text => {
  const dataTransfer = new DataTransfer()
  dataTransfer.items.add(new File([text], "dropped.csv"))
  return dispatchEvent(new DragEvent("drop", {dataTransfer, cancelable: true}))
}"""


def test_a_random_walk_ends_in_the_picture_of_its_link(browser, server):
    assert not load_walk.walk(browser, server, seed=0, steps=8)


def test_tabs_that_play_and_refit_at_once_all_draw_and_keep_to_themselves(browser, server):
    tabs = load_crowd.gather(browser, server, 3)
    try:
        for tab in tabs:
            tab.page.wait_for_function("drawn > 0")
        assert not load_crowd.trespasses(tabs)
        assert not [fault for tab in tabs for fault in tab.faults] + server.faults
    finally:
        for tab in tabs:
            tab.page.close()


def test_a_file_dropped_before_the_data_tab_was_opened_is_read(server, visit, tmp_path):
    tab = visit(server).settle()
    browser_opens_it = tab.page.evaluate(_DROP, buoys(tmp_path / "a.csv", days=10).read_text())
    assert not browser_opens_it
    tab.until(lambda: "tab=data&dataset=upload%3Adropped.csv" in tab.page.url)
    assert tab.readout()[0] == "300"
