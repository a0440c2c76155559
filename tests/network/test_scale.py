import pickle
import tempfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg

import isopleth as ip
from isopleth.network import chunks, correlation, links, store
from isopleth.network.prepare import prepare_anomalies
from isopleth.network.store import Store


def shrink(patch):
    """Every size at which work is cut up or goes to disk, so that a small record is a large one."""
    patch.setattr(chunks, "_CHUNK_VALUES", 300)
    patch.setattr(chunks, "_SMALL_VALUES", 0)
    patch.setattr(store, "MOST_BYTES_IN_MEMORY", 0)
    patch.setattr(store, "_BAND_VALUES", 2000)
    patch.setattr(store, "_PIECE_VALUES", 1)
    patch.setattr(store, "_SKIPPED_VALUES", 50)
    patch.setattr(correlation, "_SLAB_VALUES", 1)
    patch.setattr(correlation, "_LEAST_SLAB_TIMES", 200)


@pytest.fixture(scope="module")
def rain(grid, smooth):
    """Four years of daily rain with a cycle, a trend, land, gaps, and north at the top."""
    day = np.arange(1461)[:, None, None]
    values = smooth(1461, 7, 9) / 2 + np.sin(day / 58.1) / 2 + day / 3000
    values = np.maximum(np.exp(values) - 1, 0).astype(np.float32)
    values[:, 0, :2] = values[100:300, 3, 3] = values[500] = values[300:, 6, 8] = np.nan
    return grid(values, "D", lat=np.linspace(30, 0, 7), lon=np.arange(-180.0, 180, 40))


@pytest.fixture(scope="module")
def yearly_files(rain, tmp_path_factory):
    folder = tmp_path_factory.mktemp("years")
    for year, part in rain.groupby("time.year"):
        part.to_netcdf(folder / f"{year}.nc")
    return folder


def assert_same(network, expected):
    assert len(expected.edges) > 5
    assert (network.lam, network.notes) == (expected.lam, expected.notes)
    pd.testing.assert_frame_equal(network.edges, expected.edges, atol=1e-5)
    pd.testing.assert_frame_equal(network.nodes, expected.nodes)


@given(st.data())
def test_a_store_reads_and_writes_like_an_array(data):
    shape = data.draw(st.tuples(st.integers(1, 60), st.integers(1, 200)))
    random = np.random.default_rng(data.draw(st.integers(0, 999)))
    expected = random.random(shape, np.float32)
    nodes = np.flatnonzero(random.random(shape[0]) < data.draw(st.floats(0, 1)))
    times = random.permutation(shape[1])[: data.draw(st.integers(0, shape[1]))]
    with pytest.MonkeyPatch.context() as patch:
        shrink(patch)
        whole = Store.of(expected)
        some = whole.select(nodes, times)
        np.testing.assert_array_equal(some.read(), expected[np.ix_(nodes, times)])
        some.write(-pickle.loads(pickle.dumps(some)).read())
    expected[np.ix_(nodes, times)] *= -1
    np.testing.assert_array_equal(whole.read(), expected)


@settings(max_examples=12)
@given(st.integers(20, 90), st.integers(1, 7), st.integers(1, 9), st.integers(1, 4))
def test_any_chunks_give_the_same_anomalies(rain, times, rows, columns, side):
    field, options = rain[80:170], {"coarsen": side, "region": "0,25,-100,-170", "season": "AMJ"}
    expected = prepare_anomalies(field, **options)
    with pytest.MonkeyPatch.context() as patch:
        shrink(patch)
        found = prepare_anomalies(field.chunk(time=times, lat=rows, lon=columns), **options)
    np.testing.assert_allclose(found.values, expected.values, atol=1e-5)
    pd.testing.assert_frame_equal(found.nodes, expected.nodes)


def test_correlations_summed_over_slabs_are_numpys(grid, smooth, monkeypatch):
    shrink(monkeypatch)
    values = 280 + smooth(900, 4, 5)
    field = grid(values, "D").chunk(time=130, lon=2)
    anomalies = prepare_anomalies(field, anomalies=False, detrend=False)
    expected = np.corrcoef(values.reshape(900, -1).T)
    np.testing.assert_allclose(anomalies.correlation, expected, atol=1e-5)
    np.testing.assert_allclose(anomalies.root() @ anomalies.root().T, expected, atol=1e-5)
    assert anomalies.root().shape == (20, 20)


