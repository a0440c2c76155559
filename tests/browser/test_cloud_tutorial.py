"""docs/tutorials/cloud.md, followed step by step."""

import runpy

import numpy as np
import xarray as xr
from PIL import Image

from tests.browser.test_export import run_script, saved
from tests.browser.test_field_tab import at
from tests.docs.pages import ROOT, examples

IN_THE_CLOUD, CLEAR = (-34.848, -8.02), (-34.895, -7.965)


def test_a_hole_is_filled_judged_exported_and_reproduced(server, visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = {}
    exec(next(examples(ROOT / "docs/tutorials/cloud.md")).text, made)
    tab = visit(server, "tab=data")
    tab.until(tab.readout)
    tab.upload(tmp_path / "cloudy.tif")
    tab.page.get_by_role("row").filter(has_text="12,240").click()
    tab.until(lambda: "variable=band_5" in tab.page.url)
    tab.page.get_by_role("button", name="Map a field").click()
    tab.until(lambda: "maps=gaps" in tab.page.url and at(tab, "gaps", *IN_THE_CLOUD)[0])
    assert at(tab, "gaps", *CLEAR)[0] == 0
    assert at(tab, "observed", *IN_THE_CLOUD)[1] == 0 < at(tab, "prediction", *IN_THE_CLOUD)[1]

    exported, result = saved(tab, "PNG", tmp_path), run_script(tab, tmp_path)["result"]
    runpy.run_path("view.py", run_name="__main__")
    with Image.open(exported) as figure, Image.open("field.png") as again:
        np.testing.assert_array_equal(figure, again)
    xr.testing.assert_equal(result, made["ip"].fit_field("cloudy.tif", target="band_5"))
    gap, truth = result["gap"].values, made["scene"]["band_5"].values
    assert ((gap > 0) == made["cloud"]).all()
    assert tab.readout()[-2:] == ["12,240", f"{np.sum(gap == 2):,}"]
    error = result["prediction"].values - truth
    inside = abs(error) < 1.96 * result["std"].values
    assert error[gap == 1].std() < 0.12 * truth[gap == 1].std()
    assert 0.93 < inside[gap == 1].mean() < 0.97
    assert error[gap == 2].std() > 1.5 * error[gap == 1].std()
