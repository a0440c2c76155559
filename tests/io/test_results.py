"""Saved results are whole, say where they came from, and open in other programs."""

import hashlib
import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr

import isopleth as ip
from isopleth.io import results
from isopleth.io.sources import read_any
from isopleth_data import SAMPLES

SAVED = Path(__file__).parent / "saved"
ABOUT = {"job": "replay", "settings": '{"target": "t"}'}


@pytest.fixture
def run(tmp_path):
    text = "time,station,lat,lon,@t [m/s]\n2019-01-01T10:00,=1+1,1.5,-2,-3.25\n"
    text += "2019-01-02,Förde,2,3,4\n"
    (tmp_path / "in.csv").write_text(text, encoding="utf-8")
    return ip.read_observations(tmp_path / "in.csv").assign_attrs(ABOUT)


@pytest.fixture(scope="module")
def network():
    """One link, from 178°E to 177°W."""
    values = np.random.default_rng(0).normal(size=(200, 1, 3))
    values[..., 2] += 2 * values[..., 1]
    coords = {"time": pd.date_range("2000", periods=200), "lat": [10.0], "lon": [173, 178, -177]}
    return ip.climate_network(xr.DataArray(values, coords, name="v"), lam=0.5)


def test_netcdf_holds_the_values_the_settings_and_the_inputs_hash(run, tmp_path):
    saved = xr.load_dataset(ip.save(run.rename({"@t": "u/v"}), tmp_path / "a.nc"))
    xr.testing.assert_equal(saved["u_v"], run["@t"])
    assert saved["u_v"].attrs["units"] == "m/s"
    digest = hashlib.sha256((tmp_path / "in.csv").read_bytes()).hexdigest()
    expected = {**ABOUT, "source": "in.csv", "source_sha256": digest, "isopleth_format": 1}
    assert {key: saved.attrs[key] for key in expected} == expected


def test_csv_keeps_text_as_text_and_numbers_as_numbers(run, tmp_path):
    assert ip.save(run, tmp_path / "a.CSV").read_text("utf-8-sig").splitlines() == [
        "time,station,lat,lon,'@t [m/s]",
        "2019-01-01T10:00:00Z,'=1+1,1.5,-2.0,-3.25",
        "2019-01-02T00:00:00Z,Förde,2.0,3.0,4.0",
    ]


@pytest.mark.parametrize("suffix", [".nc", ".tif"])
def test_a_projected_field_stays_in_its_place(tmp_path, suffix):
    scene = ip.read_grid(SAMPLES / "olinda.tif")[["band_1", "band_2"]]
    again = ip.read_grid(ip.save(scene, tmp_path / f"a{suffix}"))
    xr.testing.assert_allclose(again, scene, rtol=1e-12)
    assert again.rio.crs == scene.rio.crs


def test_a_field_across_the_dateline_is_north_up_in_geotiff_and_placed_in_csv(tmp_path):
    sst = ip.datasets.load("pacific-sst").isel(time=0).assign_attrs(ABOUT)
    expected = float(sst["sst"].sel(lat=2.5, lon=212.5))
    with rasterio.open(ip.save(sst, tmp_path / "a.tif")) as raster:
        assert next(raster.sample([(212.5, 2.5)]))[0] == pytest.approx(expected)
        assert (raster.descriptions, raster.transform.e) == (("sst",), -5)
        assert raster.tags()["settings"] == ABOUT["settings"]
    table = pd.read_csv(ip.save(sst, tmp_path / "a.csv"), index_col=["lat", "lon"])
    assert len(table) == 450
    assert table["sst [°C]"][2.5, -147.5] == pytest.approx(expected)


def test_a_network_opens_as_a_graph_and_as_tables(network, tmp_path):
    strength = pytest.approx(network.edges["partial_correlation"].item())
    graph = nx.read_graphml(ip.save(network, tmp_path / "a.graphml"))
    ((a, b, link),) = graph.edges(data=True)
    assert {graph.nodes[a]["lon"] % 360, graph.nodes[b]["lon"] % 360} == {178, 183}
    assert (link["partial_correlation"], graph.graph["job"]) == (strength, "network")
    assert pd.read_csv(ip.save(network, tmp_path / "a.csv"))["partial_correlation"][0] == strength
    assert xr.load_dataset(ip.save(network, tmp_path / "a.nc"))["partial_correlation"] == strength


def test_geojson_cuts_a_link_at_the_dateline(network, tmp_path):
    features = json.loads(ip.save(network, tmp_path / "a.geojson").read_text())["features"]
    west, east = features[-1]["geometry"]["coordinates"]
    assert (west[0], east[-1]) == ([178, 10], [-177, 10])
    assert (west[-1][0], east[0][0]) == (180, -180)
    assert west[-1][1] == east[0][1] > 10  # a great circle bends towards the pole


def test_nothing_is_replaced_unasked(run, tmp_path):
    (tmp_path / "a.csv").write_text("mine")
    with pytest.raises(ip.InputError, match="already exists"):
        ip.save(run, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "mine"
    assert "Förde" in ip.save(run, tmp_path / "a.csv", overwrite=True).read_text("utf-8")


def test_a_file_that_appears_during_the_write_is_kept(tmp_path):
    def race():
        with results.atomic(tmp_path / "a.csv") as partial:
            partial.write_text("ours")
            (tmp_path / "a.csv").write_text("theirs")

    with pytest.raises(ip.InputError, match="already exists"):
        race()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["theirs"]


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_broken_write_leaves_the_old_file_and_nothing_else(run, tmp_path, monkeypatch, fault):
    def breaks(self, stream, **options):
        stream.write("half")
        raise fault

    before = (tmp_path / "in.csv").read_bytes()
    monkeypatch.setattr(pd.DataFrame, "to_csv", breaks)
    with pytest.raises((KeyboardInterrupt, ip.InputError)):
        ip.save(run, tmp_path / "in.csv", overwrite=True)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.xlsx", "Choose from: .nc"), ("no/a.nc", "no folder"), ("a.tif", "no output format")],
)
def test_an_output_that_cannot_work_is_refused(run, tmp_path, name, message):
    with pytest.raises(ip.InputError, match=message):
        ip.save(run, tmp_path / name)


@pytest.mark.parametrize("name", ["replay.nc", "replay.csv", "field.nc", "field.csv", "field.tif"])
def test_format_1_still_opens(name):
    data = read_any(SAVED / "1" / name)
    prediction = data["band_2" if name.endswith(".tif") else "prediction"]
    assert sorted(prediction.values.ravel()) == [1.5, 2.5, 3.5, 4.5]
    assert set(data["lat"].values) == {10, 11}


def test_format_1_networks_still_open():
    folder = SAVED / "1"
    features = json.loads((folder / "network.geojson").read_text())["features"]
    links = [
        xr.load_dataset(folder / "network.nc").isel(edge=0),
        pd.read_csv(folder / "network.csv").iloc[0],
        nx.read_graphml(folder / "network.graphml").edges["1", "2"],
        features[-1]["properties"],
    ]
    assert [float(link["distance_km"]) for link in links] == pytest.approx([547.5] * 4, abs=0.1)
