"""Grids give the same cells however their producers laid them out."""

import netCDF4
import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr
from dask.callbacks import Callback
from hypothesis import given
from hypothesis import strategies as st

from isopleth import InputError, read_grid, read_observations
from isopleth.io.grids import cell_positions
from isopleth.io.report import reading_report
from isopleth.io.sources import read_any


def field(lon=(0.0, 10.0), lat=(-5.0, 5.0), time=None):
    """A grid whose values say where they are."""
    time = pd.date_range("2000-01-01", periods=3) if time is None else time
    cells = np.add.outer(np.array(lat) * 1000, np.array(lon) % 360)
    coords = {"time": time, "lat": list(lat), "lon": list(lon)}
    return xr.DataArray(np.tile(cells, (len(time), 1, 1)), coords, name="v")


@given(start=st.integers(-72, 72), southward=st.booleans(), closed=st.booleans())
def test_every_way_round_the_globe_gives_the_same_grid(start, southward, closed):
    lon = 2.5 * (start + np.arange(144 + closed))
    grid = read_grid(field(lon, (5.0, -5.0) if southward else (-5.0, 5.0)).transpose())
    xr.testing.assert_equal(grid["v"], field(np.arange(-180, 180, 2.5)))


@pytest.mark.parametrize("lon", [(160, 180, 200), (-180, -160, 160), (160, 180, -160)])
def test_a_region_across_the_dateline_keeps_both_sides(lon):
    grid = read_grid(field(lon))
    xr.testing.assert_equal(grid["v"], field((160.0, 180.0, 200.0)))
    assert cell_positions(grid)[1][0].values.tolist() == [160, -180, -160]
    assert read_grid(grid).identical(grid)


@pytest.mark.parametrize(
    ("units", "calendar", "offsets", "dates"),
    [
        ("days since 2000-01-01", "360_day", [59, 60], ["2000-02-30", "2000-03-01"]),
        ("days since 2000-01-01", "noleap", [58, 59], ["2000-02-28", "2000-03-01"]),
        ("months since 1960-01-01", "360", [0.5, 13.5], ["1960-01-16", "1961-02-16"]),
        ("hours since 1-1-1 00:00:0.0", "standard", [17067072.0], ["1948-01-01"]),
    ],
)
def test_dates_are_true_in_any_calendar(tmp_path, units, calendar, offsets, dates):
    raw = field(time=offsets).rename(time="T")
    raw["T"].attrs = {"units": units, "calendar": calendar}
    raw.to_netcdf(tmp_path / "a.nc")
    assert read_grid(tmp_path / "a.nc")["time"].dt.strftime("%Y-%m-%d").values.tolist() == dates


@pytest.mark.parametrize(
    ("cells", "missing"), [([12, -99.9, -40, 3], 1), ([-97.2, -99.9, -40, -120], 0)]
)
def test_minus_99_point_9_is_a_code_only_where_it_stands_apart(cells, missing):
    raw = field(lon=range(4), lat=[0.0])
    assert read_grid(raw * 0 + np.float32(cells))["v"][0].isnull().sum() == missing


def test_unwritten_invalid_and_coded_cells_are_missing(tmp_path):
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as file:
        for name, size in (("lat", 1), ("lon", 4)):
            file.createDimension(name, size)
            file.createVariable(name, "f4", name)[:] = range(size)
        file.createVariable("plain", "f4", ("lat", "lon"))[0, :3] = [1, -999, 0]
        packed = file.createVariable("packed", "i2", ("lat", "lon"))
        packed[0, :3] = [10, 500, 4]
        packed.setncatts({"scale_factor": 0.5, "valid_range": np.array([0, 100], "i2")})
    grid = read_grid(tmp_path / "a.nc", missing=0)
    np.testing.assert_array_equal(grid["plain"][0], [1, np.nan, np.nan, np.nan])
    np.testing.assert_array_equal(grid["packed"][0], [5, np.nan, 2, np.nan])


def test_an_extra_dimension_has_a_selector():
    levels = xr.concat([field(), field() + 1], pd.Index([5.0, 100.0], name="depth"))
    assert reading_report(read_grid(levels)).choices == {"depth": ["5", "100"]}
    np.testing.assert_array_equal(read_grid(levels, select={"depth": "100"})["v"], field() + 1)
    with pytest.raises(InputError, match=r"no depth 50.*5, 100"):
        read_grid(levels, select={"depth": 50})


