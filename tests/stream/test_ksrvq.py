import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.utils.estimator_checks import parametrize_with_checks

import isopleth as ip
from isopleth import scores

both_methods = pytest.mark.parametrize("method", ["adaptive", "paper"])


def rmse(y, mean):
    return np.sqrt(np.mean((y - mean) ** 2))


def messy(seed, n=700):
    """Time, a gappy input, one that is flat at first, and a target with gaps."""
    rng = np.random.default_rng(seed)
    X = np.column_stack([np.arange(n) // 5, rng.normal(size=n), np.arange(n) // 300])
    y = np.sin(X[:, 0] / 9) + X[:, 1] + X[:, 2]
    X[rng.random(n) < 0.2, 1] = y[rng.random(n) < 0.05] = np.nan
    return X, y


@parametrize_with_checks([ip.KSRVQ(), ip.KSRVQ(method="paper")])
def test_scikit_learn_accepts_it(estimator, check):
    check(estimator)


@both_methods
@given(seed=st.integers(0, 99), cuts=st.sets(st.integers(1, 699), max_size=15))
def test_batches_and_extra_predictions_change_nothing(method, seed, cuts):
    X, y = messy(seed)
    whole, cut, parts = ip.KSRVQ(40, method), ip.KSRVQ(40, method), []
    expected = whole.predict_then_learn(X, y)
    for rows in np.split(np.arange(700), sorted(cuts)):
        parts.append(cut.predict_then_learn(X[rows], y[rows]))
        cut.predict(X[::50] * 3, return_std=True)
    np.testing.assert_array_equal(np.concatenate(parts, axis=1), expected)
    np.testing.assert_array_equal(cut.prototypes_, whole.prototypes_)
    np.testing.assert_array_equal(cut.predict(X, True), whole.predict(X, True))


@both_methods
@given(row=st.integers(1, 699))
def test_a_prediction_sees_neither_its_target_nor_the_future(method, row):
    X, y = messy(0)
    before = ip.KSRVQ(40, method).predict_then_learn(X, y)
    X[row + 1 :], y[row:] = X[row + 1 :] * -1e4 + 7, 1e5
    after = ip.KSRVQ(40, method).predict_then_learn(X, y)
    np.testing.assert_array_equal(np.array(before)[:, : row + 1], np.array(after)[:, : row + 1])


@both_methods
def test_predict_agrees_with_the_stream(method, arrays):
    X, y = arrays
    model = ip.KSRVQ(method=method).fit(X[:3000], y[:3000])
    np.testing.assert_array_equal(
        model.predict(X[3000:3001], True), model.predict_then_learn(X[3000:3001], y[3000:3001])
    )


def test_adaptive_nears_the_noise_and_beats_the_paper(arrays):
    X, y = arrays
    errors = [
        rmse(y[6000:], ip.KSRVQ(method=method).predict_then_learn(X, y)[0][6000:])
        for method in ("adaptive", "paper")
    ]
    # The noise is 0.1, and a buoy's last value is off by 0.45.
    assert 0.1 < errors[0] < 0.16
    assert errors[1] > 3 * errors[0]


def test_codebook_size_matters():
    X = np.random.default_rng(0).uniform(-3, 3, (5000, 2))
    y = np.sin(X).prod(axis=1)
    small, large = (rmse(y[1:], ip.KSRVQ(n).predict_then_learn(X, y)[0][1:]) for n in (10, 200))
    assert small > 2 * large


@both_methods
def test_the_std_is_calibrated_and_follows_the_noise(method):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (20_000, 1))
    noisy = X[:, 0] > 0
    y = X[:, 0] + np.where(noisy, 1.0, 0.2) * rng.normal(size=len(X))
    mean, std = ip.KSRVQ(100, method).predict_then_learn(X, y)
    for side in noisy, ~noisy:
        rows = np.flatnonzero(side)[500:]
        assert scores.coverage(y[rows], mean[rows], std[rows]) == pytest.approx(0.95, abs=0.02)
    assert np.nanmedian(std[noisy]) == pytest.approx(1.0, rel=0.2)
    assert np.nanmedian(std[~noisy]) == pytest.approx(0.2, rel=0.25)


@both_methods
def test_rows_with_missing_inputs_are_predicted_and_learned(method, arrays):
    X, y = arrays
    X[:200, 3] = X[::3, 3] = np.nan
    model = ip.KSRVQ(method=method)
    mean, std = model.predict_then_learn(X, y)
    assert np.isfinite([mean[1:], std[1:]]).all()
    assert rmse(y[3::3], mean[3::3]) < 0.8 * y.std()
    assert ip.KSRVQ(method=method).fit(X[:90], y[:90]).prototypes_.shape == (90, 4)


@both_methods
def test_units_do_not_matter(method, arrays):
    X, y = (each[:2000] for each in arrays)
    mean, std = ip.KSRVQ(method=method).predict_then_learn(X, y)
    other = ip.KSRVQ(method=method).predict_then_learn(X * [2**46, 1, 2**-30, 4], y * 2**-40)
    np.testing.assert_allclose(other[0] * 2**40, mean, rtol=1e-5)
    np.testing.assert_allclose(other[1][5:] * 2**40, std[5:], rtol=1e-3)


@both_methods
def test_a_periodic_input_has_no_seam(method):
    lon = np.random.default_rng(0).uniform(-180, 100, 3000)
    model = ip.KSRVQ(200, method, periods=[360]).fit(lon[:, None], lon)
    assert model.predict([[179]]) < -150
    assert model.predict([[20]]) == pytest.approx(model.predict([[380]]), abs=0.01)


@both_methods
@pytest.mark.parametrize("case", ["mostly zero", "constant input", "constant target", "all flat"])
def test_ties_and_constants_give_finite_predictions(method, case):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 2))
    X[:, 0] *= {"mostly zero": rng.random(500) > 0.7, "constant input": 0}.get(case, 1)
    y = np.full(500, 3.0) if case == "constant target" else X.sum(axis=1)
    X *= case != "all flat"
    mean, std = ip.KSRVQ(50, method).predict_then_learn(X, y)
    assert np.isfinite([mean[1:], std[1:]]).all()
    assert (std[1:] > 0).all()
    assert rmse(y[100:], mean[100:]) <= (1.1 if case == "all flat" else 0.5) * y.std()


