"""The graphical lasso of a kernel, in overlapping blocks, so that the kernel is never whole.

A row's links reach only rows near it, so its block and a margin around that nearly decide them.
"""

from functools import partial

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from isopleth.gp.exact import noisy_correlation
from isopleth.gp.kernels import Floats, Integers
from isopleth.gp.search import Hyperparameters
from isopleth.network.glasso import graphical_lasso
from isopleth.progress import Progress
from isopleth.tasks import run_each

DENSE_ROWS = 1500
"""The most rows whose kernel is held at once."""


def lasso_inverse(
    prior: Hyperparameters, points: Floats, lam: float, n_jobs: int, progress: Progress
) -> sparse.csr_array:
    """A sparse inverse of K + σ²I over the signal variance, for points in length scales."""
    everything = np.arange(len(points))
    blocks = [everything] if len(points) <= DENSE_ROWS else _halved(points, everything)
    solve = partial(_block_rows, prior, points, lam)
    rows = run_each(solve, blocks, progress, "Building the sparse inverse", n_jobs=n_jobs)
    inverse = sparse.vstack(rows, format="csr")[np.argsort(np.concatenate(blocks))]
    return sparse.csr_array((inverse + inverse.T) / 2)


def _halved(points: Floats, rows: Integers) -> list[Integers]:
    """Compact blocks, small enough to leave most of the room to their margins."""
    if len(rows) <= DENSE_ROWS // 3:
        return [rows]
    along = points[rows, np.ptp(points[rows], axis=0).argmax()]
    halves = np.array_split(rows[along.argsort(kind="stable")], 2)
    return [block for half in halves for block in _halved(points, half)]


def _block_rows(
    prior: Hyperparameters, points: Floats, lam: float, own: Integers, progress: Progress
) -> sparse.csr_array:
    away = KDTree(points[own]).query(points)[0]
    away[own] = -1.0  # before any copies of them
    near = np.sort(away.argsort(kind="stable")[:DENSE_ROWS])
    matrix = noisy_correlation(prior, points[near])
    precision = graphical_lasso(matrix, lam * matrix[0, 0], progress=progress).precision
    kept = sparse.csr_array(precision)[near.searchsorted(own)]
    return sparse.csr_array((kept.data, near[kept.indices], kept.indptr), (len(own), len(points)))
