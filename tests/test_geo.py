import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

from isopleth import geo

latitudes, longitudes = st.floats(-90, 90), st.floats(-720, 720)


@given(latitudes, longitudes, latitudes, longitudes)
def test_distance_matches_proj_on_the_sphere(lat_a, lon_a, lat_b, lon_b):
    expected = Geod(a=geo.EARTH_RADIUS_KM, f=0).inv(lon_a, lat_a, lon_b, lat_b)[2]
    assert geo.distance_km(lat_a, lon_a, lat_b, lon_b) == pytest.approx(expected, abs=1e-3)


@given(longitudes, st.floats(0, 170))
def test_the_centre_of_an_arc_is_found_wherever_it_lies(west, width):
    centre = geo.central_longitude([west + width, west, west + width / 3])
    assert geo.wrap_longitude(centre - west - width / 2) == pytest.approx(0, abs=1e-9)
