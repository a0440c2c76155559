import subprocess
import sys

import numpy as np
import pytest
import xarray as xr

import isopleth as ip
from isopleth_app.cli import main


@pytest.fixture
def table(tmp_path):
    obs = ip.datasets.load("pm10").isel(obs=slice(20_000, 22_000))
    frame = obs.to_dataframe().rename(columns={"lat": "Latitude", "lon": "Longitude"})
    frame.assign(**{"[bold]wind": np.arange(2000) % 7}).to_csv(tmp_path / "air.csv", index=False)
    return tmp_path / "air.csv"


def exit_code(*arguments):
    with pytest.raises(SystemExit) as stopped:
        main(list(map(str, arguments)))
    return stopped.value.code


@pytest.mark.parametrize("batch_bytes", [40_000, 10**9])
def test_it_prints_and_saves_the_numbers_that_python_gives(table, capsys, monkeypatch, batch_bytes):
    monkeypatch.setattr("isopleth.io.batches.BATCH_BYTES", batch_bytes)
    saved = table.with_suffix(".nc")
    options = "--target", "pm10", "--inputs", "[bold]wind", "--codebook-size", 50
    assert exit_code("replay", table, *options, "-o", saved) == 0
    run, printed = (
        ip.replay(table, "pm10", ["[bold]wind"], codebook_size=50),
        capsys.readouterr().out,
    )
    for nrmse in ip.replay_scores(run)["NRMSE"]:
        assert f"{nrmse:.4f}" in printed
    assert "[bold]wind" in printed
    np.testing.assert_array_equal(xr.load_dataset(saved)["prediction"], run["prediction"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("replay nowhere.csv", "nowhere.csv"),
        ("nowhere.csv", "nowhere.csv"),
        ("replay {} --target pm1", "Did you mean 'pm10'"),
        ("replay {}", "--target"),
        ("replay {} --target pm10 --codebook-size 0", "codebook size"),
        ("replay olinda", "grid"),
    ],
)
def test_bad_input_ends_in_a_sentence(table, capsys, arguments, cause):
    assert exit_code(*(each.format(table) for each in arguments.split())) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    "arguments",
    [
        "field colorado-rain --target RAIN --time 1990-07",
        "network pacific-sst --target SST --lam 0.9",
    ],
)
def test_other_jobs_forgive_a_targets_letter_case_too(arguments):
    assert exit_code(*arguments.split()) == 0


def test_help_loads_no_engine():
    code = "import sys, isopleth_app.cli; print({'numba', 'bokeh', 'xarray'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
