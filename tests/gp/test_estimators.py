import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern, WhiteKernel
from sklearn.utils.estimator_checks import parametrize_with_checks

from isopleth import SPIGP, BlockGP, ExactGP, InputError, LowRankGP
from isopleth.gp import expert
from isopleth.gp.chunks import CHUNK_ROWS
from isopleth.gp.pivots import Budget, pivoted_cholesky

MODELS = [ExactGP(), LowRankGP(), BlockGP(n_clusters=3), SPIGP(), SPIGP(method="vecchia")]
FIXED = {"length_scale": [0.8, 1.5], "signal_std": 1.3, "noise_std": 0.2}
every_model = pytest.mark.parametrize("model", MODELS, ids=repr)


def surface(n, noise=0.1, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-3, 3, (n, 2))
    return X, np.sin(X[:, 0]) + 0.3 * X[:, 1] ** 2 + rng.normal(0, noise, n)


@parametrize_with_checks([ExactGP(), LowRankGP(), BlockGP(), SPIGP()])
def test_estimators_pass_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("kernel", "nu"), [("gaussian", np.inf), ("matern32", 1.5), ("matern52", 2.5)]
)
def test_the_exact_gp_equals_that_of_scikit_learn(kernel, nu):
    (X, y), queries = surface(120), 2 * surface(50, seed=1)[0]
    prior = 1.3**2 * Matern([0.8, 1.5], nu=nu) + WhiteKernel(0.2**2)
    oracle = GaussianProcessRegressor(prior, alpha=0, optimizer=None).fit(X, y - y.mean())
    mean, std = oracle.predict(queries, return_std=True)
    ours = ExactGP(kernel=kernel, **FIXED).fit(X, y).predict(queries, return_std=True)
    np.testing.assert_allclose(ours, (mean + y.mean(), std), atol=1e-9)


@pytest.mark.parametrize("method", ["v", "sor"])
@pytest.mark.parametrize("kernel", ["gaussian", "matern32"])
def test_full_rank_equals_exact(method, kernel):
    (X, y), queries = surface(60), 2 * surface(50, seed=1)[0]
    low = LowRankGP(60, method=method, kernel=kernel, **FIXED).fit(X, y).predict(queries, True)
    exact = ExactGP(kernel=kernel, **FIXED).fit(X, y).predict(queries, True)
    np.testing.assert_allclose(low, exact, atol=1e-4)


def test_the_v_form_equals_the_formula_of_the_subset_of_regressors():
    (X, y), queries = surface(500), surface(50, seed=1)[0]
    model = LowRankGP(12, **FIXED).fit(X, y)
    kernel = 1.3**2 * Matern([0.8, 1.5], nu=np.inf)
    pivots = model.expert_.pivots * model.length_scale_ + model.prior_.origin
    k1 = kernel(X, pivots)
    weights = np.linalg.solve(0.2**2 * kernel(pivots) + k1.T @ k1, k1.T @ (y - y.mean()))
    np.testing.assert_allclose(model.predict(queries), kernel(queries, pivots) @ weights + y.mean())


@pytest.mark.parametrize("rank", [15, None])
def test_one_cluster_equals_the_low_rank_gp(rank):
    X, y = surface(1500)
    block, low = (m.fit(X, y).predict(X, True) for m in (BlockGP(1, rank), LowRankGP(rank)))
    np.testing.assert_allclose(block, low, rtol=1e-9)


@given(cut=st.integers(0, 200))
def test_statistics_add_up_over_chunks(cut):
    X, y = surface(200)
    basis = pivoted_cholesky(ExactGP(**FIXED).fit(X, y).prior_, X, Budget(10, False))
    rows, weights = np.arange(200), np.linspace(0.1, 1, 200)
    whole, first, rest = (
        expert.statistics(basis, X, y, rows[part], weights[part])
        for part in (slice(None), slice(cut), slice(cut, None))
    )
    for summed, expected in zip(first.plus(rest), whole, strict=True):
        np.testing.assert_allclose(summed, expected, atol=1e-9)


