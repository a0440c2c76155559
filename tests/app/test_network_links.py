import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyproj import Geod

from isopleth_app.look import Look
from isopleth_app.maps.geomap import GeoMap
from isopleth_app.maps.links import Links, great_circles
from isopleth_app.maps.region import Region

LATITUDES, LONGITUDES = st.floats(-90, 90), st.floats(-180, 360)
SPHERE = Geod(a=1, f=0)


def angle(lat_a, lon_a, lat_b, lon_b):
    ends = np.broadcast_arrays(*np.atleast_1d(lon_a, lat_a, lon_b, lat_b))
    return np.degrees(SPHERE.inv(*(each.astype(float) for each in ends))[2])


@settings(max_examples=150, derandomize=True, deadline=None)
@given(LATITUDES, LONGITUDES, LATITUDES, LONGITUDES, st.floats(-180, 180))
def test_links_follow_the_shortest_way_and_never_streak(lat_a, lon_a, lat_b, lon_b, west):
    x, lat, _ = great_circles(Region(west, west + 360, -90, 90), [lat_a], [lon_a], [lat_b], [lon_b])
    assert not (np.abs(np.diff(x)) > 180.001).any()
    assert np.isnan(x[-1])
    assert angle(lat_a, lon_a, lat[0], x[0]) < 1e-3
    assert angle(lat_b, lon_b, lat[-2], x[-2]) < 1e-3
    inside = np.abs(x - west - 180) < 179.999
    by_way_of = angle(lat_a, lon_a, lat[inside], x[inside]) + angle(
        lat[inside], x[inside], lat_b, lon_b
    )
    assert by_way_of == pytest.approx(angle(lat_a, lon_a, lat_b, lon_b)[0], abs=1e-3)


def test_a_link_over_the_dateline_is_whole_on_a_pacific_map():
    x, lat, _ = great_circles(Region(120, 290, -30, 60), [35.7], [139.7], [37.8], [-122.4])
    assert (np.diff(x[:-1]) > 0).all()
    assert np.nanmax(lat) == pytest.approx(48.7, abs=0.2)


def test_links_are_coloured_by_sign_and_weighted_by_strength():
    links = Links(GeoMap(Region(0, 20, 0, 20), Look()), "links")
    links.show([1, 2, 3], [0, 0, 0], [1, 2, 3], [1, 1, 1], [0.5, 0.01, -0.5])
    lines = {
        round(r.data_source.data["y"][0]): r.glyph
        for r in links.renderers
        if len(r.data_source.data["y"])
    }
    assert lines[1].line_color == lines[2].line_color != lines[3].line_color
    assert lines[1].line_width == lines[3].line_width > lines[2].line_width
    links.clear()
    assert not any(len(each.data_source.data["x"]) for each in links.renderers)
