import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from sklearn.gaussian_process.kernels import Matern

from isopleth.gp.kernels import KERNELS, as_columns, correlation, decay, kernel_code
from isopleth.gp.search import negative_log_likelihood, search

SMOOTHNESS = {"gaussian": np.inf, "matern32": 1.5, "matern52": 2.5}


@given(st.floats(0, 100))
def test_the_vectorised_exponential_agrees_with_the_library(x):
    assert decay(x) == pytest.approx(np.exp(-x), rel=1e-13, abs=0)


@pytest.mark.parametrize("name", KERNELS)
@given(seed=st.integers(0, 99), width=st.floats(1e-3, 1e6), n_inputs=st.integers(1, 5))
def test_kernels_equal_those_of_scikit_learn(name, seed, width, n_inputs):
    a, b = np.random.default_rng(seed).normal(0, width, (2, 9, n_inputs))
    ours = correlation(kernel_code(name), a, as_columns(b))
    np.testing.assert_allclose(ours, Matern(nu=SMOOTHNESS[name])(a, b), atol=1e-12)


@pytest.mark.parametrize("name", KERNELS)
def test_analytic_gradients_equal_finite_differences(name):
    rng = np.random.default_rng(0)
    arguments = (
        kernel_code(name),
        rng.normal(size=(40, 3)),
        rng.normal(size=40),
        np.array([0, 1, 1]),
    )
    logs = np.array([0.3, -0.2, -1.5])
    numeric = approx_fprime(logs, lambda at: negative_log_likelihood(at, *arguments)[0], 1e-6)
    np.testing.assert_allclose(negative_log_likelihood(logs, *arguments)[1], numeric, rtol=1e-3)


def test_the_search_recovers_the_prior_that_drew_the_data():
    rng = np.random.default_rng(1)
    X = rng.uniform(0, [10, 400], (400, 2))
    covariance = 4 * Matern([1.0, 100.0], nu=np.inf)(X) + 0.2**2 * np.eye(len(X))
    y = np.linalg.cholesky(covariance) @ rng.normal(size=len(X))
    found = search(kernel_code("gaussian"), X, y, np.arange(2), 400)
    np.testing.assert_allclose(found.lengths, [1, 100], rtol=0.2)
    assert np.sqrt(found.noise) == pytest.approx(0.2, rel=0.15)
