"""Producers' own files, checked against a direct read with another library."""

import zipfile

import netCDF4
import numpy as np
import pandas as pd
import pytest
import rasterio
from numpy.testing import assert_allclose, assert_array_equal

from isopleth import datasets
from isopleth.io.grids import cell_positions
from isopleth.io.sources import read_any


def direct(path, *names):
    with netCDF4.Dataset(path) as file:
        return [np.ma.filled(file[name][:].astype(float), np.nan) for name in names]


def days(data):
    return data["time"].dt.strftime("%Y-%m-%d").values[[0, -1]].tolist()


@pytest.mark.filterwarnings("ignore:WARNING. _FillValue not used", "ignore:invalid value")
@pytest.mark.parametrize(
    ("path", "names", "span"),
    [
        ("awkward/era5_valid_time_expver.nc", "t2m latitude longitude", "2019-01-01 2019-12-31"),
        ("awkward/eraint_uvz_packed.nc", "u latitude longitude", ""),
        ("awkward/iri_months_since_360_UCSB.PRCP.nc", "prcp Y X", "1991-07-16 2020-07-16"),
        ("awkward/pr_360day_HadGEM2-CC_2095.nc", "pr lat lon", "2095-01-01 2095-12-30"),
        ("awkward/psl_precip_202201_mon_mean.nc", "precip lat lon", "2022-01-01 2022-02-01"),
        ("pacific/oisst_monthly.nc", "sst lat lon", "1982-01-01 2010-12-01"),
        ("south_asia/daily_rain_4deg/2016.nc", "RAINFALL lat lon", "2016-01-01 2016-12-31"),
        ("south_asia/daily_tmax_1980_1993.nc", "tmax lat lon", "1980-01-01 1993-12-31"),
        ("south_asia/monsoon_rain_totals.nc", "rf Y X", "1982-06-01 2018-06-01"),
    ],
)
def test_geographic_grids(shared_data, path, names, span):
    values, lat, lon = direct(shared_data / path, *names.split())
    grid = read_any(shared_data / path)
    ours = grid[names.split()[0]].assign_coords(lon=grid["lon"] % 360).sel(lat=lat, lon=lon % 360)
    assert_allclose(
        ours, values[(0,) * (values.ndim - ours.ndim)], rtol=1e-6, atol=1e-5 * (not span)
    )
    assert (days(grid) if "time" in grid.coords else []) == span.split()


def test_a_folder_of_years(shared_data):
    grid = read_any(shared_data / "south_asia/daily_rain_4deg")
    assert_array_equal(grid["time"], pd.date_range("2013-01-01", "2020-12-31"))


def test_a_rotated_pole(shared_data):
    path = shared_data / "awkward/tas_rotated_grid_EUR11.nc"
    values, rlat, rlon = direct(path, "tas", "rlat", "rlon")
    grid = read_any(path)
    assert_array_equal(grid["tas"], values[:, 0])
    # The pole is at 39.25°N 162°W, so the grid's origin is at 50.75°N 18°E.
    phi, lam, tilt = np.radians(rlat)[:, None], np.radians(rlon), np.radians(50.75)
    up = np.sin(tilt) * np.cos(phi) * np.cos(lam) + np.cos(tilt) * np.sin(phi)
    out = np.cos(tilt) * np.cos(phi) * np.cos(lam) - np.sin(tilt) * np.sin(phi)
    lat, lon = cell_positions(grid)
    assert_allclose(lat, np.degrees(np.arcsin(up)), atol=1e-6)
    assert_allclose(lon, 18 + np.degrees(np.arctan2(np.cos(phi) * np.sin(lam), out)), atol=1e-6)


def test_landsat(shared_data):
    grid = read_any(path := shared_data / "awkward/LC08_B7_Memphis_COG.tiff")
    with rasterio.open(path) as raster:
        assert_array_equal(grid["band_1"], raster.read(1, masked=True).astype(float).filled(np.nan))
        centre = raster.lnglat()
    assert_allclose([each.mean() for each in cell_positions(grid)], centre[::-1], atol=1e-3)


def test_modis(shared_data):
    (path,) = (shared_data / "modis").glob("*.hdf")
    stored = pytest.importorskip("pyhdf.SD").SD(str(path)).select("sur_refl_b06").get()
    grid = read_any(path)
    assert_allclose(grid["band_6"], stored * 1e-4)
    assert grid["time"] == np.datetime64("2017-07-12")
    lat, lon = cell_positions(grid)
    x, y = np.array([753346.477 + 231.66, 5132114.961 - 231.66]) / 6371007.181  # half a cell in
    assert_allclose([lat[0, 0], lon[0, 0]], np.degrees([y, x / np.cos(y)]), atol=1e-6)


def test_argo_uses_calibrated_values_that_are_not_flagged(shared_data):
    path = shared_data / "awkward/argo_2902696_prof.nc"
    salinity, pressure, lat, day = direct(
        path, "PSAL_ADJUSTED", "PRES_ADJUSTED", "LATITUDE", "JULD"
    )
    with netCDF4.Dataset(path) as file:
        salinity[np.isin(file["PSAL_ADJUSTED_QC"][:], [b"3", b"4"])] = np.nan
    obs, sampled = read_any(path), np.isfinite(pressure)
    assert_array_equal(obs["PSAL"], salinity[sampled])
    assert_allclose(obs["depth"], pressure[sampled], rtol=0.012)
    assert_array_equal(obs["lat"], lat.repeat(sampled.sum(axis=1)))
    elapsed = (obs["time"] - np.datetime64("1950-01-01")) / np.timedelta64(1, "D")
    assert_allclose(elapsed, day.repeat(sampled.sum(axis=1)), rtol=0, atol=1e-5)
    assert set(obs["station"].values) == {"2902696"}


