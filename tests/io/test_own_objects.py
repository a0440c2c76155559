"""What users build themselves in xarray and pandas reads as its tidy equal does."""

import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr

import isopleth as ip
from isopleth.io.sources import read_any

MONTHS = pd.date_range("1980", periods=36, freq="MS")


@pytest.fixture
def sst():
    values = np.random.default_rng(0).normal(size=(36, 3, 4)).cumsum(axis=2)
    coords = {"time": MONTHS, "lat": [0.0, 5, 10], "lon": [10.0, 15, 20, 25]}
    return xr.DataArray(values, coords, name="sst")


def test_a_valid_range_left_over_from_other_units_masks_nothing(sst, tmp_path):
    celsius = sst.assign_attrs(valid_range=[185.0, 331.0])
    celsius.to_netcdf(tmp_path / "celsius.nc")
    for source in (celsius, tmp_path / "celsius.nc"):
        np.testing.assert_array_equal(ip.read_grid(source)["sst"], sst)


def test_anomalies_keep_the_tail_that_their_parents_range_shuts_out(sst):
    assert 10 < (sst < -2).sum() < sst.size / 4
    np.testing.assert_array_equal(ip.read_grid(sst.assign_attrs(valid_min=-2.0))["sst"], sst)


def test_a_true_valid_range_masks_a_code_however_common(sst, tmp_path):
    sst.where(sst > 1, 254).assign_attrs(valid_max=100.0).to_netcdf(tmp_path / "coded.nc")
    np.testing.assert_array_equal(ip.read_grid(tmp_path / "coded.nc")["sst"], sst.where(sst > 1))


@pytest.mark.parametrize(
    "time",
    [
        MONTHS.to_period("M"),
        MONTHS.tz_localize("UTC").tz_convert("Asia/Tokyo"),
        MONTHS.strftime("%Y-%m-%d").to_numpy(str),
        np.asarray(MONTHS.year * 100 + MONTHS.month),
        np.asarray(MONTHS.year * 10_000 + MONTHS.month * 100 + 1),
        1980 + np.arange(36) / 12,
        1980 + (np.arange(36) + 0.5) / 12,
    ],
)
def test_a_grids_months_may_be_written_in_any_usual_way(sst, time):
    read = ip.read_grid(sst.assign_coords(time=time)).indexes["time"]
    assert list(read.to_period("M")) == list(MONTHS.to_period("M"))


@pytest.mark.parametrize(("start", "units"), [(0, ""), (20_000, ""), (1990, "hours")])
def test_counted_steps_are_not_taken_for_dates(sst, start, units):
    steps = start + np.arange(36)
    grid = ip.read_grid(sst.assign_coords(time=("time", steps, {"units": units})))
    np.testing.assert_array_equal(grid["time"], steps)


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        ([2, 4], ["band_2", "band_4"]),
        (["red", "nir"], ["red", "nir"]),
        ([0, 1], ["band_1", "band_2"]),
    ],
)
def test_bands_keep_their_labels(sst, labels, names):
    stack = xr.concat([sst, sst + 1], pd.Index(labels, name="band"))
    for source in (stack, stack.to_dataset(name="band_data")):
        grid = ip.read_grid(source)
        assert list(grid) == names
        np.testing.assert_array_equal(grid[names[1]], sst + 1)


def test_depth_under_another_name_is_read_at_the_surface(sst):
    levels = xr.concat([sst - 9, sst], pd.Index([500.0, 5.0], name="lev"))
    levels["lev"].attrs["standard_name"] = "depth"
    np.testing.assert_array_equal(ip.read_grid(levels)["sst"], sst)
    with pytest.raises(ip.InputError, match="select=depth"):
        ip.read_grid(levels, depth_range=(400, 600))


