"""Uploads stay within their limit and their folder, and go when their browser tab does."""

import gc
import gzip
import tempfile
import weakref

import pytest

from isopleth import InputError
from isopleth.progress import silent
from isopleth_app.library import Library
from isopleth_app.served import launched
from isopleth_app.views.data.reading import look_over
from isopleth_app.views.data.settings import DataSettings
from isopleth_app.views.data.uploads import Uploads

TABLE = b"time,Y1,X1,t\n2020-01-01,54,10,1\n2020-01-02,55,11,2\n"


@pytest.fixture
def uploads(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return Uploads(limit_mb=1)


def sent(uploads, name, content):
    uploads.begin([(name, len(content))])
    uploads.write(content)
    return uploads.finish()


def looked_over(uploads, key, **corrections):
    asked = DataSettings(print).values() | {"dataset": key, **corrections}
    return look_over(Library(), uploads, asked, silent)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ([("a", 600_000), ("b", 600_000)], "may hold 1 MB"),
        ([("a", 2_000_000), ("b", -2_000_000)], "b is empty"),
        ([("a.csv", 1), ("A.csv", 1)], "same name"),
    ],
)
def test_an_upload_is_refused_before_any_of_it_is_kept(uploads, tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        uploads.begin(files)
    assert not list(tmp_path.iterdir())


def test_a_file_cannot_outgrow_its_size_or_leave_its_folder(uploads, tmp_path):
    uploads.begin([("../../a.csv", 4)])
    with pytest.raises(InputError, match="changed"):
        uploads.write(b"12345")
    (path,) = tmp_path.glob("*/*")
    assert (path.name, path.read_bytes()) == ("_.._a.csv", b"")


def test_a_failed_read_offers_the_columns_and_a_corrected_one_is_freed(uploads, tmp_path):
    key = sent(uploads, "a.csv.gz", gzip.compress(TABLE))
    failure = looked_over(uploads, key)
    assert failure.columns == ["time", "Y1", "X1", "t"]
    assert str(tmp_path) not in failure.message
    source = looked_over(uploads, key, read_lat="Y1", read_lon="X1").source
    assert source.data()["lat"].values.tolist() == [54, 55]
    watched, source = weakref.ref(source), None
    gc.collect()
    assert watched() is None
    assert [path.name for path in tmp_path.glob("*/*")] == ["a.csv.gz"]
    uploads.close()
    assert not list(tmp_path.iterdir())


def test_a_browser_cannot_name_a_path(uploads, tmp_path):
    (path := tmp_path / "a.csv").write_bytes(TABLE)
    assert "There is no data set" in looked_over(uploads, str(path), read_lat="Y1").message
    assert "EPSG code" in looked_over(uploads, "olinda", read_crs=f"+init={path}").message


def test_panel_serve_takes_the_same_arguments(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(TABLE)
    library, _ = launched((str(path), "--max-upload-mb", "7", "-r", "lat=Y1", "--read", "lon=X1"))
    assert (library.upload_mb, library.own[0].data().sizes["obs"]) == (7, 2)
    assert launched(())[0].upload_mb == 500
