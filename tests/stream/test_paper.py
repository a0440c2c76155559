import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import median_abs_deviation

import isopleth as ip


def as_published(X, y, size, alpha):
    """Sections 2.1 and 2.2, with the exact MAD, renewed each time the stream grows by 1/32."""
    d, book, means, refresh = X.shape[1], np.empty((0, X.shape[1] + 1)), [], 1
    for n, row in enumerate(np.column_stack([X, y])):
        if n == refresh:
            sigma = median_abs_deviation(X[:n]) / 0.6745
            h = np.where(sigma > 0, sigma, np.inf) * (4 / (n * (d + 2))) ** (1 / (d + 4))
            refresh = n + max(1, n // 32)
        if n:
            squared = (((book[:, :d] - row[:d]) / h) ** 2).sum(axis=1)
            means.append(np.average(book[:, d], weights=np.exp((squared.min() - squared) / 2)))
        if len(book) < size:
            book = np.vstack([book, row])
        else:
            book[squared.argmin()] += alpha * (row - book[squared.argmin()])
    return np.array(means), book, h


@given(
    seed=st.integers(0, 1000),
    d=st.integers(1, 5),
    size=st.integers(2, 70),
    alpha=st.floats(0, 1),
)
def test_it_equals_a_plain_statement_of_the_paper(seed, d, size, alpha):
    rng = np.random.default_rng(seed)
    standard = rng.normal(size=(250, d))
    X = 1000 + standard * 10.0 ** rng.integers(-3, 4, d)
    y = np.sin(standard).sum(axis=1) + rng.normal(0, 0.1, 250)
    model = ip.KSRVQ(size, "paper", learning_rate=alpha)
    mean, _ = model.predict_then_learn(X, y)
    means, book, _ = as_published(X, y, size, alpha)
    np.testing.assert_allclose(mean[1:], means, atol=2e-4)
    np.testing.assert_allclose(model.prototypes_, book[:, :d])
    np.testing.assert_allclose(model.prototype_targets_, book[:, d], atol=1e-12)


def test_bandwidths_follow_the_rule_on_a_long_stream():
    X = np.random.default_rng(0).normal(size=(40_000, 2)) * [1, 300]
    model = ip.KSRVQ(50, "paper").fit(X, X[:, 0])
    expected = np.array([1, 300]) * (4 / (40_000 * 4)) ** (1 / 6)
    assert model.bandwidths_ == pytest.approx(expected, rel=0.04)
