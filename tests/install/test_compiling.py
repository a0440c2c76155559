import importlib
import sys

import pytest

_CALLER = """
from isopleth.compiling import cached_njit
from kernels.callee import constant

@cached_njit()
def call():
    return constant()
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Import a kernel afresh, as a new process would, with this constant in the file it calls."""
    (package := tmp_path / "kernels").mkdir()
    (package / "caller.py").write_text(_CALLER)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")

    def started(constant):
        source = f"import numba\n@numba.njit\ndef constant(): return {constant}\n"
        (package / "callee.py").write_text(source)
        importlib.invalidate_caches()
        for name in "kernels", "kernels.caller", "kernels.callee":
            sys.modules.pop(name, None)
        return importlib.import_module("kernels.caller").call

    return started


def loaded_from_disk(kernel):
    kernel()
    return bool(kernel.stats.cache_hits)


def test_a_kernel_is_cached_until_a_file_that_it_calls_changes(start):
    assert [loaded_from_disk(start(1)) for _ in range(2)] == [False, True]
    assert start(2)() == 2


@pytest.mark.skipif(sys.platform != "linux", reason="XDG_CACHE_HOME is Linux's")
@pytest.mark.parametrize("has_user_cache", [True, False])
def test_a_read_only_install_uses_the_user_s_cache_or_none(
    start, tmp_path, monkeypatch, has_user_cache
):
    # A file in a folder's place stops even root.
    (blocked := tmp_path / "kernels/__pycache__").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache" if has_user_cache else blocked))
    assert [loaded_from_disk(start(1)) for _ in range(2)] == [False, has_user_cache]
