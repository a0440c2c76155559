import numpy as np
import pyproj
import pytest
import rioxarray  # noqa: F401
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import isopleth as ip
from isopleth.io.grids import cell_positions
from isopleth_app.maps.region import Region
from isopleth_app.maps.warp import OUTSIDE, Warp
from isopleth_app.maps.zoom import Zoom

ROTATED = "+proj=ob_tran +o_proj=longlat +o_lat_p=39.25 +lon_0=18 +R=6371229"
GRIDS = {
    "UTM": ("EPSG:32725", 288_000, 9_120_000, 30),
    "UTM across the dateline": ("EPSG:32660", 800_000, 1_000_000, 2000),
    "around the pole": ("EPSG:3413", -1_000_000, 800_000, 40_000),
    "sinusoidal": ("+proj=sinu +R=6371007", 753_000, 5_130_000, 463),
    "rotated pole": (ROTATED, -20, 15, 0.7),
}


def projected(crs, left, top, step, shape=(40, 50)):
    coords = {"y": top - step * np.arange(shape[0]), "x": left + step * np.arange(shape[1])}
    return xr.DataArray(np.zeros(shape), coords).rio.write_crs(crs)


@pytest.mark.parametrize("name", GRIDS)
@pytest.mark.parametrize("curvilinear", [False, True])
def test_every_cell_is_found_at_its_own_position(name, curvilinear):
    grid = projected(*GRIDS[name])
    lat, lon = cell_positions(grid)
    warp = Warp(grid.assign_coords(lat=lat, lon=lon) if curvilinear else grid)
    region, lat, x = warp.region, lat.values.ravel(), warp.region.x(lon).ravel()
    assert region.west <= x.min() < x.max() <= region.east
    assert [warp.cell_at(lat[i], x[i]) for i in range(0, 2000, 37)] == list(range(0, 2000, 37))
    assert warp.cell_at(-lat[0] - 10, x[0] + 100) == OUTSIDE


@pytest.mark.parametrize("name", GRIDS)
def test_pixels_hold_the_cells_that_an_exact_projection_gives(name):
    crs, left, top, step = GRIDS[name]
    warp = Warp(projected(*GRIDS[name]))
    box = warp.region
    lat = np.linspace(box.south, box.north, 603)[1::2]
    lon = np.linspace(box.west, box.east, 801)[1::2]
    x, y = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(*np.meshgrid(lon, lat))
    row, column = np.round((top - y) / step), np.round((x - left) / step)
    inside = (row >= 0) & (row < 40) & (column >= 0) & (column < 50)
    assert np.mean(warp.cells(box, 301, 400) == np.where(inside, 50 * row + column, OUTSIDE)) > 0.98


@settings(max_examples=25)
@given(st.floats(-180, 180), st.integers(2, 30), st.floats(0.01, 5))
def test_a_geographic_grid_is_drawn_cell_for_cell_wherever_it_starts(west, columns, step):
    lon = (west + step * np.arange(columns) + 180) % 360 - 180
    values = np.arange(3.0 * columns).reshape(3, -1)
    grid = ip.read_grid(xr.DataArray(values, {"lat": [-1.0, 0, 1], "lon": lon}, name="v"))["v"]
    warp = Warp(grid)
    assert (grid.values.take(warp.cells(warp.region, 3, columns)) == values).all()


@pytest.mark.parametrize(
    "view", [(4, 4.001, 4, 4.001), (-50, 50, -50, 50), (8, 12, 8, 12), (20, 30, 0, 10)]
)
def test_tiles_cover_the_raster_once_with_no_more_pixels_than_the_screen(view):
    extent, moves = Region(0, 10, 0, 10), []
    zoom = Zoom(extent, lambda: moves.append(zoom.window))
    zoom._x.tags = [*view, 500, 500]
    tiles = zoom.tiles(extent)
    boxes = [tile.window for tile in tiles]
    assert moves == [Region(*view)]
    assert sum((b.east - b.west) * (b.north - b.south) for b in boxes) == pytest.approx(100)
    assert sum(tile.rows * tile.columns for tile in tiles) < 1.15 * 500**2
