"""The exact split of a graphical lasso into independent problems.

The solution's components are those of the graph |S| > lam (Mazumder and Hastie, 2012).
"""

import numpy as np
from scipy import sparse

from isopleth.network.certificate import Problem
from isopleth.network.lasso import kernel

# A problem has a fixed cost of a few milliseconds, so small components are solved together.
_BATCH_NODES = 96
# A task costs as much again, so it takes batches until it has this many nodes.
_TASK_NODES = 256

Group = tuple[Problem, sparse.csr_array | None]
"""All that a task needs to solve some nodes: their problem, and perhaps a precision to start at."""


@kernel
def component_labels(covariance: np.ndarray, lam: float) -> np.ndarray:
    """For each node, the first node of its component in the graph |S| > lam."""
    p = len(covariance)
    labels, waiting, stack = np.empty(p, np.int64), np.arange(p), np.empty(p, np.int64)
    left = p
    while left:
        first = stack[0] = waiting[0]
        labels[first], depth = first, 1
        while depth:
            depth -= 1
            node, kept = stack[depth], 0
            for k in range(left):
                other = waiting[k]
                if abs(covariance[node, other]) > lam and other != first:
                    labels[other], stack[depth] = first, other
                    depth += 1
                elif other != first:
                    waiting[kept] = other
                    kept += 1
            left = kept
    return labels


def split(covariance: np.ndarray, lam: float) -> list[np.ndarray]:
    """Groups of nodes that can be solved apart. Nodes in no group have no links."""
    labels = component_labels(covariance, lam)
    sizes = np.bincount(labels)
    firsts = np.flatnonzero(sizes > 1)
    batch_of, batch, filled = np.full(len(sizes), -1), -1, _BATCH_NODES
    for first in firsts[np.argsort(sizes[firsts], kind="stable")]:
        if filled + sizes[first] > _BATCH_NODES:
            batch, filled = batch + 1, 0
        batch_of[first], filled = batch, filled + sizes[first]
    batches = batch_of[labels]
    return [np.flatnonzero(batches == each) for each in range(batch + 1)]


def in_tasks(groups: list[np.ndarray]) -> list[list[np.ndarray]]:
    """The groups of `split`, shared out so that each task is worth starting. The longest leads."""
    tasks: list[list[np.ndarray]] = []
    for group in groups:
        if not tasks or sum(map(len, tasks[-1])) >= _TASK_NODES:
            tasks.append([])
        tasks[-1].append(group)
    return tasks[::-1]


def scaled(matrix: sparse.csr_array, scale: np.ndarray) -> sparse.csr_array:
    """Entry (i, j) times scale[i] scale[j]."""
    factors = np.repeat(scale, np.diff(matrix.indptr)) * scale[matrix.indices]
    return sparse.csr_array(
        (matrix.data * factors, matrix.indices.copy(), matrix.indptr.copy()), matrix.shape
    )


@kernel
def _correlation_among(covariance: np.ndarray, nodes: np.ndarray, unit: np.ndarray) -> np.ndarray:
    block = np.empty((len(nodes), len(nodes)))
    for a in range(len(nodes)):
        for b in range(len(nodes)):
            block[a, b] = covariance[nodes[a], nodes[b]] * (unit[a] * unit[b])
        block[a, a] = 1.0
    return block


def scatter(
    covariance: np.ndarray, lam: float, start: sparse.csr_array | None, nodes: np.ndarray
) -> Group:
    """One group's own problem and start, scaled to unit variances."""
    unit = covariance.diagonal()[nodes] ** -0.5
    as_given = len(nodes) == len(covariance) and (unit == 1).all()
    block = covariance if as_given else _correlation_among(covariance, nodes.astype("u4"), unit)
    guess = None if start is None else scaled(start[nodes][:, nodes], 1 / unit)
    return Problem(block, unit, float(lam)), guess
