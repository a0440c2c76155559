"""Blocks of time, and the bootstrap over them."""

import numpy as np
from numpy.typing import NDArray

from isopleth import scores
from isopleth.stream.compiled import Doubles

BOOTSTRAP_BLOCKS, FEWEST_BLOCKS, RESAMPLES = 50, 8, 2000


def time_blocks(times: NDArray[np.generic], count: int) -> NDArray[np.intp]:
    """Number at most `count` blocks of about equal rows. The rows of one time stay together."""
    _, moment, rows = np.unique(times, return_inverse=True, return_counts=True)
    block = (np.cumsum(rows) - rows) * count // max(len(times), 1)
    return np.unique(block, return_inverse=True)[1][moment]


def difference_intervals(
    times: NDArray[np.generic], observed: Doubles, mean: Doubles, reference: Doubles
) -> Doubles:
    """95% intervals on NRMSE, std AE and SMAPE less the reference's, one row each.

    Errors that are close in time are alike, so whole blocks are drawn, the same for both methods.
    With too few times to draw from, the intervals are NaN.
    """
    block = time_blocks(times, BOOTSTRAP_BLOCKS)
    rows = np.bincount(block)
    if len(rows) < FEWEST_BLOCKS:
        return np.full((3, 2), np.nan)
    equally = np.full(len(rows), 1 / len(rows))
    draws = np.random.default_rng(0).multinomial(len(rows), equally, RESAMPLES)

    def average(values: Doubles) -> Doubles:
        return draws @ np.bincount(block, values) / (draws @ rows)

    def variance(values: Doubles) -> Doubles:
        centred = values - values.mean()
        return np.maximum(average(centred**2) - average(centred) ** 2, 0)

    def resampled(guess: Doubles) -> Doubles:
        error, spread = np.abs(observed - guess), variance(observed)
        nmse = average(error**2) / np.where(spread > 0, spread, np.nan)
        smape = np.array([scores.smape(observed[each], guess[each]) for each in members])
        return np.array([nmse**0.5, variance(error) ** 0.5, average(smape[block])])

    members = np.split(np.argsort(block, kind="stable"), np.cumsum(rows)[:-1])
    return np.quantile(resampled(mean) - resampled(reference), [0.025, 0.975], axis=1).T
