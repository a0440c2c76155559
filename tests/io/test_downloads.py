"""Downloads, against a local server with files in the producers' layouts."""

import gzip
import io
import zipfile
from dataclasses import replace
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import isopleth as ip
from isopleth import datasets

TAO = """1 80 3 7 800307 -0.02 -109.46 -6.8 0.7 . 26.1 26.2
2 80 3 8 800308 0.01 -110.2 -4.9 1.1 . 25.6 25.9
3 80 3 7 800307 2.01 179.9 -4.5 2.2 80.5 25.6 .
4 80 3 8 800308 1.98 -179.8 -4.5 2.2 80.5 25.6 28.0
"""


@pytest.fixture
def folder(tmp_path, monkeypatch, server):
    """An empty data folder, with the catalogue's addresses moved to the local server."""
    for name, entry in datasets.CATALOGUE.items():
        files = {k: url and server.url + urlsplit(url).path for k, url in entry.files.items()}
        monkeypatch.setitem(datasets.CATALOGUE, name, replace(entry, files=files))
    monkeypatch.setenv("ISOPLETH_DATA", str(tmp_path / "data"))
    return tmp_path / "data"


def files_in(folder):
    return [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]


@pytest.fixture
def elnino(server):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr("elnino.gz", b"")
        members.writestr("tao-all2.dat.gz", gzip.compress(TAO.encode()))
    server.files["/static/public/122/el+nino.zip"] = archive.getvalue()


@pytest.mark.usefixtures("elnino")
def test_elnino_downloads_once_and_names_its_moorings(folder, server):
    assert not datasets.on_disk("elnino")
    fractions = []
    datasets.load("elnino", progress=lambda fraction, step: fractions.append(fraction))
    obs = datasets.load("elnino")
    assert (fractions[-1], len(server.asked)) == (1, 1)
    assert files_in(folder) == ["elnino/tao-all2.dat.gz"]
    assert obs["station"].values.tolist() == ["0°N 110°W", "2°N 180°"] * 2
    np.testing.assert_array_equal(obs["sst"], [26.2, np.nan, 25.9, 28])


@pytest.mark.usefixtures("elnino")
@pytest.mark.parametrize("fault", ["cut short", "404", "did not send the expected data"])
def test_a_failed_download_leaves_nothing_and_says_what_to_do(folder, server, fault):
    server.cut = fault == "cut short"
    if not server.cut:
        server.files = {} if fault == "404" else dict.fromkeys(server.files, b"<html>Sign in")
    with pytest.raises(ip.InputError, match=rf"{fault}.*ry again.*ISOPLETH_DATA"):
        datasets.load("elnino")
    assert files_in(folder) == []


@pytest.mark.usefixtures("elnino")
def test_a_cancelled_download_leaves_nothing(folder):
    def cancel(fraction, step):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        datasets.load("elnino", progress=cancel)
    assert files_in(folder) == []


def test_south_asian_rain_goes_from_download_to_each_years_network(folder, server, tmp_path):
    lat, lon = [60.25, 30.25, 20.25, 10.25], [0.25, 70.25, 80.25, 359.75]
    for year, partner in ((1982, 2), (1991, 3)):
        time = pd.date_range(f"{year}-01-01", periods=365)
        rain = np.random.default_rng(year).gamma(2, size=(365, 4, 4))
        rain[:, partner, 2] = rain[:, 1, 1] + 0.2 * rain[:, partner, 2]
        precip = xr.DataArray(rain, {"time": time, "lat": lat, "lon": lon}, name="precip")
        encoding = {
            "time": {"units": "hours since 1900-01-01 00:00:00", "dtype": "f8"},
            "precip": {"missing_value": -9.96921e36, "_FillValue": None, "dtype": "f4"},
        }
        precip.to_netcdf(tmp_path / "year.nc", encoding=encoding)
        path = f"/Datasets/cpc_global_precip/precip.{year}.nc"
        server.files[path] = (tmp_path / "year.nc").read_bytes()

    grid = datasets.load("south-asia-rain")
    assert dict(grid["precip"].sizes) == {"time": 730, "lat": 3, "lon": 2}
    for year, lat in (("1982", 20.25), ("1991", 10.25)):
        edges = ip.climate_network(grid["precip"].sel(time=year), lam=0.5).edges
        assert [{*pair} for pair in edges[["lat_a", "lat_b"]].to_numpy()] == [{30.25, lat}]


def test_a_url_is_read_and_the_servers_reason_is_passed_on(server):
    server.files["/buoy.csv?v"] = b"time,lat,lon,v\n2019-01-01,1,2,3\n"
    obs = ip.read_observations(f"{server.url}/buoy.csv?v")
    assert (obs["v"].item(), obs.attrs["source"]) == (3, "buoy.csv")
    with pytest.raises(ip.InputError, match="no matching results"):
        ip.read_observations(f"{server.url}/buoy.csv?w")
    with pytest.raises(ip.InputError, match="larger than"):
        ip.read_observations(f"{server.url}/buoy.csv?v", max_unpacked_mb=1e-5)
