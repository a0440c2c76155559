"""Keeping the collector out of the way, and giving a closed tab's memory back."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Timer

_COLLECTED_SECONDS = 8
"""Panel collects what a closed tab leaves after five."""


@contextmanager
def uncollected() -> Iterator[None]:
    """For large imports. They make no garbage, and a tenth of their time goes in looking for it."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def give_back_soon() -> None:
    """glibc keeps what is freed in an arena for each thread. Have it return that to the system."""
    if platform.libc_ver()[0] == "glibc":
        timer = Timer(_COLLECTED_SECONDS, ctypes.CDLL(None).malloc_trim, [0])
        timer.daemon = True
        timer.start()
