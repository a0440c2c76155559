"""The bundled samples and coastlines. tests/io/test_downloads.py covers the other data sets."""

import numpy as np
import pytest
import shapely

from isopleth import InputError, datasets
from isopleth.io.sources import read_any
from isopleth_data import coastlines

SIZES = {
    "pm10": {"obs": 149_151},
    "colorado-rain": {"obs": 197_224},
    "olinda": {"y": 352, "x": 349},
    "pacific-sst": {"time": 50, "lat": 18, "lon": 30},
    "winds": {"time": 132, "lat": 49, "lon": 144},
}


@pytest.mark.parametrize("name", SIZES)
def test_a_sample_opens_with_an_empty_data_folder_and_fits_its_entry(name, tmp_path, monkeypatch):
    monkeypatch.setenv("ISOPLETH_DATA", str(tmp_path))
    entry, data = datasets.CATALOGUE[name], read_any([name])
    assert datasets.on_disk(name)
    assert dict(data.sizes) == SIZES[name]
    assert {entry.target, *entry.inputs} <= set(data)
    assert ("obs" in data.dims) == (entry.kind == "observations")
    assert read_any(data).identical(data)


def test_colorado_has_its_known_rain_in_millimetres():
    assert 350 < 12 * datasets.load("colorado-rain")["rain"].mean() < 500


def test_a_mistyped_name_gets_the_near_match():
    with pytest.raises(InputError, match="Did you mean 'elnino'"):
        read_any("el-nino")


@pytest.mark.parametrize("scale", ["110m", "50m"])
def test_coastlines_never_jump_the_dateline_and_enclose_the_land(scale):
    for kind in ("borders", "land"):
        points = coastlines(kind, scale)
        assert np.nanmax(np.abs(points[:, 0])) <= 180
        assert np.nanmax(np.abs(np.diff(points[:, 0]))) < 10
    rings = [
        r[~np.isnan(r[:, 0])] for r in np.split(points, np.flatnonzero(np.isnan(points[:, 0])))
    ]
    assert all((ring[0] == ring[-1]).all() for ring in rings)
    land = [shapely.Polygon(ring) for ring in rings]
    assert shapely.is_valid(land).all()
    places = {(10, 51): True, (-175, 67): True, (0, -85): True, (-150, 0): False, (0, 70): False}
    assert {place: shapely.contains_xy(land, *place).any() for place in places} == places
