import numpy as np
import pandas as pd
import pytest
import xarray as xr

import isopleth as ip
from isopleth.io.sources import read_any
from isopleth.progress import silent
from isopleth_app.library import Library, own_source
from isopleth_app.views.field import excerpts, fits, tables
from isopleth_app.views.field.choices import Choices
from isopleth_app.views.field.excerpts import Excerpts
from isopleth_app.views.field.fits import Fitter
from isopleth_app.views.field.settings import FieldSettings
from isopleth_app.views.field.sheets import MOST_MARKERS


def choose(library=None, **given):
    asked = FieldSettings(pytest.fail).values() | given
    return Choices(asked, library or Library(), Excerpts(), silent)


def show(library=None, fitter=None, **given):
    return (fitter or Fitter()).shown(choose(library, **given), silent)


def own(data):
    return Library([own_source("own", read_any(data))])


@pytest.fixture
def scene():
    return own(ip.datasets.load("olinda").isel(x=slice(250, 320), y=slice(220, 290)).load())


@pytest.mark.parametrize(
    "given",
    [
        {"dataset": "colorado-rain", "inputs": ["elevation"], "time": "1990-07"},
        {"dataset": "pacific-sst", "model": "spi", "lam": 0.2},
        {"dataset": "pm10", "model": "lowrank", "rank": 20, "hold_out": 0.0},
        {"dataset": "pacific-sst", "model": "exact", "kernel": "matern52"},
    ],
)
def test_what_is_shown_is_what_python_gives(given):
    shown = show(**given)
    xr.testing.assert_identical(shown.result, ip.fit_field(shown.source.data(), **shown.call))
    assert all(shown.call[name] == given[name] for name in set(given) - {"dataset", "inputs"})
    assert ("links" in shown.layers) == (given.get("model") == "spi")
    table = tables.cluster_table(shown)
    assert len(table["rows"][0]) == len(table["columns"])
    assert tables.headlines(shown)[0][1].startswith(shown.call["target"])


def test_a_change_redoes_only_the_steps_that_it_reaches(scene):
    fitter = Fitter()
    first = show(scene, fitter, n_clusters=3)
    lit = show(scene, fitter, n_clusters=3, cluster=2, bands=["band_3", "band_2", "band_1"])
    assert lit.result is first.result
    assert lit.layers["observed"].rgb is not None
    before = fitter.steps.computed.copy()
    assert show(scene, fitter, n_clusters=3, complement_threshold=0.5).result is not first.result
    assert fitter.steps.computed == before
    show(scene, fitter, n_clusters=4)
    assert set(fitter.steps.computed - before) == {"partition", "experts"}


@pytest.fixture
def small_is_large(monkeypatch):
    monkeypatch.setattr(fits, "LARGE_CELLS", 100)
    monkeypatch.setattr(excerpts, "PREVIEW_CELLS", 100)


@pytest.mark.parametrize("dataset", [None, "pacific-sst", "colorado-rain"])
def test_a_preview_is_marked_and_refines_to_what_python_gives(scene, small_is_large, dataset):
    fitter, given = Fitter(), {"dataset": dataset, "model": "lowrank", "rank": 10}
    preview = show(scene, fitter, **given)
    assert preview.is_sketch
    assert preview.result["observed"].size < 130
    assert tables.headlines(preview)[0][0].startswith("Preview")
    fitter.last = preview.refine(silent)
    full = show(scene, fitter, **given)
    assert not full.is_sketch
    xr.testing.assert_identical(full.result, ip.fit_field(full.source.data(), **full.call))


def test_a_refusal_counts_the_whole_scene_and_not_its_sample(monkeypatch):
    monkeypatch.setattr(fits, "LARGE_CELLS", 100)
    with pytest.raises(ip.InputError, match="122,848"):
        show(dataset="olinda", model="exact", hold_out=0.0)


def test_the_band_with_a_hole_is_named_and_its_gaps_are_mapped():
    data = ip.datasets.load("olinda").isel(x=slice(30), y=slice(30)).load()
    data["band_2"][:5] = np.nan
    other, holed = (choose(own(data), target=name) for name in ("band_1", "band_2"))
    assert other.with_gaps == holed.with_gaps == ["band_2"]
    assert ("gaps" in other.offered_maps, "gaps" in holed.maps) == (False, True)


def test_a_new_target_changes_places_with_the_old():
    settings = FieldSettings(pytest.fail)
    settings.param.update(target="a", inputs=["b", "c"])
    settings.propose(target="c")
    assert settings.inputs == ["b", "a"]


def test_the_variance_map_is_the_square_of_the_standard_deviation(scene):
    shown = show(scene, n_clusters=2)
    values, rgba = shown.layers["variance"].paint(np.array([-1, 0, 77]))
    np.testing.assert_allclose(values[1:], shown.result["std"].values.take([0, 77]) ** 2)
    assert rgba[:, 3].tolist() == [0, 255, 255]


def test_names_that_the_data_lack_give_way_to_the_defaults():
    wrong = {"target": "snow", "inputs": ["wind"], "time": "soon", "maps": ["weather"]}
    choices = choose(dataset="colorado-rain", **wrong)
    assert choices.call == choose(dataset="colorado-rain").call
    assert all(word in " ".join(choices.ignored) for word in ("snow", "wind", "soon", "weather"))


def test_time_steps_by_the_period_that_is_shown():
    stations, grid = choose(dataset="pm10").subject, choose(dataset="winds").subject
    assert stations.beside("2003-02-28", 1) == "2003-03-01"
    assert stations.beside("2003-01", -1) == "2002-12"
    assert stations.beside("2003", 1) == "2004"
    assert grid.beside("1982-02", 1) == "1982-03-18"
    assert grid.beside(grid.times[-1], 1) == grid.times[-1]


def test_a_ship_track_is_pooled_into_markers_and_the_map_fades_away_from_it():
    along = np.linspace(0, 20, 8000)
    track = pd.DataFrame({"lat": along, "lon": (350 + along) % 360 - 180, "sst": np.sin(along)})
    shown = show(own(track), model="lowrank", rank=20)
    sheet = shown.fit.sheet
    assert 500 < len(sheet.markers) <= MOST_MARKERS
    assert sheet.markers["rows"].sum() == 8000
    cells = np.array([sheet.warp.cell_at(5, 175), sheet.warp.cell_at(19, 171)])
    values, rgba = shown.layers["prediction"].paint(cells)
    assert values[0] == pytest.approx(np.sin(5), abs=0.1)
    assert rgba[:, 3].tolist() == [255, 0]


@pytest.mark.parametrize(
    ("file", "lat", "lon", "title"),
    [
        ("modis/MOD09A1.A2017193.h18v04.006.2017202035302.hdf", 46, 9.95, "True colour"),
        ("awkward/pr_360day_HadGEM2-CC_2095.nc", 43, -73, "Observed pr"),
        ("awkward/argo_2902696_prof.nc", 12.3, 115.5, "Observed TEMP"),
    ],
)
def test_real_files_open_at_their_place(shared_data, file, lat, lon, title):
    shown = show(Library.of_files([str(shared_data / file)]))
    assert shown.layers["observed"].title.startswith(title)
    cell = shown.fit.sheet.warp.cell_at(lat, lon)
    assert np.isfinite(shown.layers["variance"].paint(np.array([cell]))[0]).all()
