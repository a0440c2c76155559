"""Keeping the collector out of the way, and giving a closed tab's memory back."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uncollected() -> Iterator[None]:
    """For large imports. They make no garbage, and a tenth of their time goes in looking for it."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
