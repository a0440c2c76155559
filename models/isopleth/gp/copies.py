"""Rows that are copies of others, as in a scene resampled to finer pixels.

Counted in full, copies pass for evidence, and the fit follows the noise of the rows copied.
"""

import numpy as np
import pandas as pd

from isopleth.gp.kernels import Floats

_STEPS_PER_SPREAD = 20  # with finer steps, near copies often fall on both sides of one


def originals(X: Floats, y: Floats, widths: Floats) -> pd.Series:
    """A key for each row. Copies share one: the same target, and inputs that round alike."""
    steps = np.rint(X * (_STEPS_PER_SPREAD / widths))
    table = np.column_stack([steps, y]) + 0.0  # -0.0 would hash apart from 0.0
    return pd.util.hash_pandas_object(pd.DataFrame(table), index=False)


def distinct_share(X: Floats, y: Floats, widths: Floats, n_rows: int) -> float:
    """The share of `n_rows` rows that are distinct, judged from a random sample of them.

    Those outside the sample are estimated from the ones seen once and twice: Chao's lower bound,
    for sampling without replacement.
    """
    counts = originals(X, y, widths).value_counts(sort=False).to_numpy()
    once, twice, left = np.sum(counts == 1), np.sum(counts == 2), n_rows - len(y)
    unseen = once**2 / (2 * twice + once * len(y) / left) if once and left else 0.0
    return float((len(counts) + unseen) / n_rows)