def test_every_layout_of_stations_gives_the_grids_network(sst):
    table = sst.to_dataframe().reset_index()
    table["station"] = table["lat"].astype(str) + table["lon"].astype(str)
    expected = np.sort(ip.climate_network(sst, 0.4).edges["partial_correlation"])
    assert len(expected) > 5
    for layout in (
        sst.stack(cell=("lat", "lon")),
        sst.to_series(),
        table.set_index(["time", "station"]).to_xarray(),
        table.assign(station=table["station"].where(table["lat"] > 0)),
    ):
        found = np.sort(ip.climate_network(layout, 0.4).edges["partial_correlation"])
        np.testing.assert_allclose(found, expected, atol=1e-3)


def test_objects_of_the_wrong_kind_are_refused_with_the_mend(sst, tmp_path):
    for source in ([sst, sst], sst.to_numpy()):
        with pytest.raises(ip.InputError, match="concat"):
            read_any(source)
    with pytest.raises(ip.InputError, match="to_xarray"):
        ip.read_grid(sst.to_dataframe())
    with pytest.raises(ip.InputError, match="to_csv"):
        ip.save(sst.to_dataframe(), tmp_path / "table.csv")


def test_one_layer_saves_alone(sst, tmp_path):
    layer = ip.read_grid(sst)["sst"].isel(time=0)
    saved = ip.read_grid(ip.save(layer, tmp_path / "layer.tif"))
    np.testing.assert_allclose(saved["band_1"], layer, rtol=1e-6)


def test_a_gp_never_learns_the_fill_beneath_a_mask():
    y = np.ma.masked_equal([1.0, 2, -999, 4, 5], -999)
    with pytest.raises(ip.InputError, match="NaN"):
        ip.ExactGP().fit(np.arange(5.0)[:, None], y)


@pytest.mark.parametrize("decimals", [2, 3, 10])
def test_a_table_in_twelfths_of_years_has_each_month_once(decimals):
    years = np.append(1980 + np.arange(36) / 12, np.nan).round(decimals)
    obs = ip.read_observations(pd.DataFrame({"time": years, "lat": 0, "lon": 0, "v": range(37)}))
    np.testing.assert_array_equal(obs["time"], MONTHS)


@pytest.mark.parametrize("alpha", [False, True])
def test_pixels_behind_a_geotiffs_mask_or_alpha_band_are_missing(alpha, tmp_path):
    shown = np.tri(4, 5, dtype=bool)
    layout = {"width": 5, "height": 4, "count": 4 if alpha else 1, "dtype": "uint8", "crs": 32633}
    layout["transform"] = rasterio.Affine(30, 0, 5e5, 0, -30, 4e6)
    with rasterio.open(tmp_path / "a.tif", "w", driver="GTiff", **layout) as file:
        file.write(np.stack([shown * np.uint8(255)] * file.count))  # GDAL takes four as RGBA
        if not alpha:
            file.write_mask(shown)
    band = ip.read_grid(tmp_path / "a.tif")["band_1"]
    assert band.chunks
    np.testing.assert_array_equal(band, np.where(shown, 255, np.nan))


@pytest.mark.parametrize(("code", "read"), [(-32768, np.nan), (-9999, np.nan), (-999, -999)])
def test_voids_in_heights_are_missing_but_a_sea_floor_is_not(sst, code, read):
    heights = sst.where(sst > 0, code).assign_attrs(units="m")
    np.testing.assert_array_equal(ip.read_grid(heights)["sst"], sst.where(sst > 0, read))


def test_positions_in_radians_become_degrees(sst):
    turned = {k: (k, np.radians(sst[k].values), {"units": "radians"}) for k in ("lat", "lon")}
    xr.testing.assert_allclose(ip.read_grid(sst.assign_coords(turned))["sst"], sst)


def test_files_of_different_levels_are_not_joined_as_one_series(sst, tmp_path):
    sst[:12].expand_dims(level=[500]).to_netcdf(tmp_path / "a.nc")
    sst[12:].expand_dims(level=[850]).to_netcdf(tmp_path / "b.nc")
    with pytest.raises(ip.InputError, match="level 500 and level 850"):
        ip.read_grid(tmp_path)
