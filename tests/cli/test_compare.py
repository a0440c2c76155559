import sys

import numpy as np
import pytest
import xarray as xr

import isopleth as ip
from isopleth.comparison.job import compare
from isopleth.comparison.summary import compare_scores
from isopleth_app.cli import main


def exit_code(*arguments):
    with pytest.raises(SystemExit) as stopped:
        main(["compare", "pm10", "--until", "1998-06-30", *map(str, arguments)])
    return stopped.value.code


def test_it_prints_and_saves_the_numbers_that_python_gives(tmp_path, capsys):
    assert exit_code("-m", "online,ksr", "--sizes", "7,33", "-o", tmp_path / "a.nc") == 0
    result = compare(ip.datasets.load("pm10"), "pm10", methods="online,ksr", until="1998-06-30")
    printed, saved = capsys.readouterr().out, xr.load_dataset(tmp_path / "a.nc")
    assert all(f"{nrmse:.4f}" in printed for nrmse in compare_scores(result)["NRMSE"])
    assert "by codebook size" in printed
    np.testing.assert_array_equal(saved["ets_prediction"], result["ets_prediction"])
    assert saved.attrs["source_sha256"] == result.attrs["source_sha256"]


def test_a_failed_method_is_reported_after_the_others(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "pymars", None)
    assert exit_code("-m", "mars", "-m", "denfis") == 1
    printed = capsys.readouterr()
    assert "DENFIS" in printed.out
    assert "MARS failed" in printed.err


@pytest.mark.parametrize("option", [("-m", "arima"), ("--sizes", "many"), ("-o", "a.gif")])
def test_a_bad_option_is_named(option, capsys):
    assert exit_code(*option) == 2
    assert option[1][-4:] in capsys.readouterr().err
