"""A replay in batches gives the numbers and the files of a replay in memory."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import isopleth as ip
from isopleth.io import batches as batching
from isopleth.stream.replay import runs


def survey(rows, seed=0):
    """Casts across the dateline, with gaps, unnamed stations, and longer names later on."""
    random = np.random.default_rng(seed)
    site = random.integers(0, 2 + np.arange(rows) // 20)
    hours = random.choice([0, 0, 0, 24], rows).cumsum() + np.where(np.arange(rows) > 99, 0.25, 0)
    frame = pd.DataFrame(
        {
            "time": pd.Timestamp("2019-01-01") + pd.to_timedelta(hours, unit="h"),
            "station": ["Ø" * each for each in site],
            "lat": site * 1.5 + random.choice([-0.04, 0.04, 0.06], rows),
            "lon": 178.5 + site,
            "depth": random.choice([-0.2, 0.0, 10.0, 10.2, np.nan], rows),
            "air": random.normal(size=rows).round(2),
        }
    )
    sst = (site + frame["air"] + random.normal(size=rows)).round(2)
    return frame.assign(**{"sst [°C]": sst.mask(random.random(rows) < 0.2)})


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.setattr(batching, "BATCH_BYTES", 3000)
    survey(300).to_csv(tmp_path / "casts.csv", index=False)
    return tmp_path / "casts.csv"


@settings(max_examples=12)
@given(
    seed=st.integers(0, 99),
    size=st.integers(300, 1500),
    absent=st.sets(st.sampled_from(["station", "depth"])),
    until=st.sampled_from([None, "2019-01-12"]),
    method=st.sampled_from(["adaptive", "paper"]),
)
def test_how_the_rows_are_cut_changes_no_number(
    tmp_path_factory, seed, size, absent, until, method
):
    path = tmp_path_factory.mktemp("replay") / "casts.csv"
    survey(80, seed).drop(columns=absent).to_csv(path, index=False)
    asked = {"codebook_size": 20, "until": until, "method": method}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batching, "BATCH_BYTES", size)
        with ip.read_batches(path) as batches:
            assert batches.first.sizes["obs"] < batches.rows
            run = xr.concat(list(runs(batches, "sst", ["air"], **asked)), "obs")
    xr.testing.assert_identical(run, ip.replay(path, "sst", ["air"], **asked))


@pytest.mark.parametrize("suffix", [".nc", ".csv", ".zarr"])
def test_the_scores_and_the_file_are_those_of_a_replay_in_memory(table, suffix):
    saved, expected = table.with_name("run" + suffix), table.with_name("whole" + suffix)
    run = ip.replay(table, "sst", ["air"])
    with ip.read_batches(table) as batches:
        outcome = ip.replay_batches(batches, "SST", ["air"], output=saved)
    pd.testing.assert_frame_equal(outcome.scores, ip.replay_scores(run), rtol=1e-12)
    assert outcome.surprising == run["surprising"].sum()
    if suffix == ".nc":
        ip.save(run, expected)
        xr.testing.assert_identical(xr.load_dataset(saved), xr.load_dataset(expected))
    elif suffix == ".csv":
        assert saved.read_bytes() == ip.save(run, expected).read_bytes()
    else:
        xr.testing.assert_equal(xr.open_zarr(saved), run)


def test_batches_opened_in_any_order_are_not_replayed_out_of_order(table, monkeypatch):
    monkeypatch.setattr(batching, "free_bytes", lambda: 0)
    survey(300)[::-1].to_csv(table, index=False)
    with (
        ip.read_batches(table, any_order=True) as batches,
        pytest.raises(ip.InputError, match="out of time order"),
    ):
        ip.replay_batches(batches, "sst")


@pytest.mark.parametrize("name", ["run.nc", "run.csv"])
def test_cancelling_half_way_leaves_the_earlier_file_and_nothing_else(table, name):
    saved, seen = table.with_name(name), []
    saved.write_text("earlier")

    def progress(fraction, step):
        seen.append(fraction)
        if fraction > 0.5:
            raise KeyboardInterrupt

    with ip.read_batches(table) as batches, pytest.raises(KeyboardInterrupt):
        ip.replay_batches(batches, "sst", output=saved, overwrite=True, progress=progress)
    assert seen == sorted(seen)
    assert 0.5 < seen[-1] < 1
    assert saved.read_text() == "earlier"
    assert sorted(table.parent.iterdir()) == [table, saved]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of a file")
def test_a_disk_that_fills_leaves_no_file(tmp_path):
    code = """
import resource, sys, numpy as np, xarray as xr, pathlib
from isopleth import InputError
from isopleth.io.appending import appending
values = "obs", np.random.default_rng(0).random(5000)
times = "obs", np.arange(5000).astype("M8[s]")
batch = xr.Dataset({"v": values}, {"time": times, "lat": values, "lon": values})
resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))
for name in ("run.nc", "run.csv"):
    try:
        with appending(pathlib.Path(name)) as append:
            for _ in range(40):
                append(batch)
    except InputError as error:
        print(error)
"""
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed.count("could not be written (File too large)") == 2
    assert not list(tmp_path.iterdir())