@both_methods
@pytest.mark.parametrize("far", [1e3, 1e30])
def test_a_far_query_gets_a_finite_mean_and_a_large_std(method, far, arrays):
    X, y = arrays
    mean, std = ip.KSRVQ(method=method).fit(X, y).predict([X[-1] + [0, far, 0, 0]], True)
    assert y.min() - 1 < mean[0] < y.max() + 1
    assert y.std() < std[0] < np.inf


@both_methods
@pytest.mark.parametrize("column", ["target", "input"])
@pytest.mark.parametrize("row", [0, 1, 5, 3000])
def test_scores_recover_from_a_reading_a_million_times_too_large(method, column, row, arrays):
    X, y = arrays
    clean, _ = ip.KSRVQ(method=method).predict_then_learn(X, y)
    (y if column == "target" else X[:, 3])[row] *= 1e6
    mean, std = ip.KSRVQ(method=method).predict_then_learn(X, y)
    later = slice(row + 300, None)
    assert rmse(y[later], mean[later]) < 1.2 * rmse(y[later], clean[later])
    assert scores.coverage(y[later], mean[later], std[later]) == pytest.approx(0.95, abs=0.02)


def test_a_lasting_change_of_scale_is_followed(arrays):
    X, y = arrays
    y[3000:] *= 1e4
    mean, _ = ip.KSRVQ().predict_then_learn(X, y)
    assert rmse(y[3600:], mean[3600:]) < 0.4 * y[3600:].std()


def test_memory_does_not_grow_with_the_stream(arrays):
    X, y = arrays
    model = ip.KSRVQ().fit(X, y)
    size = len(pickle.dumps(model.learner_))
    for _ in range(15):
        model.partial_fit(X, y)
    assert len(pickle.dumps(model.learner_)) == size
    assert len(pickle.dumps(model)) < size + 5 * 12 * 256 * 8


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"codebook_size": 0}, "codebook size"),
        ({"codebook_size": 2.5}, "codebook size"),
        ({"learning_rate": float("nan")}, "learning rate"),
        ({"method": "papr"}, "Did you mean 'paper'"),
        ({"periods": [360]}, "periods"),
    ],
)
def test_bad_settings_are_named(settings, cause, arrays):
    with pytest.raises(ip.InputError, match=cause):
        ip.KSRVQ(**settings).predict_then_learn(*arrays)


def test_masked_values_are_gaps_whatever_lies_beneath():
    X, y = messy(0)
    masked = [np.ma.array(np.nan_to_num(each, nan=-999), mask=np.isnan(each)) for each in (X, y)]
    np.testing.assert_array_equal(
        ip.KSRVQ(40).predict_then_learn(*masked), ip.KSRVQ(40).predict_then_learn(X, y)
    )
