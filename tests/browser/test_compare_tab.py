"""The Compare tab, used in a browser."""

from urllib.parse import parse_qs, urlsplit

import xarray as xr

import isopleth as ip
from tests.browser.test_export import run_script, saved


def cells(tab):
    """Read in one go, since the rows are replaced as results arrive."""
    read = """tables => tables.flatMap(table => [...table.tBodies[0].rows])
      .map(row => [...row.cells].map(cell => cell.textContent))"""
    return tab.page.get_by_role("table", name="Scores").evaluate_all(read)


def test_scores_arrive_agree_with_the_exports_and_lead_to_replay(server, visit, tmp_path):
    tab = visit(server, "tab=compare&dataset=pm10&methods=last_value&codebook_size=100")
    tab.until(lambda: len(tab.data("sizes").get("size", [])) == 7)
    tab.choose("Beside KSR-VQ", "Recursive least squares")
    tab.until(lambda: len(cells(tab)) == 3)
    tab.page.keyboard.press("Escape")
    tab.choose("Scored", "Forecast")
    tab.until(lambda: [row[1] for row in cells(tab) if row[2] != "waiting"] == ["forecast"] * 3)

    result = run_script(tab, tmp_path)["result"]
    scores = ip.compare_scores(result).loc["forecast"]
    assert {row[0]: row[2] for row in cells(tab)} == dict(scores["NRMSE"].map("{:.3f}".format))
    assert f"{scores['NRMSE low']['Last value']:+.3f} to" in cells(tab)[1][3]
    assert set(tab.data("method errors")["label"]) == set(scores.index)
    assert tab.readout()[0] in tab.data("winners")["winner"]
    file = xr.load_dataset(saved(tab, "NetCDF", tmp_path))
    xr.testing.assert_equal(file["rls_forecast"], result["rls_forecast"])

    tab.page.mouse.click(*tab.pixel(50, tab.data("sizes")["nrmse"][1], "nrmse by size"))
    tab.until(lambda: "tab=replay" in tab.page.url)
    query = parse_qs(urlsplit(tab.page.url).query)
    assert [query[k] for k in ("dataset", "target", "codebook_size")] == [
        ["pm10"],
        ["pm10"],
        ["50"],
    ]
