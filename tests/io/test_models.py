"""A saved model comes back as it was, and a bad file is refused before compiled code sees it."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone

import isopleth as ip
from tests.io.keep_formats import QUERIES, SAVED, surface

RANDOM = np.random.default_rng(1)
X = np.column_stack([np.arange(1500.0), RANDOM.uniform(0, 360, 1500), RANDOM.normal(size=1500)])
Y = np.sin(X[:, 0] / 40) + X[:, 2] + 0.1 * RANDOM.normal(size=1500)
GAPPY = np.where((np.arange(1500)[:, None] < 20) & [False, False, True], np.nan, X)
KEPT = ["ksrvq", "exact", "lowrank", "block", "spi"]


@pytest.mark.parametrize("method", ["adaptive", "paper"])
@settings(max_examples=12, deadline=None)
@given(cut=st.integers(1, 1499), size=st.sampled_from([1, 33, 200]))
def test_a_resumed_stream_equals_the_unbroken_run(tmp_path_factory, method, cut, size):
    model = ip.KSRVQ(size, method, periods=(0, 360, 0))
    whole = np.array(clone(model).predict_then_learn(GAPPY, Y))
    path = ip.save(model.partial_fit(GAPPY[:cut], Y[:cut]), tmp_path_factory.mktemp("m") / "m.npz")
    resumed = ip.load_model(path).predict_then_learn(GAPPY[cut:], Y[cut:])
    np.testing.assert_array_equal(resumed, whole[:, cut:])


@pytest.mark.parametrize(
    "model",
    [
        ip.ExactGP(length_scale=np.array([50, 900, 3.0]), signal_std=1, noise_std=np.float32(0.1)),
        ip.LowRankGP(rank=20, length_groups=[0, 1, 1]),
        ip.BlockGP(n_clusters=3, rank=15, complement_threshold=0.3),
        ip.BlockGP(n_clusters=1, rank=15),
        ip.SPIGP(),
        ip.SPIGP(method="vecchia"),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_loaded_process_predicts_the_same(model, tmp_path):
    table = pd.DataFrame(X, columns=["day", "lon", "wind"])
    loaded = ip.load_model(ip.save(model.fit(table[:200], Y[:200]), tmp_path / "m.npz"))
    np.testing.assert_array_equal(*(each.predict(table[150:250], True) for each in (loaded, model)))
    np.testing.assert_equal(loaded.get_params(), model.get_params())
    assert list(loaded.feature_names_in_) == list(table)


@pytest.mark.parametrize("name", KEPT)
def test_format_1_still_opens(name):
    predicted = ip.load_model(SAVED / "1" / f"{name}.npz").predict(QUERIES)
    np.testing.assert_allclose(predicted, surface(QUERIES), atol=0.15)


def altered(name, changes, folder):
    with np.load(SAVED / "1" / f"{name}.npz") as saved:
        arrays = dict(saved)
    np.savez(folder / "m.npz", **arrays | {k: change(arrays[k]) for k, change in changes.items()})
    return folder / "m.npz"


@pytest.mark.parametrize("name", KEPT)
def test_any_array_of_another_shape_is_refused(name, tmp_path):
    with np.load(SAVED / "1" / f"{name}.npz") as saved:
        places = list(saved)
    for place in places:
        with pytest.raises(ip.InputError, match=r"m\.npz"):
            ip.load_model(altered(name, {place: lambda array: array[..., :-1]}, tmp_path))


def rewritten(old, new):
    return lambda header: np.frombuffer(header.tobytes().replace(old, new), np.uint8)


@pytest.mark.parametrize(
    ("name", "place", "change"),
    [
        ("ksrvq", "learner_.book.newer", lambda ring: ring + 1),
        ("ksrvq", "learner_.book.older", lambda ring: ring[::-1].copy()),
        ("ksrvq", "learner_.book.size", lambda size: np.array([(31, 30)], size.dtype)),
        ("ksrvq", "learner_.book.standard", lambda values: values * np.nan),
        ("ksrvq", "learner_.widths.current", lambda widths: widths * 1e-30),
        ("ksrvq", "calibration_", lambda values: values.astype(object)),  # needs pickle
        ("ksrvq", "isopleth", rewritten(b'"codebook_size": 30', b'"codebook_size": 64')),
        ("ksrvq", "isopleth", rewritten(b'"KSRVQ"', b'"os.system"')),
        ("ksrvq", "isopleth", rewritten(b'"isopleth_format": 1', b'"isopleth_format": 99')),
        ("block", "gate_.owners", lambda owners: -owners),
        ("spi", "inverse_.1", lambda columns: columns + 1000),
    ],
)
def test_an_altered_file_is_refused(name, place, change, tmp_path):
    with pytest.raises(ip.InputError, match=r"m\.npz"):
        ip.load_model(altered(name, {place: change}, tmp_path))


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.999])
def test_a_cut_file_is_refused(share, tmp_path):
    whole = (SAVED / "1" / "ksrvq.npz").read_bytes()
    (tmp_path / "m.npz").write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(ip.InputError, match="cut short"):
        ip.load_model(tmp_path / "m.npz")


def test_a_model_is_plain_data_and_must_be_fitted(tmp_path):
    with np.load(SAVED / "1" / "ksrvq.npz", allow_pickle=False) as saved:
        assert json.loads(saved["isopleth"].tobytes())["settings"]["codebook_size"] == 30
    with pytest.raises(ip.InputError, match="Fit it first"):
        ip.save(ip.KSRVQ(), tmp_path / "m.npz")
    assert not list(tmp_path.iterdir())
