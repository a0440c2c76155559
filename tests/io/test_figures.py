"""Figures put values where they belong, keep users' text as text, and move when they should."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from PIL import Image

import isopleth as ip
from isopleth.comparison.summary import station_winners
from isopleth.figures.fields import field_figure
from isopleth.figures.networks import network_frames
from isopleth.figures.replays import ReplayFigure
from isopleth.figures.sampling import preview
from isopleth.io.grids import cell_positions
from isopleth.progress import silent
from isopleth_app.cli import main

NAME = r"$\bad{$ <b>"


@pytest.fixture(scope="module")
def obs():
    """Three stations across the dateline, each warmer than the one to its west."""
    days = pd.date_range("2020", periods=40).repeat(3)
    lon, level = np.tile([170, 180, -170], 40), np.tile([10.0, 20.0, 30.0], 40)
    wind = np.random.default_rng(0).normal(size=120)
    table = {"time": days, "lat": 5.0, "lon": lon, "t": level + 0.1 * wind, "wind": wind}
    return ip.read_observations(pd.DataFrame(table)).rename(t=NAME)


@pytest.fixture(scope="module")
def run(obs):
    return ip.replay(obs, NAME, ["wind"], codebook_size=20)


@pytest.fixture(scope="module")
def network():
    values = np.random.default_rng(0).normal(size=(300, 1, 3))
    values[..., 2] += 2 * values[..., 1]
    coords = {"time": pd.date_range("2000", periods=300), "lat": [10.0], "lon": [173, 178, -177]}
    return ip.climate_network(xr.DataArray(values, coords, name="v"), 0.5, window=100, stride=100)


def at(picture, lat, x):
    return picture.values[np.abs(picture.lat - lat).argmin(), np.abs(picture.x - x).argmin()]


def test_a_projected_scene_is_drawn_in_its_place():
    band = ip.datasets.load("olinda")["band_1"]
    for degrees, axis in zip(
        cell_positions(band), (lambda p: p.lat[:, None], lambda p: p.x), strict=True
    ):
        picture = preview(band.copy(data=degrees.values), 120)
        assert np.isfinite(picture.values).mean() > 0.95
        assert np.nanmax(np.abs(picture.values - axis(picture))) < 1e-3


def test_uneven_latitudes_are_drawn_in_their_place():
    lat = np.array([0.0, 1, 2, 10, 40])
    grid = xr.DataArray(np.tile(lat, (2, 1)).T, {"lat": lat, "lon": [170.0, 190.0]})
    picture = preview(grid, 200)
    assert [at(picture, each, 190) for each in (1, 9, 22, 28)] == [1, 10, 10, 40]


def test_the_replays_map_follows_the_stations_across_the_dateline(run, obs):
    axes = next(ReplayFigure(run, obs, None, None).frames(1, silent)).axes[0]
    image, (west, east) = axes.images[0].get_array(), axes.get_xlim()
    along = np.interp([170, 180, 190], np.linspace(west, east, 260), image[130])
    np.testing.assert_allclose(along, [10, 20, 30], atol=4)
    assert sorted(axes.collections[-1].get_offsets()[:, 0]) == [170, 180, 190]
    assert not next(ReplayFigure(run, None, None, None).frames(1, silent)).axes[0].images


def test_a_link_takes_the_short_way_over_the_dateline(network):
    axes = next(network_frames(network, network.by_window[:1], silent)).axes[0]
    (link,) = axes.collections[-1].get_segments()
    np.testing.assert_allclose(link[[0, -1]], [[178, 10], [183, 10]], atol=1e-4)


def test_a_figure_says_which_links_it_leaves_out(network, tmp_path):
    svg = ip.save(network, tmp_path / "a.svg", window=0, min_km=1000).read_text()
    assert "2000-04-09: 0 links" in svg
    assert "at least 1,000 km long" in svg


def test_a_fields_panels_hold_its_layers():
    field = ip.fit_field("pacific-sst", model="lowrank", rank=20)
    images = [axes.images[0] for axes in field_figure(field).axes if axes.images]
    for image, name in zip(images, ("observed", "prediction", "residual", "std"), strict=True):
        np.testing.assert_allclose(image.get_array().filled(np.nan), field[name])


def test_names_are_text_and_the_settings_travel_with_the_figure(run, obs, tmp_path):
    svg = ip.save(run, tmp_path / "a.svg", data=obs).read_text()
    assert r"$\bad{$ &lt;b&gt;, 2020-02-09" in svg
    with Image.open(ip.save(run, tmp_path / "a.png", layer="anomaly")) as png:
        assert json.loads(png.text["Description"])["settings"] == run.attrs["settings"]
        assert round(png.info["dpi"][0]) == 300
    assert not re.search(rb"/Type3", ip.save(run, tmp_path / "a.pdf").read_bytes())


def test_a_gif_has_a_frame_for_each_step(run, obs, network, tmp_path):
    with Image.open(ip.save(run, tmp_path / "a.gif", data=obs, frames=4)) as gif:
        assert gif.n_frames == 4
    with Image.open(ip.save(network, tmp_path / "b.gif")) as gif:
        assert gif.n_frames == 3


def test_a_refused_or_cancelled_figure_leaves_no_file(run, network, tmp_path):
    def cancel(fraction, step):
        if fraction > 0:
            raise KeyboardInterrupt

    with pytest.raises(ip.InputError, match="Set a window"):
        ip.save(network.by_window[0], tmp_path / "a.gif")
    with pytest.raises(ip.InputError, match="Did you mean 'anomaly'"):
        ip.save(run, tmp_path / "a.png", layer="anomalies")
    with pytest.raises(KeyboardInterrupt):
        ip.save(run, tmp_path / "a.gif", progress=cancel)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "command",
    [
        "info pm10",
        "replay pm10 --until 1998-03-01",
        "field pacific-sst --model lowrank --rank 10",
        "network pacific-sst --coarsen 4 --lam 0.7",
    ],
)
def test_every_command_draws_its_result(command, tmp_path):
    with pytest.raises(SystemExit, match="0"):
        main([*command.split(), "-o", str(tmp_path / "a.svg")])
    assert "°N</text>" in (tmp_path / "a.svg").read_text()


def test_a_comparison_names_each_method_with_the_stations_it_wins(tmp_path):
    result = ip.compare("pm10", "pm10", methods=["last_value"], until="2001-06-30")
    text = ip.save(result, tmp_path / "compare.svg", layer="forecast").read_text()
    for label, count in station_winners(result, "forecast")["winner"].value_counts().items():
        assert f"{label} (wins {count})" in text
    with pytest.raises(ip.InputError, match="No method here"):
        ip.save(result, tmp_path / "fit.svg", layer="fit")
