"""Keeping the numerical libraries to one thread."""

from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController


@cache
def _libraries() -> ThreadpoolController:
    import sklearn.base  # noqa: F401  (the controller sees only libraries already loaded)

    return ThreadpoolController()


def single_threaded() -> AbstractContextManager[object]:
    """For small matrices: sums keep their order, and no idle thread spins on a core afterwards."""
    return _libraries().limit(limits=1)
