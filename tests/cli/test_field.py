import numpy as np
import pandas as pd
import pytest
import xarray as xr

import isopleth as ip
from isopleth.gp.summary import field_scores
from isopleth_app.cli import main

RAIN = "colorado-rain", "--time", "1990-07"


@pytest.fixture
def run(capsys):
    def command(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["field", *map(str, arguments)])
        return stop.value.code, "".join(capsys.readouterr())

    return command


def test_the_command_gives_the_numbers_that_python_gives(run, tmp_path):
    options = "--target", "band_5", "--inputs", "band_3,band_4", "--clusters", 4, "--rank", 20
    code, text = run("olinda", *options, "-o", tmp_path / "field.nc")
    expected = ip.fit_field("olinda", "band_5", ["band_3", "band_4"], n_clusters=4, rank=20)
    assert code == 0
    assert f"{field_scores(expected).loc['Block-GP', 'nmse']:.4f}" in text
    assert "Linear fit" in text
    with xr.open_dataset(tmp_path / "field.nc") as saved:
        np.testing.assert_array_equal(saved["prediction"], expected["prediction"])
        pd.testing.assert_frame_equal(field_scores(saved), field_scores(expected))


def test_a_station_table_saves_a_row_per_station_or_its_map(run, tmp_path):
    for name in ("rain.csv", "rain.tif", "rain.nc"):
        assert run(*RAIN, "-o", tmp_path / name)[0] == 0
    with xr.open_dataset(tmp_path / "rain.nc") as both:
        assert len(pd.read_csv(tmp_path / "rain.csv", comment="#")) == both.sizes["obs"]
        raster = ip.read_grid(tmp_path / "rain.tif")
        first = raster[next(iter(raster))]
        np.testing.assert_allclose(first, both["map_prediction"], rtol=1e-5)


def test_a_saved_model_gives_the_saved_prediction(run, tmp_path):
    outputs = "-o", tmp_path / "a.zarr", "--save-model", tmp_path / "a.npz"
    assert run("olinda", "--inputs", "band_4", "--rank", 8, *outputs)[0] == 0
    row = ip.datasets.load("olinda")["band_4"].to_numpy()[0, :, None]
    expected = ip.read_grid(tmp_path / "a.zarr")["prediction"][0]
    np.testing.assert_allclose(ip.load_model(tmp_path / "a.npz").predict(row), expected, rtol=1e-6)


def test_it_says_when_it_uses_fewer_clusters(run):
    code, text = run(*RAIN, "--clusters", 40)
    assert code == 0
    assert "of the 40 clusters" in text


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--model", "exact"], "model 'block'"), (["--clusters", "many"], "or give 'auto'")],
)
def test_bad_requests_exit_with_the_mend(run, options, message):
    code, text = run("olinda", *options)
    assert code == 2
    assert message.lower() in text.lower()


def test_an_existing_output_is_left_alone(run, tmp_path):
    (path := tmp_path / "field.nc").write_text("mine")
    assert run("olinda", "-o", path)[0] == 2
    assert path.read_text() == "mine"
