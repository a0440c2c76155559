"""Vecchia's sparse inverse kernel: in a random order, each row depends on a few earlier ones.

Points are in length scales, and variances are relative to the signal's.
"""

import math
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize
from scipy.spatial import KDTree

from isopleth.gp.chunks import sample_rows, slices
from isopleth.gp.kernels import Floats, apply_kernel, compiled, squared_distances
from isopleth.gp.search import Hyperparameters
from isopleth.progress import Progress
from isopleth.tasks import in_order

Neighbours = NDArray[np.int32]
"""Row numbers, nearest first, padded with -1."""

_BLOCK_ROWS = 8192
_GROWTH = 1.2
_JUDGED_ROWS = 1500
_MOST_TRIALS = 45


def nearest(tree: KDTree, queries: Floats, count: int) -> Neighbours:
    """Each query's nearest rows."""
    return tree.query(queries, min(count, tree.n))[1].reshape(len(queries), -1).astype(np.int32)


def earlier_neighbours(points: Floats, count: int, n_jobs: int, progress: Progress) -> Neighbours:
    """The nearest earlier rows of each row, found in trees that grow by a fifth at a time."""
    edges = [0, min(count + 1, len(points))]
    while edges[-1] < len(points):
        edges.append(min(math.ceil(edges[-1] * _GROWTH), len(points)))

    stages = [slice(*pair) for pair in pairwise(edges)]
    find = partial(_stage_neighbours, points, count)
    blocks = in_order(find, stages, progress, "Finding neighbours", n_jobs=n_jobs)
    return np.concatenate(list(blocks))


