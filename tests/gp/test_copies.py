"""Copies of rows, as resampling makes them, add no evidence."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import isopleth as ip
from isopleth.gp.copies import distinct_share


@given(st.integers(1, 200), st.integers(500, 5000), st.integers(0, 99))
def test_the_share_of_distinct_rows_is_found_from_a_sample(copies, n_originals, seed):
    rng = np.random.default_rng(seed)
    table, n_rows = rng.normal(size=(n_originals, 3)), copies * n_originals
    sample = table[rng.choice(n_rows, min(n_rows, 3000), replace=False) % n_originals]
    share = distinct_share(sample[:, :2], sample[:, 2], np.ones(2), n_rows)
    assert share == pytest.approx(1 / copies, rel=0.2)


@pytest.mark.parametrize("model", [ip.BlockGP(3), ip.LowRankGP()], ids=["block", "lowrank"])
def test_a_fit_to_near_copies_is_as_good_as_one_to_the_originals(model):
    rng = np.random.default_rng(0)
    X, queries = rng.normal(size=(2, 1000, 3))
    y, truth = np.sin(X.sum(axis=1)) + rng.normal(0, 0.3, 1000), np.sin(queries.sum(axis=1))
    copied = X.repeat(30, axis=0) + rng.normal(0, 1e-4, (30_000, 3)), y.repeat(30)
    errors = [
        np.mean((model.fit(*rows).predict(queries) - truth) ** 2) for rows in [(X, y), copied]
    ]
    assert errors[1] < 1.5 * errors[0]
