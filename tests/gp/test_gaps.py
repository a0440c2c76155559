import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import isopleth as ip
from isopleth.gp.gaps import EXTRAPOLATED, FILLED, Reach

QUICK = {"target": "c", "model": "lowrank", "rank": 20}


@pytest.fixture
def scene():
    """Its last 20 rows lack the target. Of those, 5 have new inputs and 1 has none."""
    a, b = np.random.default_rng(0).uniform(size=(2, 60, 50))
    c = a + b
    c[40:], a[55:], b[40] = np.nan, 3.0, np.nan
    bands = {name: (("lat", "lon"), each) for name, each in zip("abc", (a, b, c), strict=True)}
    return xr.Dataset(bands, {"lat": np.arange(60.0), "lon": np.arange(50.0)})


def test_a_gap_with_new_inputs_is_extrapolated_in_memory_and_in_chunks(scene):
    gap = ip.fit_field(scene, **QUICK)["gap"]
    assert (gap[:41] == 0).all()
    assert 0.97 < (gap[41:55] == FILLED).mean() < 1
    assert (gap[55:] == EXTRAPOLATED).all()
    lazy = ip.fit_field(scene.chunk(lat=17), **QUICK)["gap"]
    assert lazy.chunks
    xr.testing.assert_identical(lazy.compute(), gap)


def test_a_scene_without_gaps_has_no_such_layer(scene):
    assert "gap" not in ip.fit_field(scene.isel(lat=slice(40)), **QUICK)


@given(st.integers(2, 2000), st.floats(1e-6, 1e6), st.integers(0, 99))
def test_the_verdict_does_not_depend_on_an_inputs_units(rows, unit, seed):
    X, queries = np.split(np.random.default_rng(seed).normal(size=(rows + 200, 2)), [rows])
    units = np.array([unit, 1])
    np.testing.assert_array_equal(Reach(X * units)(queries * units), Reach(X)(queries))
