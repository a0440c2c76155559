import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.utils.estimator_checks import parametrize_with_checks

import isopleth as ip
from isopleth import scores
from isopleth.baselines.kernel_smoother import KernelSmoother
from isopleth.baselines.takagi_sugeno import DENFIS, ETS, RecursiveLeastSquares


def late_error(model, X, y):
    return scores.nrmse(y[-500:], model.predict_then_learn(X, y)[0][-500:])


def test_recursive_least_squares_is_discounted_ridge_regression():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 3))
    y = X @ [1, -2, 0.5] + rng.normal(size=300)
    X = X * [1, 1e4, 1e-3] + [0, 1e9, 5]
    standard = (X - X.mean(axis=0)) / X.std(axis=0)
    batch = Ridge(alpha=2).fit(standard, y, sample_weight=0.97 ** np.arange(300)[::-1])
    online = RecursiveLeastSquares(forgetting=0.97, ridge=2).fit(X, y)
    expected = batch.predict(standard).clip(y.min(), y.max())
    np.testing.assert_allclose(online.predict(X), expected, atol=1e-7)


@pytest.mark.parametrize("model", [ETS(), DENFIS()])
def test_rules_learn_a_curved_surface_that_one_plane_cannot(model):
    X = np.random.default_rng(0).uniform(-2, 2, (5000, 2))
    y = np.sin(X[:, 0]) * X[:, 1] + X[:, 0] ** 2 / 2
    assert late_error(model, X, y) < 0.3
    assert late_error(RecursiveLeastSquares(), X, y) > 0.9


@pytest.mark.parametrize("model", [ETS(), DENFIS(n_active=3)])
def test_rules_identify_narendra_and_parthasarathys_plant(model):
    # The orbit makes few rules, and the default of ten active ones would blur them together.
    y, push = np.zeros(5002), np.sin(2 * np.pi * np.arange(5002) / 25)
    for k in range(2, len(y)):
        a, b = y[k - 1], y[k - 2]
        y[k] = a * b * (a - 0.5) / (1 + a * a + b * b) + push[k - 1]
    assert late_error(model, np.column_stack([y[1:-1], y[:-2], push[1:-1]]), y[2:]) < 0.05


def test_denfis_clusters_as_ecm_does_by_hand():
    # Two far groups. The second reading of each pulls its centre to the midpoint, and the third
    # falls inside the cluster.
    X = np.array([[0.0], [100], [2], [104], [0.5], [103]])
    np.testing.assert_allclose(DENFIS(threshold=0.1).fit(X, X[:, 0]).centres_, [[1], [102]], 0.01)


def test_ets_makes_rules_only_of_the_densest_and_the_remotest_readings():
    X = np.array([[0.0], [10], [5], [2], [30]])
    np.testing.assert_array_equal(ETS(radius=0.1).fit(X, X[:, 0]).centres_[-2:], [[5], [30]])


@pytest.mark.parametrize(
    "model", [ETS(radius=0), DENFIS(n_active=1.5), ETS(max_rules=0), DENFIS(forgetting=2)]
)
def test_bad_settings_are_refused(model):
    with pytest.raises(ip.InputError, match="Make"):
        model.fit([[0], [1]], [0, 1])


@parametrize_with_checks([KernelSmoother()])
def test_scikit_learn_accepts_the_kernel_smoother(estimator, check):
    check(estimator)


def test_kernel_smoothing_agrees_with_statsmodels():
    oracle = pytest.importorskip("statsmodels.nonparametric.kernel_regression")
    rng = np.random.default_rng(0)
    X, queries = rng.normal(size=(2, 201, 3)) * [1, 100, 0.01] + [0, 1e4, 0]
    y = np.sin(X[:, 0]) + X[:, 1] / 100
    sigma = np.median(np.abs(X - np.median(X, axis=0)), axis=0) / 0.6745
    rule = sigma * (4 / (201 * 5)) ** (1 / 7)
    expected = oracle.KernelReg(y, X, "ccc", reg_type="lc", bw=rule).fit(queries)[0]
    np.testing.assert_allclose(KernelSmoother().fit(X, y).predict(queries), expected, atol=1e-4)
