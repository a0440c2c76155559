"""A scene in chunks gives the numbers that it gives in memory, here and on a cluster."""

import json
import tracemalloc

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr

import isopleth as ip
from isopleth import scores
from isopleth.gp.layers import Mapper
from isopleth.gp.summary import calibration, cluster_table, dependency_graph, field_scores

QUICK = {"n_clusters": 3, "rank": 12}
CHUNKS = {"lat": 170, "lon": 230}


def scene(height=520, width=560):
    """More training cells than any sample holds, with a hole in the target and in an input."""
    a, b, noise = np.random.default_rng(0).normal(size=(3, height, width))
    heat = np.sin(a) + b + 0.1 * noise
    heat[5:15, 5:15], a[:, : width // 20] = np.nan, np.nan
    coords = {"lat": np.linspace(0, 20, height), "lon": np.linspace(0, 30, width)}
    layers = {"a": a, "b": b, "heat": heat}
    return xr.Dataset({name: (("lat", "lon"), each) for name, each in layers.items()}, coords)


def assert_same(found, expected):
    xr.testing.assert_allclose(found, expected, rtol=0, atol=1e-8)
    for table in field_scores, cluster_table:
        pd.testing.assert_frame_equal(table(found), table(expected), rtol=1e-7)


def read_back(path):
    if path.suffix != ".tif":
        return xr.load_dataset(path)
    with rasterio.open(path) as raster:
        return dict(zip(raster.descriptions, raster.read()[:, ::-1], strict=True))


def assert_holds(path, expected):
    saved = read_back(path)
    assert set(saved) == set(expected)
    for name, layer in expected.items():
        np.testing.assert_allclose(saved[name].astype(float), layer, rtol=1e-6, atol=1e-7)


@pytest.fixture(scope="module")
def whole():
    return ip.fit_field(scene(), "heat", compare=True, **QUICK)


@pytest.fixture(scope="module")
def lazy():
    return ip.fit_field(scene().chunk(CHUNKS), "heat", compare=True, **QUICK)


@pytest.fixture
def predicted_cells(monkeypatch):
    sizes, original = [], Mapper.__call__

    def counted(self, tile, fingerprint=None):
        sizes.append(tile.data["heat"].size)
        return original(self, tile, fingerprint)

    monkeypatch.setattr(Mapper, "__call__", counted)
    return sizes


def test_chunks_give_lazy_layers_with_the_same_numbers(whole, lazy):
    assert not whole.chunks
    assert all(layer.chunks for layer in lazy.values())
    assert_same(lazy.compute(), whole)
    pd.testing.assert_frame_equal(calibration(lazy, 2), calibration(whole, 2))


def test_tables_made_from_samples_describe_the_whole_map(whole):
    held, sizes = whole["held_out"].values, cluster_table(whole)["size"]
    error = scores.nmse(whole["observed"].values[held], whole["prediction"].values[held])
    assert field_scores(whole)["nmse"].iloc[0] == pytest.approx(error)
    counts = [int((whole["cluster"] == label).sum()) for label in sizes.index]
    np.testing.assert_allclose(sizes, counts, rtol=0.02, atol=100)
    assert (whole["comparison"] == 1).sum() / whole["residual"].count() == pytest.approx(0.05, 0.03)
    assert json.loads(whole.attrs["cells"])["observed"] == whole["residual"].count()


def test_every_training_cell_counts_and_not_only_the_samples():
    models, data = [], scene()
    options = {"model": "lowrank", "rank": 12, "on_model": models.append}
    field = ip.fit_field(data.chunk(CHUNKS), "heat", **options)
    rows = data.to_dataframe()[~field["held_out"].values.ravel()].dropna()
    (model,) = models
    # The mean, by ridge regression on the kernel's columns at the model's pivots.
    prior, pivots = model.prior_, model.expert_.pivots
    columns, penalty = (
        np.exp(-0.5 * ((each[:, None] - pivots) ** 2).sum(axis=2))
        for each in (prior.scale(rows[["a", "b"]].to_numpy()), pivots)
    )
    system = columns.T @ columns + prior.noise / prior.signal * penalty
    weights = np.linalg.solve(system, columns.T @ (rows["heat"].to_numpy() - prior.mean))
    found = model.predict(rows[["a", "b"]].to_numpy()[:500])
    np.testing.assert_allclose(found, prior.mean + columns[:500] @ weights, atol=1e-5)


@pytest.mark.parametrize("model", ["block", "spi"])
def test_gaps_filled_from_position_do_not_depend_on_the_chunks(model):
    data = ip.datasets.load("olinda").isel(y=slice(48), x=slice(48)).compute()
    data["band_5"][10:20, 10:20] = np.nan
    ours, theirs = (
        ip.fit_field(each, "band_5", ["band_4", "position"], model=model, **QUICK)
        for each in (data.chunk(y=(5, 30, 13), x=20), data)
    )
    assert_same(ours.compute(), theirs)
    if model == "spi":
        pd.testing.assert_frame_equal(dependency_graph(ours), dependency_graph(theirs))


@pytest.mark.parametrize("suffix", [".zarr", ".nc", ".tif"])
def test_saving_predicts_each_cell_once(whole, lazy, predicted_cells, tmp_path, suffix):
    fractions = []
    path = ip.save(lazy, tmp_path / f"a{suffix}", progress=lambda done, _: fractions.append(done))
    assert sum(predicted_cells) == whole["observed"].size > 4 * max(predicted_cells)
    assert_holds(path, whole)
    assert len(set(fractions)) > 4
    assert sorted(fractions) == fractions


def test_a_figure_predicts_each_cell_once(whole, lazy, predicted_cells, tmp_path):
    ip.save(lazy, tmp_path / "a.png", layer="std")
    assert sum(predicted_cells) == whole["observed"].size


def test_a_cluster_gives_the_same_files(whole, cluster, predicted_cells, tmp_path):
    source = ip.read_grid(ip.save(scene(), tmp_path / "scene.nc")).chunk(CHUNKS)
    field = ip.fit_field(source, "heat", compare=True, **QUICK)
    for suffix in ".zarr", ".nc", ".tif":
        assert_holds(ip.save(field, tmp_path / f"a{suffix}"), whole)
    assert not predicted_cells  # in this process

    def cancel(fraction, step):
        if fraction > 0.3:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        ip.save(field, tmp_path / "b.zarr", progress=cancel)
    assert {path.stem for path in tmp_path.iterdir()} == {"scene", "a"}


def test_data_persisted_on_a_cluster_is_read_from_there(cluster, tmp_path):
    field = ip.fit_field(scene(40, 40).chunk(20).persist(), "heat", **QUICK).persist()
    assert_holds(ip.save(field, tmp_path / "a.nc"), ip.fit_field(scene(40, 40), "heat", **QUICK))


def test_a_small_file_gives_a_result_that_no_longer_needs_it(tmp_path):
    path = ip.save(scene(40, 40), tmp_path / "a.nc")
    field = ip.fit_field(ip.read_grid(path), "heat", **QUICK)
    assert not field.chunks
    ip.save(field, path, overwrite=True)
    xr.testing.assert_equal(xr.load_dataset(path), field)


def test_one_time_of_a_record_in_chunks_is_not_deferred():
    record = scene(40, 40).expand_dims(time=pd.date_range("2000", periods=3)).chunk(lat=10)
    assert not ip.fit_field(record, "heat", **QUICK).chunks


def test_a_lazy_field_saves_over_its_input_and_then_refuses_to_read_that(tmp_path):
    path = ip.save(scene(40, 40), tmp_path / "a.tif")
    field = ip.fit_field(ip.read_grid(path), "band_3", lazy=True, **QUICK)
    expected = field.compute()
    ip.save(field, path, overwrite=True)
    np.testing.assert_array_equal(ip.read_grid(path)["band_2"], expected["prediction"])
    with xr.set_options(file_cache_maxsize=1):  # so the input is opened again, as in time it is
        ip.read_grid(path).compute()
    with pytest.raises(ip.InputError, match="has changed"):
        field.compute()


def test_memory_does_not_grow_with_the_scene(tmp_path):
    rng, shape = da.random.default_rng(0), (2400, 2400)
    a, noise = (rng.random(shape, np.float32, chunks=400) for _ in range(2))
    coords = dict.fromkeys(["lat", "lon"], np.linspace(0, 20, shape[0]))
    data = xr.Dataset({"a": (tuple(coords), a), "heat": (tuple(coords), a + noise)}, coords)
    tracemalloc.start()
    field = ip.fit_field(data, "heat", model="lowrank", rank=4)
    ip.save(field, tmp_path / "a.zarr")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.6 * field.nbytes


def test_a_scene_past_the_limit_is_refused_unread():
    coords = {"lat": np.linspace(-80, 80, 20_000), "lon": np.linspace(0, 300, 20_000)}
    data = xr.DataArray(da.zeros((20_000, 20_000)), coords, name="v")
    with pytest.raises(ip.InputError, match="in memory takes at most"):
        ip.fit_field(data, lazy=False)
