"""An uploaded file cannot reach beyond itself, or past the limits."""

import gzip
import json
import shutil
import zipfile

import h5py
import numpy as np
import openpyxl
import pytest
import rasterio
import xarray as xr

from isopleth import InputError
from isopleth.io.options import parse_options
from isopleth.io.sources import read_any
from isopleth_data import SAMPLES

TABLE = "time,lat,lon,v\n2019-01-01,1,2,3\n"
GRID = xr.Dataset({"v": (("lat", "lon"), np.eye(2))}, {"lat": [0.0, 1.0], "lon": [0.0, 1.0]})


def upload(path, **options):
    return read_any([str(path)], untrusted=True, **options)


@pytest.mark.parametrize("name", ["pm10.nc", "winds.nc", "olinda.tif"])
def test_an_ordinary_upload_reads_as_it_does_from_disk(tmp_path, name):
    xr.testing.assert_equal(upload(shutil.copy(SAMPLES / name, tmp_path)), read_any(SAMPLES / name))


def test_a_name_is_never_a_pattern_a_folder_a_data_set_or_an_address(tmp_path, server):
    (tmp_path / "a.csv").write_text(TABLE)
    server.files["/a.csv"] = TABLE.encode()
    for name in (tmp_path / "*.csv", tmp_path, "pm10", f"{server.url}/a.csv"):
        with pytest.raises(InputError, match="not an uploaded file"):
            upload(name)
    assert not server.asked
    with pytest.raises(InputError, match="no reading option 'untrusted'"):
        parse_options(["untrusted="])


@pytest.mark.parametrize("way", ["link", "storage", "virtual"])
def test_hdf5_that_points_at_another_file_is_refused(tmp_path, way):
    other = str(tmp_path / "other.nc")
    for path in (other, tmp_path / "a.nc"):
        GRID.to_netcdf(path)
    with h5py.File(tmp_path / "a.nc", "a") as file:
        if way == "link":
            file["group/w"] = h5py.ExternalLink(other, "v")
        elif way == "storage":
            file.create_dataset("w", (4,), "u1", external=[(other, 0, 4)])
        else:
            layout = h5py.VirtualLayout((2, 2), "f8")
            layout[:] = h5py.VirtualSource(other, "v", (2, 2))
            file.create_virtual_dataset("w", layout)
    with pytest.raises(InputError, match="links to other data"):
        upload(tmp_path / "a.nc")


def test_hdf4_that_points_at_another_file_is_refused(tmp_path):
    hdf4 = pytest.importorskip("pyhdf.SD")
    file = hdf4.SD(str(tmp_path / "a.hdf"), hdf4.SDC.WRITE | hdf4.SDC.CREATE)
    layer = file.create("v", hdf4.SDC.INT16, (2, 2))
    layer.setexternalfile(str(tmp_path / "other"), 0)
    layer[:] = np.ones((2, 2), "int16")
    file.end()
    with pytest.raises(InputError, match="links to other data"):
        upload(tmp_path / "a.hdf")


def test_a_raster_cannot_bring_in_another_file(tmp_path):
    (tmp_path / "vrt.tif").write_text(
        '<VRTDataset rasterXSize="2" rasterYSize="2"><VRTRasterBand band="1"><SimpleSource>'
        f"<SourceFilename>{SAMPLES / 'olinda.tif'}</SourceFilename>"
        "</SimpleSource></VRTRasterBand></VRTDataset>"
    )
    with pytest.raises(InputError, match=r"vrt\.tif"):
        upload(tmp_path / "vrt.tif")

    path = shutil.copyfile(SAMPLES / "olinda.tif", tmp_path / "a.tif")
    (tmp_path / "a.tif.aux.xml").write_text("<PAMDataset><SRS>EPSG:32633</SRS></PAMDataset>")
    assert read_any(path).rio.crs == "EPSG:32633"
    assert upload(path).rio.crs == read_any("olinda").rio.crs
    with rasterio.open(path, "r+") as raster:
        raster.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=str(tmp_path / "vrt.tif"))
    with pytest.raises(InputError, match="links to other data"):
        upload(path)


def test_a_crs_cannot_name_a_file(tmp_path):
    wkt = f"+proj=longlat +ellps=WGS84 +nadgrids={tmp_path}/other"
    GRID.assign(crs=((), 0, {"crs_wkt": wkt})).to_netcdf(tmp_path / "a.nc")
    with pytest.raises(InputError, match="CRS that names other files"):
        upload(tmp_path / "a.nc")


def test_a_zipped_store_reads_unless_it_asks_for_pickle(tmp_path):
    GRID.to_zarr(tmp_path / "a.zarr", zarr_format=2)
    archive = shutil.make_archive(str(tmp_path / "a"), "zip", tmp_path, "a.zarr")
    xr.testing.assert_equal(upload(archive), GRID)
    about = tmp_path / "a.zarr/v/.zarray"
    about.write_text(json.dumps(json.loads(about.read_text()) | {"filters": [{"id": "pickle"}]}))
    with pytest.raises(InputError, match="codec 'pickle'"):
        upload(shutil.make_archive(str(tmp_path / "b"), "zip", tmp_path, "a.zarr"))


def test_an_archive_writes_nothing_outside_and_leaves_nothing_behind(tmp_path):
    path = tmp_path / "one/two/a.zip"
    path.parent.mkdir(parents=True)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("../../../escaped.csv", TABLE)
    assert upload(path)["v"].item() == 3
    assert [each for each in tmp_path.rglob("*") if each.is_file()] == [path]


def test_limits_are_refused_before_the_memory_is_spent(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(bytes(3_000_000)))
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", bytes(3_000_000))
    for name in ("a.gz", "a.zip"):
        with pytest.raises(InputError, match="unpacks to more than 1 MB"):
            upload(tmp_path / name, max_unpacked_mb=1)

    with h5py.File(tmp_path / "a.nc", "w") as file:
        file.create_dataset("v", (100_000, 100_000), "f8", chunks=(10, 10))
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["ZZ40000"] = 1
    book.save(tmp_path / "a.xlsx")
    for name in ("a.nc", "a.xlsx"):
        with pytest.raises(InputError, match="cells, and the limit is"):
            upload(tmp_path / name)
