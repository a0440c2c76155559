"""A write that fails leaves the earlier result, and nothing else."""

import os
import resource
import signal
from contextlib import contextmanager

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import isopleth as ip
from isopleth.io import tiles

FORMATS = [".zarr", ".nc", ".tif", ".csv"]


def grid(seed, side=300):
    coords = dict.fromkeys(["lat", "lon"], np.linspace(0, 20, side))
    values = np.random.default_rng(seed).random((side, side), np.float32)
    return xr.Dataset({"v": (("lat", "lon"), values)}, coords).chunk(140)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@contextmanager
def room_for(size):
    """The system refuses to write past this size, as it does on a full disk."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(size), usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@pytest.mark.parametrize("suffix", FORMATS)
def test_ctrl_c_keeps_the_earlier_result(tmp_path, suffix):
    path = ip.save(grid(0, 20), tmp_path / f"a{suffix}")
    before = contents(tmp_path)

    def interrupt(fraction, step):
        if fraction > 0.3:
            os.kill(os.getpid(), signal.SIGINT)

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        ip.save(grid(1), path, overwrite=True, progress=interrupt)
    signal.signal(signal.SIGINT, usual)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("suffix", FORMATS[:3])
@pytest.mark.parametrize("share", [0.0, 0.01, 0.5, 0.999])
def test_running_out_of_room_at_any_point_is_reported(tmp_path, suffix, share):
    path = ip.save(grid(0), tmp_path / f"a{suffix}")
    before = contents(tmp_path)
    largest = max(len(each or b"") for each in before.values())
    message = r"could not be written \(File too large\).* earlier one is unchanged"
    with pytest.raises(ip.InputError, match=message), room_for(share * largest):
        ip.save(grid(0), path, overwrite=True)
    assert contents(tmp_path) == before


def test_a_full_disk_is_named(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ip.InputError, match="because the disk is full"):
        ip.save(grid(0, 20), tmp_path / "a.zarr")
    assert not contents(tmp_path)


def test_a_store_replaces_a_store_when_asked_and_no_other_folder(tmp_path):
    path = ip.save(grid(0, 20).rename(v="old"), tmp_path / "a.zarr")
    with pytest.raises(ip.InputError, match="already exists"):
        ip.save(grid(1, 20), path)
    ip.save(grid(1, 20), path, overwrite=True)
    xr.testing.assert_equal(ip.read_grid(path), grid(1, 20))
    assert list(tmp_path.iterdir()) == [path]

    def make_folder(fraction, step):
        (tmp_path / "b.zarr" / "thesis").mkdir(parents=True, exist_ok=True)

    for _ in "during the write", "before it":
        with pytest.raises(ip.InputError, match="not a Zarr store"):
            ip.save(grid(1, 20), tmp_path / "b.zarr", overwrite=True, progress=make_folder)
        assert (tmp_path / "b.zarr" / "thesis").is_dir()


def test_an_input_that_has_gone_is_not_blamed_on_the_output(tmp_path):
    def gone(block):
        raise FileNotFoundError(2, "No such file")

    data = grid(0)
    data["v"].data = data["v"].data.map_blocks(gone, meta=np.empty((0, 0)))
    with pytest.raises(ip.InputError, match="the input could not be read"):
        ip.save(data, tmp_path / "a.nc")


@given(
    st.lists(st.lists(st.integers(1, 4), min_size=1, max_size=4), min_size=1, max_size=3),
    st.integers(1, 60),
)
def test_tiles_cover_an_array_once_and_split_no_chunk(chunks, most):
    shape, dims = [sum(each) for each in chunks], "abc"[: len(chunks)]
    values = np.arange(np.prod(shape)).reshape(shape)
    data = xr.Dataset({"v": (list(dims), values)}).chunk(
        dict(zip(dims, map(tuple, chunks), strict=True))
    )
    sizes, seen = tiles.tile_sizes(data, dims, most), np.zeros(shape, int)
    for lengths, stored in zip(sizes.values(), chunks, strict=True):
        assert set(np.cumsum(lengths)) <= set(np.cumsum(stored))
    for window, tile in tiles.cut(data, sizes):
        assert tile["v"].size <= max(most, np.prod([max(each) for each in chunks]))
        np.testing.assert_array_equal(tiles.read(tile)["v"], values[window])
        seen[window] += 1
    assert (seen == 1).all()
