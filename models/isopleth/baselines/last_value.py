"""The forecast to beat: a station will read what it read last."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.integer]


def last_value(
    y: Floats, keys: list[Codes], moments: Codes | None = None, before: Sequence[Floats] = ()
) -> Floats:
    """For each row, the latest earlier reading with the same key; NaN if there is none at all.

    Each of `keys` is tried in turn, and then any reading. Rows that share one of the ascending
    `moments` do not see each other. If other rows went before these, `before` gives each row their
    last reading for each of its keys, and then their last of all.

    >>> last_value(np.array([1.0, 5.0, 2.0, 6.0]), [np.array([0, 1, 0, 1])])
    array([nan,  1.,  1.,  5.])
    """
    rows = np.arange(len(y))
    moments = rows if moments is None else moments
    guess = np.full(len(y), np.nan)
    for i, key in enumerate((*keys, np.zeros(len(y), np.int8))):
        order = np.argsort(key, kind="stable")
        new_key = np.diff(key[order], prepend=-1) != 0
        new_moment = new_key | (np.diff(moments[order], prepend=-1) != 0)
        latest = np.maximum.accumulate(np.where(np.isfinite(y[order]), rows, -1))
        earlier = np.append(-1, latest)[np.maximum.accumulate(rows * new_moment)]
        found = (earlier >= np.maximum.accumulate(rows * new_key)) & np.isnan(guess[order])
        guess[order[found]] = y[order[earlier[found]]]
        guess = np.where(np.isnan(guess), before[i], guess) if before else guess
    return guess


def codes(*columns: NDArray[np.generic]) -> Codes:
    """Number the distinct combinations of the columns' values, in order of first appearance."""
    combined = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        numbers, values = pd.factorize(column, use_na_sentinel=False)
        combined = pd.factorize(combined * len(values) + numbers)[0]
    return combined
