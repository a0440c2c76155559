import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import median_abs_deviation

from isopleth.stream.bandwidth import spread
from isopleth.stream.sketch import QuantileSketch, quantiles

ORDERS = {
    "shuffled": lambda values, rng: rng.permutation(values),
    "ascending": lambda values, rng: values,
    "descending": lambda values, rng: values[::-1],
    "sawtooth": lambda values, rng: np.concatenate([values[i::7] for i in range(7)]),
}


def sketched(*batches, k=256):
    sketch = QuantileSketch(k)
    for batch in batches:
        sketch.add(batch)
    return sketch


@pytest.mark.parametrize("order", ORDERS)
@given(n=st.integers(1, 30_000), k=st.sampled_from([16, 64, 256]))
def test_every_quantile_is_within_the_error_bound(order, n, k):
    sketch = sketched(ORDERS[order](np.arange(float(n)), np.random.default_rng(n)), k=k)
    fractions = np.linspace(0.01, 0.99, 33)
    off = np.abs(quantiles(*sketch.items(), fractions) - (fractions * n - 0.5))
    assert off.max() <= sketch.rank_error + 0.5
    assert sketch.rank_error <= n * max(0, np.log2(n / k)) / (2 * k)
    assert sketch.items()[1].sum() == n


@given(cuts=st.lists(st.integers(0, 3000), max_size=12))
def test_batches_do_not_matter(cuts):
    values = np.random.default_rng(0).normal(size=3000)
    whole, cut = sketched(values, k=16), sketched(*np.split(values, sorted(cuts)), k=16)
    np.testing.assert_array_equal(whole.items(), cut.items())


def test_a_million_values_need_a_few_thousand_places_and_give_their_mad():
    values = np.random.default_rng(0).lognormal(size=1_000_000)
    sketch = sketched(values)
    assert len(sketch.items()[0]) <= 256 * 13
    assert spread(sketch).sigma == pytest.approx(median_abs_deviation(values) / 0.6745, rel=0.02)


def test_a_short_stream_is_exact_and_skips_gaps():
    values = np.random.default_rng(0).normal(size=200)
    found = spread(sketched(np.append(values, np.nan)))
    assert found.median == np.median(values)
    assert found.sigma == pytest.approx(median_abs_deviation(values) / 0.6745)