@pytest.mark.parametrize(
    "options",
    [
        {"resamples": 4},
        {"lam": 0.2, "season": "JJA", "coarsen": 2, "rank": True},
        {"window": "2y", "stride": "1y", "detrend": False},
        {"solver": "neighbourhood", "period": "1981/1982", "rank": False},
    ],
    ids=str,
)
def test_yearly_files_on_disk_give_the_network_in_memory(rain, yearly_files, monkeypatch, options):
    expected = ip.climate_network(rain, **options)
    shrink(monkeypatch)
    monkeypatch.setattr(links, "_MOST_VALUES_IN_A_TASK", 0)
    assert_same(ip.climate_network(yearly_files, **options), expected)


def test_periods_on_disk_compare_as_in_memory(rain, yearly_files, monkeypatch):
    expected = ip.compare_periods(rain, 1980, 1982, shuffles=3)
    shrink(monkeypatch)
    result = ip.compare_periods(yearly_files, 1980, 1982, shuffles=3)
    assert_same(result, expected)
    pd.testing.assert_frame_equal(result.shuffled, expected.shuffled)


def test_each_chunk_is_read_twice_and_those_outside_the_region_never(rain, monkeypatch):
    shrink(monkeypatch)
    reads = []

    def counted(block, block_id):
        reads.append(block_id)
        return block

    field = rain.sortby("lat").chunk(lat=2, lon=3)
    field = field.copy(data=field.data.map_blocks(counted, meta=field.data._meta))
    prepare_anomalies(field, coarsen=3, region="0,15,-180,180")
    assert sorted(reads) == sorted([(0, row, column) for row in (0, 1) for column in (0, 1, 2)] * 2)


def test_a_full_temporary_folder_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(ip.InputError, match=f"do not fit in {tmp_path}.*TMPDIR"):
        Store.empty(10**8, 10**8)


def test_a_window_travels_without_the_rest_of_the_record(rain):
    anomalies = prepare_anomalies(rain)
    sent = pickle.dumps(anomalies.take(np.arange(100)))
    assert len(sent) < anomalies.values.nbytes / 10
    np.testing.assert_array_equal(pickle.loads(sent).values, anomalies.values[:100])


def on_the_cluster(cluster, job):
    """The job's result, and how many of its tasks the workers ran."""
    from distributed import get_task_stream

    with cluster.get_client() as client, get_task_stream(client) as stream:
        result = job()
    return result, sum(str(task["key"]).startswith("('isopleth") for task in stream.data)


def test_files_windows_and_resamples_on_a_cluster(rain, yearly_files, local_cluster, monkeypatch):
    options = {"window": "2y", "stride": "1y", "resamples": 2, "coarsen": 2}
    expected = ip.climate_network(rain, 0.2, **options)
    monkeypatch.setattr(chunks, "_SMALL_VALUES", 0)
    monkeypatch.setattr(chunks, "_CHUNK_VALUES", 1)
    network, tasks = on_the_cluster(
        local_cluster, lambda: ip.climate_network(yearly_files, 0.2, **options)
    )
    assert_same(network, expected)
    assert tasks == 2 * 4 + 3


def test_a_grid_persisted_on_a_cluster(rain, local_cluster):
    network, _ = on_the_cluster(
        local_cluster, lambda: ip.climate_network(rain.chunk(time=400).persist(), 0.2)
    )
    assert_same(network, ip.climate_network(rain, 0.2))


def test_shuffles_on_a_cluster(rain, local_cluster):
    expected = ip.compare_periods(rain, 1980, 1982, 0.2, shuffles=3)
    result, tasks = on_the_cluster(
        local_cluster, lambda: ip.compare_periods(rain, 1980, 1982, 0.2, shuffles=3)
    )
    pd.testing.assert_frame_equal(result.shuffled, expected.shuffled)
    assert tasks == 6


def test_blocks_of_neighbourhood_selection_on_a_cluster(grid, smooth, local_cluster):
    field = grid(smooth(120, 18, 30))
    network, tasks = on_the_cluster(
        local_cluster, lambda: ip.climate_network(field, solver="neighbourhood")
    )
    assert_same(network, ip.climate_network(field, solver="neighbourhood"))
    assert tasks == 3


@pytest.mark.parametrize("solver", ["bcd", "admm"])
def test_a_thousand_small_components_are_a_few_tasks_on_a_cluster(local_cluster, solver):
    strengths = np.linspace(0.4, 0.9, 1000)
    matrix = linalg.block_diag(*([[1, r], [r, 1]] for r in strengths))
    fit, tasks = on_the_cluster(
        local_cluster, lambda: ip.graphical_lasso(matrix, 0.3, solver=solver)
    )
    assert 2 <= tasks <= 8
    np.testing.assert_allclose(fit.partial_correlation.diagonal(1)[::2], strengths - 0.3, atol=3e-3)
    here = ip.graphical_lasso(matrix, 0.3, solver=solver)
    assert abs(fit.precision - here.precision).max() < 1e-9
