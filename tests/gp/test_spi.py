import tracemalloc

import numpy as np
import pytest
from distributed import get_task_stream
from sklearn.base import clone
from sklearn.gaussian_process.kernels import Matern

from isopleth import SPIGP, ExactGP, InputError
from isopleth.gp import exact, local_lasso, vecchia
from isopleth.gp.spi import conjugate_gradients
from isopleth.progress import silent

FIXED = {"length_scale": 1.0, "signal_std": 1.0, "noise_std": 0.1}


def waves(n, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, 10, (n, 2))
    return X, rng.normal(np.sin(X[:, 0]) * np.cos(X[:, 1]), 0.1)


@pytest.mark.parametrize("method", ["auto", "vecchia"])
def test_the_mean_is_the_exact_gps_and_the_variance_a_close_bound(method):
    (X, y), queries = waves(400), 1.2 * waves(300, seed=1)[0]
    mean, std = SPIGP(method=method).fit(X, y).predict(queries, return_std=True)
    exact_mean, exact_std = ExactGP().fit(X, y).predict(queries, return_std=True)
    assert np.abs(mean - exact_mean).max() < 0.001 * y.std()
    assert (std >= exact_std - 1e-9).all()
    assert np.median(std / exact_std) < 1.1


def test_past_the_size_for_exact_products_the_mean_stays_within_one_percent(monkeypatch):
    (X, y), queries = waves(2500), waves(300, seed=1)[0]
    expected = ExactGP(kernel="matern32", **FIXED).fit(X, y).predict(queries)
    monkeypatch.setattr(exact, "MOST_ROWS", 100)
    model = SPIGP(kernel="matern32", **FIXED).fit(X, y)
    assert not model.exact_
    assert np.std(model.predict(queries) - expected) < 0.01 * y.std()


@pytest.mark.parametrize(("length", "by_pivots"), [(3.0, True), (1.0, True), (0.1, False)])
def test_so_it_does_with_the_gaussian_kernel_and_much_noise(length, by_pivots, monkeypatch):
    (X, y), queries = waves(2500), waves(300, seed=1)[0]
    y = np.random.default_rng(2).normal(y, 0.5)
    given = {"length_scale": length, "signal_std": 1.0, "noise_std": 0.5}
    expected = ExactGP(**given).fit(X, y).predict(queries)
    monkeypatch.setattr(exact, "MOST_ROWS", 100)
    model = SPIGP(**given).fit(X, y)
    assert (model.n_iter_ == 0) == by_pivots
    assert np.mean((model.predict(queries) - expected) ** 2) < 0.01**2 * y.var()


def test_the_raw_formula_is_biased_and_its_variance_goes_negative():
    X, y = waves(400)
    mean, std = SPIGP(method="raw", **FIXED).fit(X, y).predict(X, return_std=True)
    assert np.std(mean - ExactGP(**FIXED).fit(X, y).predict(X)) > 0.1 * y.std()
    assert np.isnan(std).any()


def test_lambda_sets_the_sparsity_and_the_sparse_inverse_cuts_iterations():
    X, y = waves(400)
    fits = [SPIGP(lam, **FIXED).fit(X, y) for lam in (0.5, 0.1, 0.02)]
    sparse, usual, dense = (fit.dependency_graph().nnz for fit in fits)
    assert 0 < sparse < usual < dense < 0.2 * len(y) ** 2
    matrix = Matern(nu=np.inf)(X) + 0.1**2 * np.eye(len(y))
    _, plain = conjugate_gradients(matrix.dot, y - y.mean(), None, silent)
    assert fits[2].n_iter_ < fits[1].n_iter_ < plain / 3


def test_with_every_neighbour_the_vecchia_graph_is_that_of_the_true_inverse():
    X, y = waves(25)
    inverse = np.linalg.inv(Matern(nu=1.5)(X) + 0.1**2 * np.eye(25))
    expected = np.eye(25) - inverse / np.sqrt(np.outer(inverse.diagonal(), inverse.diagonal()))
    model = SPIGP(method="vecchia", kernel="matern32", **FIXED).fit(X, y)
    np.testing.assert_allclose(model.dependency_graph().toarray(), expected, atol=1e-9)


def test_neighbours_are_the_nearest_earlier_rows():
    X = waves(300)[0]
    found = vecchia.earlier_neighbours(X, 10, 2, silent)
    for row in range(1, 300):
        own = found[row][found[row] >= 0]
        assert len(own) >= min(row, 5)
        nearest = np.argsort(np.linalg.norm(X[:row] - X[row], axis=1))
        np.testing.assert_array_equal(own, nearest[: len(own)])


def test_many_rows_take_linear_memory_and_find_the_noise():
    (X, y), (queries, observed) = waves(20_000), waves(1000, seed=1)
    SPIGP(method="vecchia").fit(X[:50], y[:50])  # so that the compiler's memory is not counted
    tracemalloc.start()
    model = SPIGP(sample_size=200).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * len(y)
    assert model.noise_std_ == pytest.approx(0.1, rel=0.1)
    assert np.std(model.predict(queries) - observed) < 0.11


@pytest.mark.parametrize("method", ["glasso", "raw", "vecchia"])
def test_no_method_holds_the_dense_kernel(method, monkeypatch):
    monkeypatch.setattr(local_lasso, "DENSE_ROWS", 200)
    X, y = waves(2500)
    model = SPIGP(0.3, method=method, n_jobs=1, **FIXED)
    model.fit(X[:250], y[:250]).predict(X[:9])  # so that the compiler's memory is not counted
    tracemalloc.start()
    model.fit(3 * X, y).predict(3 * X, return_std=True)
    model.dependency_graph()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(y) ** 2 / 3


def test_the_lasso_in_blocks_finds_the_graph_and_the_mean_of_the_whole(monkeypatch):
    X, y = waves(700)
    whole = SPIGP(**FIXED).fit(2 * X, y)
    monkeypatch.setattr(local_lasso, "DENSE_ROWS", 300)
    blocks = SPIGP(method="glasso", **FIXED).fit(2 * X, y)
    assert whole.dependency_graph().max() > 0.3
    assert 0 < abs(blocks.dependency_graph() - whole.dependency_graph()).max() < 0.01
    np.testing.assert_allclose(blocks.predict(X), whole.predict(X), atol=1e-3)


@pytest.mark.parametrize("method", ["glasso", "vecchia"])
def test_a_cluster_builds_the_same_inverse(method, local_cluster, monkeypatch):
    monkeypatch.setattr(vecchia, "_BLOCK_ROWS", 500)
    X, y = waves(1600)
    model = SPIGP(0.5, method=method, **FIXED)
    here = clone(model).fit(5 * X, y)
    with local_cluster.get_client() as client, get_task_stream(client) as stream:
        there = clone(model).fit(5 * X, y)
    assert len({task["worker"] for task in stream.data}) == 2
    # A kernel just compiled and the same one loaded from Numba's cache may differ in the last bit.
    assert abs(here.inverse_ - there.inverse_).max() < 1e-12
    np.testing.assert_allclose(here.predict(X, True), there.predict(X, True), atol=1e-9)


def test_a_lasso_of_too_many_rows_is_refused():
    with pytest.raises(InputError, match="method='vecchia'"):
        SPIGP(method="glasso").fit(*waves(10_001))