def test_yearly_files_join_in_time_order(tmp_path):
    whole = field(time=pd.date_range("2000-01-01", periods=4, freq="YS")).cumsum("time")
    whole[:3].to_netcdf(tmp_path / "b.nc")
    whole[2:].to_netcdf(tmp_path / "a.nc")
    xr.testing.assert_equal(read_grid(tmp_path)["v"], whole)
    field(lon=(1.0, 11.0)).to_netcdf(tmp_path / "c.nc")
    with pytest.raises(InputError, match="different grids"):
        read_grid(tmp_path / "*.nc")


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
def test_a_store_opens_without_being_loaded(tmp_path):
    field((350.0, 10.0)).to_zarr(tmp_path / "a.zarr")
    computed = []
    with Callback(start=computed.append):
        grids = [
            read_any(tmp_path / "a.zarr"),
            read_any(xr.open_zarr(tmp_path / "a.zarr", chunks=None)),
        ]
    assert not computed
    for grid in grids:
        assert grid["v"].chunks
        np.testing.assert_array_equal(grid["v"], field((-10.0, 10.0)))


def test_bands_in_separate_files_keep_their_numbers_and_their_place(tmp_path):
    corner = rasterio.Affine(30, 0, 499_985, 0, -30, 15)  # the first cell is on 15°E at the equator
    profile = {"width": 2, "height": 2, "count": 1, "dtype": "int16", "nodata": -1}
    for band in (10, 4):
        with rasterio.open(
            tmp_path / f"LC08_B{band}.TIF", "w", crs="EPSG:32633", transform=corner, **profile
        ) as out:
            out.write(np.array([[[band, -1], [2, 4]]], "int16"))
            out.scales = [0.5]
    grid = read_grid(tmp_path)
    assert list(grid) == ["band_4", "band_10"]
    np.testing.assert_array_equal(grid["band_10"], [[5, np.nan], [1, 2]])
    lat, lon = cell_positions(grid["band_4"])
    np.testing.assert_allclose([lat[0, 0], lon[0, 0]], [0, 15], atol=1e-9)
    assert read_grid(grid["band_4"]).rio.crs == "EPSG:32633"


def test_a_curvilinear_grid_keeps_its_positions():
    coords = {"nav_lat": (("j", "i"), [[1.0, 2.0]]), "nav_lon": (("j", "i"), [[179.0, 181.0]])}
    grid = read_any(xr.Dataset({"v": (("j", "i"), [[3, 4]])}, coords))
    assert grid["v"].dims == ("y", "x")
    assert cell_positions(grid)[1].values.tolist() == [[179, -179]]


def test_a_grid_with_no_place_asks_for_one():
    bare = xr.DataArray(np.eye(2), {"y": [0.0, 30.0], "x": [500_000.0, 500_030.0]})
    with pytest.raises(InputError, match="crs=EPSG"):
        read_grid(bare)
    assert cell_positions(read_grid(bare, crs="EPSG:32633"))[1][0, 0] == pytest.approx(15)


@pytest.mark.parametrize("layout", ["contiguous", "indexed", "rectangular"])
def test_each_layout_of_station_netcdf_gives_the_same_rows(tmp_path, layout):
    days = {"units": "days since 2000-01-01"}
    flags = {"flag_values": [0, 1], "flag_meanings": "good bad"}
    dims, time, values, bad = "obs", [0, 1, 2, 1], [1.0, 2.0, 77.0, 3.0], [0, 0, 1, 0]
    links = {
        "contiguous": {"n": ("site", [3, 1], {"sample_dimension": "obs"})},
        "indexed": {"i": ("obs", [0, 0, 0, 1], {"instance_dimension": "site"})},
        "rectangular": {},
    }[layout]
    if layout == "rectangular":
        dims, time = ("site", "obs"), [0, 1, 2]
        values, bad = [[1, 2, 77], [np.nan, 3, np.nan]], [[0, 0, 1], [0, 0, 0]]
    stations = {
        "code": ("site", [b"A", b"B"], {"cf_role": "timeseries_id"}),
        "y": ("site", [1.0, 2.0], {"units": "degrees_north"}),
        "x": ("site", [350.0, 4.0], {"units": "degrees_east"}),
        "time": ("obs", time, days),
        "v": (dims, values, {"ancillary_variables": "status"}),
        "status": (dims, bad, flags),
    }
    xr.Dataset(stations | links).to_netcdf(tmp_path / "a.nc")
    obs = read_any(tmp_path / "a.nc")
    assert list(obs) == ["v"]
    np.testing.assert_array_equal(obs["v"], [1, 2, 3, np.nan])
    assert obs["station"].values.tolist() == ["A", "A", "B", "A"]
    assert obs["lon"].values.tolist() == [-10, -10, 4, -10]
    assert obs["time"].dt.day.values.tolist() == [1, 2, 2, 3]
    xr.testing.assert_equal(read_observations(xr.load_dataset(tmp_path / "a.nc")), obs)