def _stage_neighbours(points: Floats, count: int, stage: slice) -> Neighbours:
    found = np.full((stage.stop - stage.start, count), -1, dtype=np.int32)
    tree = KDTree(points[: stage.stop], balanced_tree=False)
    # In the tree's own order, one query finds in the cache what the last one loaded.
    rows = tree.indices[tree.indices >= stage.start]
    for block in slices(len(rows), _BLOCK_ROWS):
        own = rows[block]
        _keep_earlier(own, nearest(tree, points[own], count + count // 4 + 2), stage.start, found)
    return found


def inverse_factor(
    kernel: int,
    nugget: float,
    points: Floats,
    neighbours: Neighbours,
    n_jobs: int,
    progress: Progress,
) -> sparse.csr_array:
    """The lower triangle U for which U'U approximates the inverse of K + nugget I."""
    n, count = neighbours.shape
    values = np.empty((n, count + 1))
    blocks = [(rows, neighbours[rows]) for rows in slices(n, _BLOCK_ROWS)]
    build = partial(_factor_rows, kernel, nugget, points)
    built = in_order(build, blocks, progress, "Building the sparse inverse", n_jobs=n_jobs)
    for (rows, _), block in zip(blocks, built, strict=True):
        values[rows] = block
    columns = np.column_stack([np.arange(n, dtype=np.int32), np.maximum(neighbours, 0)])
    starts = np.arange(0, values.size + 1, count + 1, dtype=np.int32)
    return sparse.csr_array((values.ravel(), columns.ravel(), starts), shape=(n, n))


def _factor_rows(
    kernel: int, nugget: float, points: Floats, block: tuple[slice, Neighbours]
) -> Floats:
    rows, neighbours = block
    weights, missed = krige(kernel, nugget, points, points[rows], neighbours)
    return np.column_stack([np.ones(len(weights)), -weights]) / np.sqrt(missed + nugget)[:, None]


def refine(
    prior: Hyperparameters, X: Floats, y: Floats, neighbours: Neighbours, progress: Progress
) -> Hyperparameters:
    """Tune the noise and a common factor on the lengths, on a sample of the Vecchia likelihood.

    The search's few rows lie far apart. Close neighbours show the noise and the fine structure.
    """
    points, rows = prior.scale(X), sample_rows(len(y), _JUDGED_ROWS, 0)
    used, places = np.unique(neighbours[rows], return_inverse=True)
    near = np.where(neighbours[rows] < 0, -1, places).astype(np.int32)
    known, values, observed = points[used], y[used][near] - prior.mean, y[rows] - prior.mean
    signals: dict[bytes, float] = {}

    def objective(logs: Floats) -> float:
        progress(min(len(signals) / _MOST_TRIALS, 1.0), "Tuning length scales")
        factor, ratio = np.exp(logs)
        weights, missed = krige(prior.kernel, ratio, known / factor, points[rows] / factor, near)
        errors = observed - np.sum(weights * values, axis=1)
        signal = max(float(np.mean(errors**2 / (missed + ratio))), 1e-6 * prior.signal)
        signals[logs.tobytes()] = signal
        return float(np.log(signal) + np.mean(np.log(missed + ratio)))

    start = np.log([1.0, np.clip(prior.noise / prior.signal, 1e-6, 1e2)])
    simplex = start - np.array([[0.0, 0.0], [0.5, 0.0], [0.0, 1.0]])
    options = {"initial_simplex": simplex, "maxfev": _MOST_TRIALS, "xatol": 0.2, "fatol": 1e-3}
    bounds = [(-6.0, 3.0), (np.log(1e-7), np.log(1e3))]
    logs = minimize(objective, start, method="Nelder-Mead", bounds=bounds, options=options).x
    signal, (factor, ratio) = signals[logs.tobytes()], np.exp(logs)
    return prior._replace(lengths=prior.lengths * factor, signal=signal, noise=signal * ratio)


@compiled
def krige(
    kernel: int, nugget: float, points: Floats, queries: Floats, neighbours: Neighbours
) -> tuple[Floats, Floats]:
    """The best weights w on each query's neighbours, and k** - 2w'k* + w'(K + nugget I)w."""
    count = neighbours.shape[1]
    weights, missed = np.zeros(neighbours.shape), np.empty(len(queries))
    columns, matrix = np.zeros((points.shape[1], count + 1)), np.zeros((count, count + 1))
    for query in range(len(queries)):
        size = 0
        while size < count and neighbours[query, size] >= 0:
            for axis in range(len(columns)):
                columns[axis, size] = points[neighbours[query, size], axis]
            size += 1
        for axis in range(len(columns)):
            columns[axis, count] = queries[query, axis]
        for j in range(size):
            squared_distances(points[neighbours[query, j]], columns, matrix[j])
        apply_kernel(kernel, matrix.reshape(-1))
        missed[query] = max(1.0 - _solve(matrix, size, nugget, weights[query]), 0.0)
    return weights, missed


@compiled
def _solve(matrix: Floats, size: int, nugget: float, weights: Floats) -> float:
    """Eliminate the upper triangle of [K + nugget I | k*], fill the weights, and return w'k*."""
    last, explained = matrix.shape[1] - 1, 0.0
    for j in range(size):
        matrix[j, j] = max(matrix[j, j] + nugget, 0.5 * nugget)
        inverse = 1.0 / matrix[j, j]
        for i in range(j + 1, size):
            multiple = matrix[j, i] * inverse
            for k in range(np.uint64(i), np.uint64(last + 1)):  # unsigned, to vectorise
                matrix[i, k] -= multiple * matrix[j, k]
        explained += matrix[j, last] ** 2 * inverse
    for j in range(size - 1, -1, -1):
        total = matrix[j, last]
        for i in range(j + 1, size):
            total -= matrix[j, i] * weights[i]
        weights[j] = total / matrix[j, j]
    return explained


@compiled
def _keep_earlier(
    rows: NDArray[np.intp], candidates: Neighbours, first: int, found: Neighbours
) -> None:
    for i, row in enumerate(rows):
        size = 0
        for candidate in candidates[i]:
            if candidate < row and size < found.shape[1]:
                found[row - first, size] = candidate
                size += 1
