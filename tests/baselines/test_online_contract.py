"""What every online model promises, KSR-VQ included."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

import isopleth as ip
from isopleth import scores
from isopleth.baselines.persistence import LastValue
from isopleth.baselines.takagi_sugeno import DENFIS, ETS, RecursiveLeastSquares

MODELS = [
    ip.KSRVQ(40),
    ETS(max_rules=40),
    DENFIS(max_rules=40),
    RecursiveLeastSquares(),
    LastValue(station=2, level=3),
]
every_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)


def messy(seed, n=600):
    """Time, a gappy input, one that is flat at first, one missing at first, a gappy target."""
    rng, row = np.random.default_rng(seed), np.arange(n)
    X = np.column_stack([row // 5, rng.normal(size=n), row // 250, 1000.0 + row % 3])
    y = np.sin(X[:, 0] / 9) + X[:, 1] + X[:, 2] + rng.normal(0, 0.1, n)
    X[rng.random(n) < 0.2, 1] = X[:100, 3] = y[1:][rng.random(n - 1) < 0.05] = np.nan
    return X, y


@parametrize_with_checks([ip.KSRVQ(), ETS(), DENFIS(), RecursiveLeastSquares(), LastValue()])
def test_scikit_learn_accepts_it(estimator, check):
    check(estimator)


@every_model
@settings(max_examples=8)
@given(seed=st.integers(0, 99), cuts=st.sets(st.integers(1, 119), max_size=8))
def test_batches_and_extra_predictions_change_nothing(model, seed, cuts):
    X, y = messy(seed)
    cut, parts = clone(model), []
    for rows in np.split(np.arange(600), 5 * np.array(sorted(cuts), int)):
        parts.append(cut.stream(X[rows], y[rows], X[rows, 0]))
        cut.predict(X[::50] * 3, return_std=True)
    np.testing.assert_array_equal(np.hstack(parts), clone(model).stream(X, y, X[:, 0]))


@every_model
@settings(max_examples=8)
@given(row=st.integers(1, 599))
def test_no_prediction_sees_its_target_and_no_forecast_its_time(model, row):
    X, y = messy(0)
    times, end = X[:, 0].copy(), row // 5 * 5 + 5
    before = np.array(clone(model).stream(X, y, times))
    X[end:], y[row:] = X[end:] * -1e4 + 7, 50
    after = np.array(clone(model).stream(X, y, times))
    np.testing.assert_array_equal(before[:2, : row + 1], after[:2, : row + 1])
    np.testing.assert_array_equal(before[2:4, :end], after[2:4, :end])


@every_model
def test_gaps_are_predicted_and_the_std_is_calibrated(model):
    X, y = messy(1, 6000)
    mean, std = clone(model).predict_then_learn(X, y)
    assert np.isnan([mean[0], std[0]]).all()
    assert np.isfinite([mean[1:], std[1:]]).all()
    rows = np.flatnonzero(np.isfinite(y))[1000:]
    assert 0.93 < scores.coverage(y[rows], mean[rows], std[rows]) < 0.97


@every_model
def test_units_do_not_matter(model):
    X, y = messy(2)
    plain = clone(model).predict_then_learn(X, y)[0]
    scaled = clone(model).predict_then_learn(X * 2.0 ** np.array([20, -20, 3, 0]), y * 1024)[0]
    np.testing.assert_allclose(scaled / 1024, plain, atol=1e-4)


@every_model
def test_memory_does_not_follow_the_stream(model):
    X, y = messy(3, 20_000)
    X[:, 2] %= 4
    short, long = (clone(model).partial_fit(X[:n], y[:n]) for n in (2000, 20_000))
    assert len(pickle.dumps(long)) < 2 * len(pickle.dumps(short))


@every_model
def test_mismatched_arrays_are_refused(model):
    with pytest.raises(ip.InputError, match="as many"):
        clone(model).predict_then_learn(np.zeros((5, 4)), np.zeros(4))