def test_ragged_casts_line_up_where_some_lack_a_variable(shared_data):
    path = shared_data / "awkward/wod_ragged_ind199105_ctd.nc"
    names = "wod_unique_cast lat z_row_size Oxygen_row_size Oxygen_WODprofileflag"
    casts, lat, levels, sizes, cast_flags = map(np.nan_to_num, direct(path, *names.split()))
    z, z_flags, oxygen, flags = direct(path, "z", "z_WODflag", "Oxygen", "Oxygen_WODflag")
    obs = read_any(path).to_dataframe()
    for i in np.flatnonzero(sizes):
        at_z, at = (slice(int(n[:i].sum()), int(n[: i + 1].sum())) for n in (levels, sizes))
        cast, kept = obs[obs["station"] == f"{casts[i]:.0f}"], z_flags[at_z] == 0
        good = (flags[at] == 0) & (cast_flags[i] == 0)
        assert_array_equal(cast["Oxygen"], np.where(good, oxygen[at], np.nan)[kept])
        assert_array_equal(cast["depth"], z[at_z][kept])
        assert set(cast["lat"]) == {lat[i]}


def test_cf_time_series(shared_data):
    path = shared_data / "awkward/cf_timeseries_climdiv_prcp.nc"
    rain, lat = direct(path, "climdiv_prcp_inches", "lat")
    obs = read_any(path)
    assert_array_equal(obs["climdiv_prcp_inches"], rain.T[np.isfinite(rain.T)])
    assert_array_equal(obs["lat"][: len(lat)], lat)
    assert days(obs) == ["1895-01-01", "2019-03-01"]


def assert_same_rows(obs, name, time, lat, lon, values):
    """The same distinct rows, in any order."""
    theirs = pd.DataFrame({"time": time.astype("M8[ns]"), "lat": lat, "lon": lon, name: values})
    both = (
        frame[list(theirs)].dropna().round({"lat": 6, "lon": 6, name: 6})
        for frame in (obs.to_dataframe(), theirs)
    )
    ours, theirs = (set(frame.itertuples(index=False, name=None)) for frame in both)
    assert theirs
    assert not ours ^ theirs


def test_erddap(shared_data):
    raw = pd.read_csv(path := shared_data / "awkward/erddap_buoy_units_row.csv", skiprows=[1])
    obs, time = read_any(path), pd.to_datetime(raw["time"].str[:-1])
    assert_same_rows(obs, "wtmp", time, raw["latitude"], raw["longitude"], raw["wtmp"])
    assert obs["wtmp"].attrs["units"] == "degree_C"


def test_ndbc(shared_data):
    path = shared_data / "awkward/ndbc_46097_realtime.txt"
    raw = pd.read_csv(path, sep=r"\s+", skiprows=[1], na_values="MM")
    parts = raw.iloc[:, :5].set_axis(["year", "month", "day", "hour", "minute"], axis=1)
    obs = read_any(path, position=(44.6, -124.3))
    assert_same_rows(obs, "PRES", pd.to_datetime(parts), 44.6, -124.3, raw["PRES"])


def test_bangladesh(shared_data):
    raw = pd.read_csv(path := shared_data / "south_asia/bangladesh_stations_monthly.csv")
    obs, time = read_any(path), pd.to_datetime(raw[["YEAR", "Month"]].assign(day=1))
    assert_same_rows(obs, "Rainfall", time, raw["LATITUDE"], raw["LONGITUDE"], raw["Rainfall"])
    assert set(obs["station"].values) == set(raw["Station Names"])


def test_ices_2019(shared_data):
    raw = pd.read_csv(path := shared_data / "baltic/ices_baltic_2019.csv", dtype=str)
    oxygen = raw["DOXY [ml/l]"]
    oxygen = oxygen.str.lstrip("<").astype(float) / np.where(oxygen.str[0] == "<", 2, 1)
    lat, lon = raw.iloc[:, 4].astype(float), raw.iloc[:, 5].astype(float)
    assert_same_rows(read_any(path), "DOXY", pd.to_datetime(raw.iloc[:, 3]), lat, lon, oxygen)


def test_ices_2022_surface_layer(shared_data):
    def table(path):
        if path.suffix == ".zip":
            path = next(each for each in zipfile.Path(path).iterdir() if "_" not in each.name)
        with path.open("rb") as stream:
            return pd.read_csv(stream, sep="\t", low_memory=False)

    raw = pd.concat(map(table, (shared_data / "baltic/ices_2022").iterdir()), ignore_index=True)
    raw = raw[(raw["Depth [m]"] <= 25) & (raw["QV:ODV:Dissolved Oxygen [ml/l]"] <= 1)]
    time = pd.to_datetime(raw[["Year", "Month", "Day", "Hour", "Minute"]].fillna(0))
    obs = read_any(shared_data / "baltic/ices_2022", depth_range=(0, 25))
    place = raw["Latitude [degrees_north]"], raw["Longitude [degrees_east]"]
    assert_same_rows(obs, "Dissolved Oxygen", time, *place, raw["Dissolved Oxygen [ml/l]"])


def test_elnino(shared_data):
    raw = pd.read_csv(shared_data / "elnino/tao-all2.dat.gz", sep=" ", header=None, na_values=".")
    obs, time = datasets.load("elnino"), pd.to_datetime("19" + raw[4].astype(str), format="%Y%m%d")
    assert obs.sizes["obs"] == 178_080
    assert obs.drop_vars("humidity").dropna("obs").sizes["obs"] == 130_256
    assert_same_rows(obs, "sst", time, raw[5], raw[6].replace(180, -180), raw[11])
    assert {"0°N 140°W", "2°S 165°E", "8°N 180°"} <= set(obs["station"].values)
