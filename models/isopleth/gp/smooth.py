"""SPI-GP's mean for a kernel so smooth that neighbours do not screen off the rows beyond them.

Vecchia's factor is then at its worst, but the kernel has low rank, so a few pivots are exact.
"""

from functools import partial, reduce

import numpy as np
from scipy.spatial import KDTree

from isopleth.gp import expert
from isopleth.gp.chunks import slices
from isopleth.gp.kernels import GAUSSIAN, Floats
from isopleth.gp.pivots import Budget, pivoted_cholesky
from isopleth.gp.search import Hyperparameters
from isopleth.progress import Progress
from isopleth.tasks import in_order

_MOST_PIVOTS = 1000
_FINER = 30
"""An expert's pivots stop at 0.2% of the noise, which could leave the mean 1% out."""
_MOST_MISSED = 0.05
"""Of the noise: the variance that the pivots may miss, on rows that they were not chosen from."""
_JUDGED_ROWS = 500


def pivot_weights(
    prior: Hyperparameters, X: Floats, y: Floats, n_jobs: int, progress: Progress
) -> Floats | None:
    """Each row's weight in the mean, 0 but for the pivots. None if too many would be needed."""
    if prior.kernel != GAUSSIAN:
        return None
    finer = prior._replace(noise=prior.noise / _FINER)
    basis = pivoted_cholesky(finer, X, Budget(_MOST_PIVOTS, stop_early=True))._replace(prior=prior)
    last = _statistics(basis, (X[-_JUDGED_ROWS:], y[-_JUDGED_ROWS:]))
    if 1 - last.gram.trace() / last.weight > _MOST_MISSED * prior.noise / prior.signal:
        return None
    blocks = [(X[rows], y[rows]) for rows in slices(len(y))]
    sums = in_order(partial(_statistics, basis), blocks, progress, "Solving", n_jobs=n_jobs)
    fitted, _ = expert.solve(basis, reduce(expert.Statistics.plus, sums), None)
    weights, rows = np.zeros(len(y)), KDTree(prior.scale(X)).query(basis.pivots)[1]
    weights[rows] = fitted.coefficients @ fitted.projection
    return weights


def _statistics(basis: expert.Basis, block: tuple[Floats, Floats]) -> expert.Statistics:
    X, y = block
    return expert.statistics(basis, X, y, np.arange(len(y)), np.ones(len(y)))
