import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.covariance import graphical_lasso as oracle

import isopleth as ip
from isopleth.network import glasso
from isopleth.network.certificate import Problem, certify
from isopleth.network.components import component_labels
from isopleth.network.glasso import graphical_lasso, graphical_lasso_path
from isopleth.network.prepare import prepare_anomalies

both_solvers = pytest.mark.parametrize("solver", ["bcd", "admm"])


def chained(nodes=20, samples=200, seed=0):
    noise = np.random.default_rng(seed).normal(size=(samples, nodes + 1))
    return np.corrcoef((noise[:, 1:] + noise[:, :-1]).T)


def objective(s, precision, lam):
    penalty = lam * (np.abs(precision).sum() - precision.trace())
    return (s * precision).sum() - np.linalg.slogdet(precision)[1] + penalty


def kkt_residual(s, precision, lam):
    apart, penalty = np.linalg.inv(precision) - s, lam * (1 - np.eye(len(s)))
    on_links = np.abs(apart - penalty * np.sign(precision))
    errors = np.where(precision != 0, on_links, np.abs(apart) - penalty)
    return (errors / np.sqrt(np.outer(s.diagonal(), s.diagonal()))).max()


@pytest.fixture(scope="module")
def sst():
    return prepare_anomalies("pacific-sst").correlation


@both_solvers
@pytest.mark.parametrize("spread", [0, 0.5], ids=["correlation", "covariance"])
def test_solvers_agree_with_scikit_learn(solver, spread):
    scale = np.exp(spread * np.sin(np.arange(20)))
    s = chained() * np.outer(scale, scale)
    fit = graphical_lasso(s, 0.2, solver=solver, tol=1e-7)
    expected = oracle(s, 0.2, tol=1e-8, enet_tol=1e-12)[1]
    assert fit.converged
    np.testing.assert_allclose(fit.precision.toarray(), expected, atol=5e-5)
    assert fit.loss == pytest.approx(objective(s, expected, 0), abs=1e-4)


def test_solvers_agree_on_a_real_field_with_fewer_times_than_nodes(sst):
    s = sst[::3, ::3]
    bcd, admm = (graphical_lasso(s, 0.4, solver=solver) for solver in ("bcd", "admm"))
    assert bcd.converged
    assert admm.converged
    assert abs(bcd.partial_correlation - admm.partial_correlation).max() < 5e-3


@pytest.mark.parametrize("lam", [0.9, 0.6, 0.1])
def test_the_certificate_matches_dense_algebra_and_bounds_the_true_gap(sst, lam):
    fit, exact = graphical_lasso(sst, lam), graphical_lasso(sst, lam, tol=1e-7)
    precision = fit.precision.toarray()
    assert fit.kkt_residual == pytest.approx(kkt_residual(sst, precision, lam), abs=1e-9)
    excess = objective(sst, precision, lam) - objective(sst, exact.precision.toarray(), lam)
    assert 0 < excess <= fit.duality_gap <= 1e-3 * len(sst)


@pytest.mark.parametrize("nodes", [3, 200], ids=["dense", "sparse"])
def test_the_certificate_fails_an_indefinite_matrix(nodes):
    wrong = sparse.csr_array(np.eye(nodes) + np.eye(nodes, k=1) + np.eye(nodes, k=-1))
    wrong.setdiag(0.9)
    assert certify(Problem(np.eye(nodes), np.ones(nodes), 0.1), wrong).kkt_residual == np.inf


@given(st.integers(2, 40), st.integers(3, 60), st.floats(0.03, 1.1), st.integers(0, 999))
def test_any_correlation_matrix_is_solved(nodes, samples, lam, seed):
    s = chained(nodes, samples, seed)
    fit = graphical_lasso(s, lam)
    precision = fit.precision.toarray()
    assert fit.converged
    assert np.linalg.eigvalsh(precision)[0] > 0
    assert kkt_residual(s, precision, lam) <= 1e-3
    exact = graphical_lasso(s, lam, tol=1e-8).precision.toarray()
    assert objective(s, precision, lam) - objective(s, exact, lam) <= fit.duality_gap + 1e-9


@given(st.integers(2, 60), st.floats(0.1, 0.9), st.integers(0, 999))
def test_components_are_those_of_the_thresholded_matrix(nodes, lam, seed):
    s = chained(nodes, 20, seed)
    _, expected = connected_components(np.abs(s) > lam)
    labels = component_labels(s, lam)
    np.testing.assert_array_equal(labels[:, None] == labels, expected[:, None] == expected)


@both_solvers
def test_a_path_and_a_foreign_start_give_the_cold_answers(solver):
    s, lams = chained(40, 30), [0.7, 0.4, 0.1, 0.5]
    foreign = graphical_lasso(chained(40, 10, seed=1), 0.05)
    for lam, warm in zip(lams, graphical_lasso_path(s, lams, solver=solver), strict=True):
        cold = graphical_lasso(s, lam, tol=1e-6)
        for fit in (warm, graphical_lasso(s, lam, solver=solver, warm_start=foreign)):
            assert fit.converged
            assert abs(fit.partial_correlation - cold.partial_correlation).max() < 0.01


def test_copies_of_a_node_are_solved():
    twice = np.repeat(np.arange(10), 3)
    s = chained(10)[np.ix_(twice, twice)]
    assert kkt_residual(s, graphical_lasso(s, 0.1).precision.toarray(), 0.1) <= 1e-3


@both_solvers
def test_an_unfinished_answer_says_so_and_is_still_definite(sst, solver):
    fit = graphical_lasso(sst, 0.2, solver=solver, max_iter=2)
    assert not fit.converged
    assert fit.kkt_residual > 1e-3
    assert np.linalg.eigvalsh(fit.precision.toarray())[0] > 0


@pytest.mark.parametrize(
    ("matrix", "lam", "message"),
    [
        (np.ones((5, 3)), 0.5, "must be square"),
        ([[1, np.nan], [np.nan, 1]], 0.5, "NaN"),
        ([[1, 0.5], [0.1, 1]], 0.5, "not symmetric"),
        ([[1, 0], [0, 0]], 0.5, "Node 1 has no variance"),
        ([[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]], 0.05, "indefinite"),
        (np.eye(2), 0, "positive number"),
        (np.eye(2), np.nan, "positive number"),
    ],
)
def test_bad_input_names_its_cause(matrix, lam, message):
    with pytest.raises(ip.InputError, match=message):
        graphical_lasso(matrix, lam)


def test_too_large_a_component_names_what_to_change(monkeypatch):
    monkeypatch.setattr(glasso, "MOST_NODES", 10)
    with pytest.raises(ip.InputError, match=r"20 nodes are joined.*Raise lam"):
        graphical_lasso(chained(), 0.2)
