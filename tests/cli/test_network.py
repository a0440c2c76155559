import numpy as np
import pandas as pd
import pytest
import xarray as xr

import isopleth as ip
from isopleth_app.cli import main


@pytest.fixture
def run(capsys):
    def command(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["network", *map(str, arguments)])
        return stop.value.code, " ".join("".join(capsys.readouterr()).split())

    return command


def test_the_command_gives_the_links_that_python_gives(run, tmp_path):
    options = "--region", "-20,20,160E,160W", "--resamples", 4, "--period", "1970/2009"
    code, text = run("pacific-sst", *options, "-o", tmp_path / "links.csv")
    expected = ip.climate_network(
        "pacific-sst", region=(-20, 20, 160, 200), resamples=4, period=(1970, 2009)
    )
    assert code == 0
    assert f"{len(expected.edges):,} links" in text
    assert f"Chose lambda {expected.lam:g}" in text
    saved = pd.read_csv(tmp_path / "links.csv", comment="#")
    np.testing.assert_allclose(saved[expected.edges.columns], expected.edges, rtol=1e-5)


def test_windows_of_a_station_table_are_listed_and_saved(run, tmp_path):
    options = "--lam", 0.6, "--season", "JJA", "--window", "20y", "--stride", "10y"
    code, text = run("colorado-rain", *options, "-o", tmp_path / "windows.nc")
    expected = ip.climate_network("colorado-rain", 0.6, season="JJA", window="20y", stride="10y")
    assert code == 0
    assert "turnover" in text
    with xr.open_dataset(tmp_path / "windows.nc") as saved:
        np.testing.assert_array_equal(saved["links"], expected.windows["links"])


def test_two_years_of_daily_temperatures_are_compared(run, shared_data):
    path = shared_data / "south_asia/daily_tmax_1980_1993.nc"
    code, text = run(path, "--compare", 1982, 1991, "--shuffles", 3)
    expected = ip.compare_periods(path, 1982, 1991, shuffles=3)
    assert code == 0
    assert f"1991-01-01 to 1991-12-31: {len(expected.second.edges):,} links" in text
    assert expected.notes[-1] in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--region", "70,80,0,10"), "is empty. Choose one within"),
        (("--period", "1990/1994"), "has 5 times; a network needs 10"),
        (("--lam", -1), "must be a positive number"),
        (("--compare", 1982, 1991, "--window", 20), "do not go together"),
    ],
)
def test_a_request_that_cannot_be_met_fails_with_the_mend(run, options, message):
    code, text = run("pacific-sst", *options)
    assert code != 0
    assert message in text
