"""One sweep of block coordinate descent on the dual of the graphical lasso.

W, the estimate of the covariance, is kept within the penalty of S. For each node j a lasso
gives beta = argmin b'Wb / 2 - S[j]'b + lam |b|, and row j of W becomes W beta (Friedman,
Hastie and Tibshirani, 2008). Only the rows of W where beta is not zero are read.
"""

import numpy as np

from isopleth.network.lasso import inlined, kernel, recruit, solve_lasso, with_room, working_set

Regressions = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Each node's coefficients on the others, as CSR: data, indices, indptr."""

# Writing a column touches a cache line a row, so columns are written this many at a time.
_BLOCK = 32
_MOST_ROUNDS = 200


@inlined
def _refresh(w: np.ndarray, fresh_to: np.ndarray, row: int, stop: int) -> None:
    """Copy into one row the entries that the rows before `stop` have changed."""
    for column in range(np.uint64(fresh_to[row]), np.uint64(stop)):
        w[row, column] = w[column, row]
    fresh_to[row] = stop


@kernel
def combine_rows(
    matrix: np.ndarray, rows: np.ndarray, weights: np.ndarray, first: int, out: np.ndarray
) -> None:
    """out[first:] = weights @ matrix[rows, first:], four rows to each pass over `out`."""
    start, stop, real = np.uint64(first), np.uint64(len(out)), matrix.dtype.type
    for i in range(start, stop):
        out[i] = 0
    whole = len(rows) - len(rows) % 4
    for k in range(0, whole, 4):
        a, b, c, d = rows[k], rows[k + 1], rows[k + 2], rows[k + 3]
        wa, wb = real(weights[k]), real(weights[k + 1])
        wc, wd = real(weights[k + 2]), real(weights[k + 3])
        for i in range(start, stop):
            out[i] += wa * matrix[a, i] + wb * matrix[b, i] + wc * matrix[c, i] + wd * matrix[d, i]
    for k in range(whole, len(rows)):
        a, wa = rows[k], real(weights[k])
        for i in range(start, stop):
            out[i] += wa * matrix[a, i]


@kernel
def _violations(
    row: np.ndarray, s: np.ndarray, unit: np.ndarray, lam: float, slack: float, excess: np.ndarray
) -> int:
    """Fill `excess` with how far `row` strays beyond the penalty, and count the strays."""
    bound, margin = row.dtype.type(lam), row.dtype.type(slack)
    count = np.int32(0)
    for i in range(len(row)):
        excess[i] = abs(row[i] - s[i]) - bound * unit[i] - margin
        count = np.int32(count + np.int32(excess[i] > 0))
    return int(count)


@kernel
def _relax(old: np.ndarray, new: np.ndarray, relaxation: float) -> float:
    """Move `old` to and past `new`; return the squared distance between them."""
    factor, moved = old.dtype.type(relaxation), old.dtype.type(0)
    for i in range(len(old)):
        step = new[i] - old[i]
        moved += step * step
        old[i] += factor * step
    return moved


@kernel
def grown(array: np.ndarray, size: int) -> np.ndarray:
    """A longer copy, its tail unset."""
    larger = np.empty(size, array.dtype)
    for i in range(len(array)):
        larger[i] = array[i]
    return larger


@kernel
def sweep(
    s: np.ndarray,
    w: np.ndarray,
    unit: np.ndarray,
    lam: float,
    regressions: Regressions,
    relaxation: float,
    slack: float,
    passes: int,
    recruits: int,
) -> tuple[Regressions, np.ndarray, float]:
    """Update every row of `w` in place. The penalty on a pair is lam unit[i] unit[j].

    Each lasso tries `passes` of coordinate descent, and takes on `recruits` nodes at a time.
    Returns the new regressions, each node's residual variance, and the root mean square change,
    which is NaN if `w` is no longer positive definite.
    """
    p = len(s)
    old_beta, old_nodes, old_start = regressions
    betas, members = np.empty(len(old_beta) + p), np.empty(len(old_beta) + p, np.int32)
    start, variance = np.zeros(p + 1, np.int32), np.ones(p)
    row, excess, found = np.empty(p, w.dtype), np.empty(p, w.dtype), np.empty(p, np.uint32)
    fresh_to, work, moved = np.zeros(p, np.int64), working_set(65), 0.0
    for j in range(p):
        size = old_start[j + 1] - old_start[j]
        if size > len(work.nodes):
            work = with_room(work, 0, size)
        for a in range(size):
            work.nodes[a], work.beta[a] = old_nodes[old_start[j] + a], old_beta[old_start[j] + a]
        _refresh(w, fresh_to, j, j)
        for _ in range(_MOST_ROUNDS):
            nodes, gram = work.nodes, work.gram
            for a in range(np.uint64(size)):
                _refresh(w, fresh_to, nodes[a], j)
                work.target[a], work.penalty[a] = s[j, nodes[a]], lam * unit[j] * unit[nodes[a]]
                for b in range(np.uint64(a + 1)):
                    gram[a, b] = gram[b, a] = w[nodes[a], nodes[b]]
            size = solve_lasso(work, size, slack / 2, passes)
            combine_rows(w, nodes[:size], work.beta, 0, row)
            row[j] = 1
            if not _violations(row, s[j], unit, lam * unit[j], slack, excess):
                break
            for a in range(size):
                excess[nodes[a]] = 0
            if size + recruits > len(nodes):
                work = with_room(work, size, size + recruits)
            before, size = size, recruit(work, size, excess, found, recruits)
            if size == before:
                break

        if start[j] + size > len(betas):
            room = 2 * (start[j] + size)
            betas, members = grown(betas, room), grown(members, room)
        start[j + 1], climb = start[j] + size, 0.0
        for a in range(size):
            node, beta = work.nodes[a], work.beta[a]
            members[start[j] + a], betas[start[j] + a] = node, beta
            variance[j] -= beta * row[node]
            climb += beta * (row[node] - w[j, node])
        if not variance[j] > 0:
            return regressions, variance, np.nan
        # W stays positive definite while 2 (r - 1) climb < (2 - r) variance; keep well inside.
        safe = 1 + variance[j] / (variance[j] + 4 * max(climb, 0.0))
        moved += _relax(w[j], row, min(relaxation, safe))
        fresh_to[j] = j + 1
        if (j + 1) % _BLOCK == 0 or j + 1 == p:
            for i in range(p):
                _refresh(w, fresh_to, i, j + 1)
    return (betas[: start[p]], members[: start[p]], start), variance, np.sqrt(moved) / p
