import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from isopleth import BlockGP, LowRankGP, fit_field, scores
from isopleth.gp import expert
from isopleth.gp.block import FewerClustersWarning
from isopleth.gp.summary import field_scores

NOISE = np.array([0.05, 0.2, 0.6])


def regimes(n, seed=0):
    rng = np.random.default_rng(seed)
    regime = rng.integers(3, size=n)
    X = rng.normal(size=(n, 2)) + 12 * np.array([[0, 0], [1, 0], [1, 1]])[regime]
    truth = np.choose(regime, [np.sin(2 * X[:, 0]), 0.5 * X[:, 1], np.cos(X[:, 0]) + 3])
    return X, rng.normal(truth, NOISE[regime]), regime


@pytest.fixture(scope="module")
def cloud():
    """Inputs without gaps between clusters, so that memberships are often in doubt."""
    X = np.random.default_rng(0).normal(size=(4000, 2))
    return X, np.random.default_rng(1).normal(np.sin(X.sum(axis=1)), 0.1)


def test_planted_regimes_are_recovered_with_their_noise():
    model, (X, y, regime) = BlockGP(3).fit(*regimes(4500)[:2]), regimes(6000, seed=1)
    np.testing.assert_array_equal(model.predict_cluster(X), regime + 1)
    noise = [np.sqrt(prior.noise) for prior in model.priors().values()]
    np.testing.assert_allclose(noise, NOISE, rtol=0.1)
    mean, std = model.predict(X, return_std=True)
    for own in regime == np.arange(3)[:, None]:
        assert 0.93 < scores.coverage(y[own], mean[own], std[own]) < 0.97
    single = LowRankGP().fit(*regimes(4500)[:2]).predict(X, return_std=True)
    assert scores.negative_log_density(y, mean, std) < scores.negative_log_density(y, *single) - 0.4


def test_clusters_need_not_be_convex():
    rng = np.random.default_rng(0)
    ring, angle = rng.integers(2, size=3000), rng.uniform(0, 2 * np.pi, 3000)
    X = rng.normal(1 + 4 * ring, 0.1)[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    assert adjusted_rand_score(ring, BlockGP(2).fit(X, X[:, 0]).predict_cluster(X)) > 0.98


def test_held_out_likelihood_chooses_the_number_of_regimes():
    assert BlockGP("auto").fit(*regimes(1500)[:2]).n_clusters_ == 3


def test_six_clusters_of_three_distinct_values_give_fewer_experts_and_say_so():
    X = np.repeat([[1.0], [2.0], [5.0]], 100, axis=0)
    y = np.random.default_rng(0).normal(X[:, 0] ** 2, 0.1)
    with pytest.warns(FewerClustersWarning, match="3 of the 6"):
        model = BlockGP(6).fit(X, y)
    assert len(model.experts_) == 3
    np.testing.assert_allclose(model.predict([[1], [2], [5]]), [1, 4, 25], atol=0.05)


def test_the_threshold_sets_the_complement_and_leaves_other_numbers_alone(cloud):
    wide, narrow, none = (
        BlockGP(6, complement_threshold=bits).fit(*cloud).predict_cluster(cloud[0])
        for bits in (0.5, 1.0, 9.0)
    )
    assert (wide == 0).sum() > (narrow == 0).sum() > (none == 0).sum() == 0
    np.testing.assert_array_equal(wide[wide > 0], none[wide > 0])


def test_prediction_is_the_weighted_mixture_with_the_experts_disagreement(cloud):
    X, model = cloud[0], BlockGP(6).fit(*cloud)
    h = model.predict_membership(X).T
    parts = [expert.predict(each, X, np.arange(len(X))) for each in model.experts_.values()]
    means, variances = np.swapaxes(parts, 0, 1)
    mean = np.sum(h * means, axis=0)
    variance = np.sum(h * (variances + means**2), axis=0) - mean**2
    np.testing.assert_allclose(h.sum(axis=0), 1)
    np.testing.assert_allclose(model.predict(X, True), (mean, np.sqrt(variance)), atol=1e-10)


def test_a_prediction_has_no_seam_between_clusters(cloud):
    line = np.linspace([-2, -1], [2, 1], 40_000)
    model = BlockGP(6).fit(*cloud)
    assert len(np.unique(model.predict_cluster(line))) > 2
    assert np.abs(np.diff(model.predict(line))).max() < 2e-3


def test_intervals_hold_inside_large_gaps_when_position_is_the_only_input():
    months = "1986-07", "1990-03", "1991-02", "1992-12"
    fields = [fit_field("winds", inputs=["position"], time=month) for month in months]
    coverage = [field_scores(field)["coverage"]["Block-GP"] for field in fields]
    assert min(coverage) > 0.9
    assert 0.925 < np.mean(coverage) < 0.97
