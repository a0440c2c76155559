"""What the Export menu gives is what the screen shows."""

import runpy

import pandas as pd
import pytest
import xarray as xr
from PIL import Image

import isopleth as ip


def export(tab, item):
    tab.page.get_by_role("button", name="Export what").click()
    tab.page.get_by_role("menuitem", name=item).click()


def saved(tab, item, folder):
    with tab.page.expect_download() as waiting:
        export(tab, item)
    waiting.value.save_as(path := folder / waiting.value.suggested_filename)
    return path


def run_script(tab, folder):
    export(tab, "Copy as Python")
    (folder / "view.py").write_text(tab.page.get_by_role("dialog").locator("pre").inner_text())
    tab.press("Close")
    return runpy.run_path(str(folder / "view.py"))


def test_the_replays_script_files_and_screen_agree(server, visit, tmp_path):
    tab = visit(server, "tab=replay&dataset=pm10&time=2000-06-01&codebook_size=100")
    shown = tab.until(tab.readout)
    result = run_script(tab, tmp_path)["result"]
    nrmse = ip.replay_scores(result)["NRMSE"]["row by row"]
    assert shown[1:3] == [f"{nrmse['KSR-VQ']:.3f}", f"{nrmse['last value']:.3f}"]
    xr.testing.assert_equal(xr.load_dataset(saved(tab, "NetCDF", tmp_path)), result)
    with Image.open(saved(tab, "PNG", tmp_path)) as figure:
        assert figure.height > 1000

    export(tab, "GIF")
    working = tab.page.get_by_role("status").filter(has_text="Drawing")
    working.wait_for()
    tab.choose("Method", "As in the paper")
    tab.until(lambda: tab.readout() != shown)


def test_an_uploads_script_carries_its_corrections(server, visit, tmp_path, monkeypatch):
    (path := tmp_path / "it's.csv").write_text("date,t\n01/02/2020,1\n02/02/2020,-7\n03/02/2020,3")
    link = "read_position=54,10&read_missing=-7&read_date_order=dmy"
    tab = visit(server, f"tab=data&dataset=upload:mine.csv&{link}")
    tab.alert()
    tab.page.get_by_label("Upload files").set_input_files(path)
    tab.until(tab.readout)
    monkeypatch.chdir(tmp_path)
    data = run_script(tab, tmp_path)["data"]
    assert (float(data["t"].mean()), set(data["time"].dt.month.values)) == (2, {2})
    last = saved(tab, "CSV", tmp_path).read_text().splitlines()[-1]
    assert last == "2020-02-03T00:00:00Z,54.0,10.0,3.0"


def test_the_fields_script_and_geotiff_agree(server, visit, tmp_path):
    tab = visit(server, "tab=field&dataset=pacific-sst&model=lowrank&rank=20")
    tab.until(tab.readout)
    result = run_script(tab, tmp_path)["result"]
    raster = ip.read_grid(saved(tab, "GeoTIFF", tmp_path))
    assert raster["band_2"].values == pytest.approx(result["prediction"].values, 1e-4, nan_ok=True)


def test_a_comparisons_script_and_csv_agree(server, visit, tmp_path):
    tab = visit(server, "tab=network&dataset=pacific-sst&mode=compare&lam=0.7&coarsen=4")
    tab.until(lambda: "first=" in tab.page.evaluate("location.href"))
    edges = run_script(tab, tmp_path)["result"].edges
    table = pd.read_csv(saved(tab, "CSV", tmp_path))
    assert len(edges) > 10
    assert list(table["change"]) == list(edges["change"])
    assert list(table["partial_correlation"]) == pytest.approx(
        list(edges["partial_correlation"]), abs=1e-3
    )
