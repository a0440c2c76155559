"""The Data tab, used as a person would."""

from urllib.parse import parse_qs, urlsplit

import numpy as np
import pandas as pd
import xarray as xr

from tests.browser.driving import serve

TRICK = "<img src=x onerror=alert(1)>"


def upload(tab, *paths):
    tab.page.get_by_label("Upload files").set_input_files(paths)


def type_in(tab, label, text):
    box = tab.page.get_by_role("textbox", name=label)
    box.fill(text)
    box.press("Enter")


def query(tab):
    return parse_qs(urlsplit(tab.page.evaluate("location.href")).query)


def drawn(tab):
    """The preview on screen. The document still lists those that it has replaced."""
    script = """() => {
      const sources = [...window.Bokeh?.index.all_views() ?? []].map(v => v.model.data_source)
      const data = sources.find(source => source?.name == "preview")?.data ?? {y: [], value: []}
      const value = data.image ? [...new Set(data.value[0])] : [...data.value]
      return {y: [...data.y], value}
    }"""
    return tab.page.evaluate(script)


def cruise(path, month):
    rows = [
        f"0{day}/0{month}/2020,{54 + k},{10 + k},{depth},{-7 if day == 2 else 10 * k + day}"
        for day in range(1, 9)
        for k in range(3)
        for depth in (5, 50)
    ]
    path.write_text("\n".join([f"date,Y1,X1,depth,{TRICK}", *rows]))
    return path


def test_a_file_that_fails_is_corrected_replayed_and_asked_for_by_its_link(server, visit, tmp_path):
    files = cruise(tmp_path / "a.csv", 3), cruise(tmp_path / "b.csv", 4)
    tab = visit(server, "tab=data")
    assert len(tab.until(lambda: drawn(tab)["y"])) > 50
    upload(tab, *files)
    tab.until(lambda: "no latitude or longitude" in tab.alert())
    tab.choose("Latitude", "Y1")
    tab.until(lambda: "no longitude" in tab.alert())
    tab.choose("Longitude", "X1")
    tab.until(lambda: "date_order" in tab.alert())
    tab.choose("Date order", "Day first")
    tab.until(lambda: tab.readout()[:2] == ["96", "2020-03-01 to 2020-04-08"])
    type_in(tab, "Missing-value codes", "-7")
    type_in(tab, "Depth range", "0, 25")
    tab.until(lambda: tab.readout()[2:] == ["5"])
    tab.until(lambda: drawn(tab)["y"] == [54, 55, 56])
    np.testing.assert_allclose(drawn(tab)["value"], 34 / 7 + np.array([0, 10, 20]))
    assert TRICK in tab.page.get_by_role("table", name="Reading report").inner_text()

    tab.page.get_by_role("button", name="Replay it").click()
    tab.until(lambda: query(tab).get("tab") == ["replay"])
    tab.choose("Method", "As in the paper")
    tab.until(lambda: query(tab).get("method") == ["paper"])
    link, stations = urlsplit(tab.page.evaluate("location.href")).query, tab.data("stations")

    other = visit(server, link)
    assert "needs your own copy of a.csv and 1 more" in other.alert()
    upload(other, *files)
    assert (
        other.until(lambda: other.data("stations").get("x") and other.data("stations")) == stations
    )
    other.until(lambda: query(other) == query(tab))


def test_panel_serve_limits_uploads_and_takes_a_grid_in_pieces(visit, tmp_path):
    coords = {
        "time": pd.date_range("2020", periods=100),
        "level": [850, 500],
        "lat": np.arange(50.0),
        "lon": np.arange(60.0),
    }
    wind = xr.DataArray(np.zeros((100, 2, 50, 60)), coords)
    (wind + wind["level"]).to_dataset(name="wind").to_netcdf(tmp_path / "wind.nc")
    (tmp_path / "large.csv").write_bytes(bytes(7_000_000))
    with serve(["panel", "serve", "app", "--args", "--max-upload-mb", "6"], tmp_path) as running:
        tab = visit(running, "tab=data")
        tab.until(tab.readout)
        upload(tab, tmp_path / "large.csv")
        assert "may hold 6 MB" in tab.alert()
        upload(tab, tmp_path / "wind.nc")
        tab.until(lambda: tab.readout()[:1] == ["100 × 50 × 60"])
        tab.until(lambda: drawn(tab)["value"] == [850])
        tab.choose("Level", "500")
        tab.until(lambda: drawn(tab)["value"] == [500])
        assert tab.page.get_by_role("button", name="Replay it").is_disabled()
        tab.page.close()
