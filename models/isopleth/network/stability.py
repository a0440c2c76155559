"""How often a link comes back when the record is resampled in blocks of time."""

from functools import partial

import numpy as np
from scipy import sparse

from isopleth.errors import InputError
from isopleth.network.anomalies import Anomalies
from isopleth.network.links import DEFAULT, Method
from isopleth.progress import Progress, silent


def link_stability(
    anomalies: Anomalies,
    lam: float,
    resamples: int = 20,
    *,
    method: Method = DEFAULT,
    seed: int = 0,
    progress: Progress = silent,
) -> sparse.csr_array:
    """At (a, b) with a < b, the share of resamples in which a and b are linked.

    A resample is a random half of the blocks, then the other half. Halves scatter about the
    whole as much as the whole does about the truth.
    """
    if resamples < 2:
        raise InputError(f"Stability needs 2 resamples or more, not {resamples}. Try 20.")
    blocks, random = anomalies.blocks(), seeded(seed)
    halves = [
        np.concatenate([blocks[k] for k in np.sort(half)])
        for _ in range((resamples + 1) // 2)
        for half in random.permutation(len(blocks)).reshape(2, -1)
    ]
    solve = partial(method.pairs, lam)
    found = method.run_samples(solve, anomalies, halves[:resamples], progress, "Resampling")
    return sparse.csr_array(sum(pairs.astype(np.float64) for pairs in found)) / resamples


def seeded(seed: int) -> np.random.Generator:
    """The random numbers of a user's seed."""
    if seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")
    return np.random.default_rng(seed)
