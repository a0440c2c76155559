"""How the per-row code is compiled.

A row takes about a microsecond, so counting references to the state's arrays at every call would
double its cost. The functions allocate nothing, and are compiled without Numba's runtime.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from isopleth.compiling import cached_njit

Singles = NDArray[np.float32]
Doubles = NDArray[np.float64]
Record = NDArray[Any]
"""A structured array of one row: named numbers that compiled code can change in place."""
Row = Any
"""A row of a structured array. Compiled code reads its fields as attributes."""

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}

entry = cached_njit(fastmath=False, **_OPTIONS)
"""For a function that Python calls."""

_INLINED: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "forceinline": True}

step = njit(fastmath=False, **_INLINED)
"""For a function that only compiled code calls."""

vectorised = njit(fastmath=True, **_INLINED)
"""For a step whose loops should use SIMD. It must never meet a NaN."""


def record(**fields: float) -> Record:
    """A `Record` with these starting values; an int makes an integer field."""
    return np.array([tuple(fields.values())], [(name, type(v)) for name, v in fields.items()])


def aligned_rows(rows: int, length: int) -> Singles:
    """Zeros that start on a cache line, so that no SIMD load straddles two."""
    room = np.zeros(rows * length + 16, np.float32)
    return room[-room.ctypes.data % 64 // 4 :][: rows * length].reshape(rows, length)


@step
def clip(value: float, limit: float) -> float:
    """`value`, held within plus and minus `limit`."""
    return min(limit, max(-limit, value))
