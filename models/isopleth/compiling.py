"""Numba's cache, made safe for an upgraded or a read-only install."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from numba import njit


def cached_njit(**options: Any) -> Callable[[Any], Any]:
    """`njit(cache=True)`, which also notices a change in another file that the function calls.

    Where neither the install nor the user's cache can be written to, each process compiles anew.
    """

    def decorate(function: Any) -> Any:
        # Numba checks the function's own file only, and names the cache after `__qualname__`.
        function.__qualname__ += f"_{_digest(sys.modules[function.__module__])}"
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:
            return njit(**options)(function)

    return decorate


@cache
def _digest(module: ModuleType) -> str:
    """Of a module's source, and that of the package's modules which it takes names from."""
    package = module.__name__.partition(".")[0]
    used = {inspect.getmodule(value) for value in vars(module).values()} - {None, module}
    digests = sorted(
        _digest(other)
        for other in used
        if other and other.__name__.startswith(f"{package}.") and not hasattr(other, "__path__")
    )
    source = Path(inspect.getfile(module)).read_bytes()
    return hashlib.sha256(source + "".join(digests).encode()).hexdigest()[:8]