@pytest.mark.parametrize("model", [LowRankGP(20), BlockGP(3, 10)], ids=repr)
def test_every_row_counts_and_threads_change_nothing(model):
    X, y = surface(3 * CHUNK_ROWS)
    one, three = (clone(model).set_params(n_jobs=n).fit(X, y).predict(X, True) for n in (1, 3))
    np.testing.assert_array_equal(one, three)
    for row in (0, CHUNK_ROWS + 1, -1):
        moved = y.copy()
        moved[row] += 1
        assert clone(model).fit(X, moved).predict(X[[row]])[0] != pytest.approx(
            one[0][row], abs=1e-7
        )


def test_many_rows_reveal_structure_that_the_search_sample_misses():
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 1, (20_000, 1))
    truth = 3 * X[:, 0] + 0.3 * np.sin(90 * X[:, 0])
    model = LowRankGP(sample_size=30).fit(X, rng.normal(truth, 0.3))
    assert np.std(model.predict(X) - truth) < 0.03


@every_model
def test_duplicate_positions_with_different_values_give_noise(model):
    X, truth = (np.repeat(each, 8, axis=0) for each in surface(40, noise=0))
    y = np.random.default_rng(0).normal(truth, 0.3)
    mean, std = clone(model).fit(X, y).predict(X, return_std=True)
    assert np.std(mean - truth) < 0.15
    assert np.median(std) == pytest.approx(0.3, rel=0.2)


@pytest.mark.parametrize(
    "model", [LowRankGP(5), LowRankGP(40, method="sor"), BlockGP(4, 5), BlockGP()], ids=repr
)
def test_dense_data_with_little_noise_give_no_negative_variance(model):
    X, y = surface(5000, noise=1e-7)
    assert (clone(model).fit(X, y).predict(2 * X, return_std=True)[1] > 0).all()


@every_model
def test_results_scale_with_the_units(model):
    X, y = surface(300)
    hectopascals = clone(model).fit(X, 1000 + y).predict(X, return_std=True)
    other = X * [1e-4, 1e5] + [0, 1e9]
    pascals = clone(model).fit(other, 100 * (1000 + y)).predict(other, return_std=True)
    np.testing.assert_allclose(np.divide(pascals, 100), hectopascals, rtol=0, atol=1e-4)


@every_model
def test_uncertainty_grows_far_from_the_data(model):
    X, y = surface(300)
    mean, std = clone(model).fit(X, y).predict([[0, 0], [1e6, -1e6]], return_std=True)
    assert np.isfinite(mean).all()
    assert std[1] > 4 * std[0]


@every_model
@pytest.mark.parametrize("value", [0.0, 0.1, 1e9])
def test_a_constant_target_and_a_constant_input_are_fitted(model, value):
    X = np.column_stack([surface(150)[0], np.full(150, 0.1)])
    mean, std = clone(model).fit(X, np.full(150, value)).predict(X, return_std=True)
    np.testing.assert_allclose(mean, value, atol=1e-12)
    assert ((std > 0) & (std <= 1e-6 * (1 + value))).all()


@pytest.mark.parametrize("model", [LowRankGP(), BlockGP()], ids=repr)
def test_one_wild_input_does_not_spoil_the_rest(model):
    (X, y), (queries, truth) = surface(3000), surface(500, noise=0, seed=1)
    X[7, 0] = 1e7
    assert np.std(clone(model).fit(X, y).predict(queries) - truth) < 0.04


def test_grouped_inputs_share_one_length():
    first, second = ExactGP(length_groups=[7, 7]).fit(*surface(80)).length_scale_
    assert first == second


def test_too_many_rows_for_the_exact_gp_are_refused_before_allocating():
    X, y = surface(120_000)
    tracemalloc.start()
    with pytest.raises(InputError, match=r"120,000 .* BlockGP"):
        ExactGP().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (ExactGP(kernel="gauss"), "Did you mean 'gaussian'"),
        (ExactGP(noise_std=0.1), "together"),
        (ExactGP(length_groups=[0]), "2 labels"),
        (LowRankGP(0), "rank must be"),
        (LowRankGP(method="svd"), "no method 'svd'"),
        (BlockGP(2.5), "n_clusters must be"),
        (BlockGP(complement_threshold=0), "above 0 bits"),
        (SPIGP(lam=-1), "lam must be"),
    ],
    ids=str,
)
def test_bad_settings_name_the_mend(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(*surface(50))
