"""Keeping the numerical libraries to one thread."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController

_lock, _blas_limit, _holders = threading.RLock(), ExitStack(), 0


@lru_cache(1)
def _loaded(n_modules: int) -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (it has a BLAS of its own)

    return ThreadpoolController()


def _libraries(kind: str) -> ThreadpoolController:
    """The search takes milliseconds and sees only what is loaded, so it is redone after imports."""
    return _loaded(len(sys.modules)).select(user_api=kind)


@contextmanager
def single_threaded() -> Iterator[None]:
    """For small matrices: sums keep their order, and no idle thread spins on a core afterwards.

    OpenMP's limit belongs to a thread. BLAS has one for the process, lifted by the last to leave.
    """
    global _holders
    with _lock:
        if not _holders:
            _blas_limit.enter_context(_libraries("blas").limit(limits=1))
        _holders += 1
    try:
        with _libraries("openmp").limit(limits=1):
            yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _blas_limit.close()
