import numpy as np
import pytest
from sklearn.covariance import graphical_lasso as oracle

from isopleth.network.glasso import graphical_lasso


@pytest.mark.parametrize("solver", ["bcd", "admm"])
def test_solvers_agree_with_scikit_learn(solver):
    noise = np.random.default_rng(0).normal(size=(200, 21))
    correlation = np.corrcoef((noise[:, 1:] + noise[:, :-1]).T)
    fit = graphical_lasso(correlation, 0.2, solver=solver)
    assert fit.converged
    np.testing.assert_allclose(fit.precision.toarray(), oracle(correlation, 0.2)[1], atol=5e-3)
