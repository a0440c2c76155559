import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Lasso

from isopleth.network.neighbourhood import neighbourhood_selection, node_regressions
from isopleth.network.prepare import prepare_anomalies


def unit_rows(values):
    series = values.reshape(len(values), -1).T
    series = series - series.mean(axis=1, keepdims=True)
    return series / np.linalg.norm(series, axis=1, keepdims=True)


def kkt_residual(series, lam):
    betas = node_regressions(series, lam)[0].toarray()
    pull = (series - betas @ series) @ series.T
    np.fill_diagonal(pull, 0)
    return np.where(betas != 0, np.abs(pull - lam * np.sign(betas)), np.abs(pull) - lam).max()


def test_each_regression_is_scikit_learns_lasso(smooth):
    series = unit_rows(smooth(80, 5, 6))
    betas = node_regressions(series, 0.15, tol=1e-5)[0].toarray()
    for node, own in enumerate(series):
        lasso = Lasso(0.15 / 80, fit_intercept=False, tol=1e-10)
        expected = lasso.fit(np.delete(series, node, axis=0).T, own).coef_
        np.testing.assert_allclose(np.delete(betas[node], node), expected, atol=2e-4)


@given(st.integers(4, 400), st.integers(1, 16), st.floats(0.02, 1.1), st.integers(0, 999))
def test_any_field_meets_the_optimality_conditions(smooth, times, rows, lam, seed):
    assert kkt_residual(unit_rows(smooth(times, rows, 16, seed)), lam) <= 1e-3


@pytest.mark.parametrize("lam", [0.6, 0.05])
def test_a_real_field_meets_the_optimality_conditions(lam):
    assert kkt_residual(prepare_anomalies("winds").standardised, lam) <= 1e-3


def test_a_link_that_shows_only_at_odd_times_is_found(noise):
    values = noise(160, 3)
    values[1::2, :2] += 5 * noise(80, 1, seed=1)
    assert neighbourhood_selection(unit_rows(values), 0.8)[0, 1] > 0


def test_and_needs_both_regressions_while_or_needs_one(smooth):
    series = unit_rows(smooth(40, 5, 6))
    chosen = node_regressions(series, 0.2)[0].toarray() != 0
    assert (chosen != chosen.T).any()
    for rule, expected in {"and": chosen & chosen.T, "or": chosen | chosen.T}.items():
        links = neighbourhood_selection(series, 0.2, rule=rule).toarray()
        np.testing.assert_array_equal(links != 0, expected)
        np.testing.assert_array_equal(links, links.T)


def test_strengths_tend_to_the_partial_correlations(smooth):
    series = unit_rows(smooth(300, 2, 3))
    precision = np.linalg.inv(series @ series.T)
    expected = np.eye(6) - precision / np.sqrt(np.outer(*[precision.diagonal()] * 2))
    links = neighbourhood_selection(series, 1e-4, tol=1e-5)
    np.testing.assert_allclose(links.toarray(), expected, atol=2e-3)
