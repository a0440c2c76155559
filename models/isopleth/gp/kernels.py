"""The kernels that every model shares, as functions of squared distance in length scales.

The loops run along the last axis and call no library function, so they compile to vector code.
"""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from isopleth.compiling import cached_njit
from isopleth.errors import unknown

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]

KERNELS = ("gaussian", "matern32", "matern52")
GAUSSIAN, MATERN32, MATERN52 = range(3)

compiled = cached_njit(nogil=True, error_model="numpy", fastmath={"contract", "nnan", "nsz"})

_LOG_2 = math.log(2.0)
_TAYLOR = tuple(1.0 / math.factorial(power) for power in range(11, -1, -1))
# Products of smaller numbers could be subnormal, which processors handle very slowly.
_LARGEST_DECAY = 100.0


def kernel_code(name: str) -> int:
    """The number that stands for a kernel in compiled code and in fitted state."""
    if name not in KERNELS:
        raise unknown("kernel", name, KERNELS)
    return KERNELS.index(name)


@intrinsic
def _float_from_bits(typing_context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(types.float64))

    return types.float64(types.int64), generate


@compiled
def decay(x: float) -> float:
    """exp(-x) for x >= 0, to 14 digits. The C library's exp would stop a loop vectorising."""
    x = min(x, _LARGEST_DECAY)
    halvings = np.int32(x * (1.0 / _LOG_2) + 0.5)
    rest = halvings * _LOG_2 - x
    c = _TAYLOR
    series = ((((c[0] * rest + c[1]) * rest + c[2]) * rest + c[3]) * rest + c[4]) * rest + c[5]
    series = ((((series * rest + c[6]) * rest + c[7]) * rest + c[8]) * rest + c[9]) * rest + c[10]
    power: float = _float_from_bits((1023 - np.int64(halvings)) << 52)  # type: ignore[call-arg]
    return (series * rest + c[11]) * power


@compiled
def apply_kernel(kernel: int, values: Floats) -> None:
    """Turn a row of squared distances into correlations, in place."""
    if kernel == GAUSSIAN:
        for i in range(len(values)):
            values[i] = decay(0.5 * values[i])
    else:
        twice_order, quadratic = (3.0, 0.0) if kernel == MATERN32 else (5.0, 1.0 / 3.0)
        for i in range(len(values)):
            r = min(math.sqrt(twice_order * values[i]), _LARGEST_DECAY)
            values[i] = (1.0 + r + quadratic * r * r) * decay(r)


@compiled
def squared_distances(point: Floats, columns: Floats, out: Floats) -> None:
    """Fill `out` with the squared distance from a point to each column."""
    for i in range(len(out)):
        out[i] = 0.0
    for axis in range(len(point)):
        centre, values = point[axis], columns[axis]
        for i in range(len(out)):
            out[i] += (values[i] - centre) ** 2


@compiled
def correlation(kernel: int, points: Floats, columns: Floats) -> Floats:
    """The kernel between the rows of `points` and the columns of `columns`, both scaled."""
    out = np.empty((len(points), columns.shape[1]))
    for row in range(len(points)):
        squared_distances(points[row], columns, out[row])
        apply_kernel(kernel, out[row])
    return out


@compiled
def matern_slope(kernel: int, points: Floats, columns: Floats) -> Floats:
    """-2 dk/d(r²). Times an input's share of r², it is the derivative by that log length."""
    out = np.empty((len(points), columns.shape[1]))
    twice_order, constant, linear = (3.0, 3.0, 0.0) if kernel == MATERN32 else (5.0, 5 / 3, 5 / 3)
    for row in range(len(points)):
        values = out[row]
        squared_distances(points[row], columns, values)
        for i in range(len(values)):
            r = math.sqrt(twice_order * values[i])
            values[i] = (constant + linear * r) * decay(r)
    return out


def as_columns(points: Floats) -> Floats:
    """Points laid out one input per row, as the kernels want their second argument."""
    return np.ascontiguousarray(points.T)
