"""Neighbourhood selection (Meinshausen and Bühlmann, 2006): a lasso for each node.

It works from the node-by-time array, so memory is linear in the number of nodes. A block of
nodes alternates between small exact lassos and one matrix product, which checks every other node
that `bundles` cannot rule out.
"""

from functools import partial

import numpy as np
from scipy import sparse

from isopleth.errors import unknown
from isopleth.network.bundles import Bundles, bundled
from isopleth.network.glasso import check_lam
from isopleth.network.lasso import kernel, recruit, solve_lasso, with_room, working_set
from isopleth.network.sweep import Regressions, combine_rows, grown
from isopleth.progress import Progress, part, silent
from isopleth.tasks import run_each

RULES = ("and", "or")
_BLOCK = 192
_RECRUITS = 16
# Between products, a node's lasso is solved on about this many of its likeliest neighbours.
_POOL = 192
_MOST_ROUNDS = 200
# Past this share of the nodes, copying out their series costs more than it saves.
_MOST_GATHERED = 0.5


def neighbourhood_selection(
    series: np.ndarray,
    lam: float,
    *,
    rule: str = "and",
    tol: float = 1e-3,
    progress: Progress = silent,
) -> sparse.csr_array:
    """Symmetric partial correlations of `series`: a row a node, of zero mean and unit length.

    A pair is linked if both of its lassos choose it (`rule="and"`), or if either does ("or").
    """
    if rule not in RULES:
        raise unknown("rule", rule, RULES)
    betas, spread = node_regressions(series, lam, tol, progress)
    # Each of a pair's two regressions estimates the partial correlation; take their mean.
    half = sparse.diags_array(0.5 / spread) @ betas @ sparse.diags_array(spread)
    links = half + half.T
    if rule == "and":
        links = links.multiply((half != 0).multiply(half.T != 0))
    links = sparse.csr_array(links)
    np.clip(links.data, -1, 1, out=links.data)
    return links


def node_regressions(
    series: np.ndarray, lam: float, tol: float = 1e-3, progress: Progress = silent
) -> tuple[sparse.csr_array, np.ndarray]:
    """Row j minimises |x[j] - b x|^2 / 2 + lam |b| to a KKT residual of `tol`; and |residual|."""
    check_lam(lam)
    series = np.ascontiguousarray(series, np.float32)
    bundles = bundled(series, part(progress, 0, 0.1))
    order = bundles.order()
    blocks = np.array_split(order, -(-len(order) // _BLOCK))
    regress = partial(_regress_block, series, bundles, float(lam), tol)
    betas, spreads = zip(*run_each(regress, blocks, part(progress, 0.1, 1), "Solving"), strict=True)
    back = np.argsort(order)
    return sparse.vstack(betas, format="csr")[back], np.maximum(np.concatenate(spreads)[back], 1e-6)


def _regress_block(
    series: np.ndarray,
    bundles: Bundles,
    lam: float,
    tol: float,
    nodes: np.ndarray,
    progress: Progress,
) -> tuple[sparse.csr_array, np.ndarray]:
    residuals, unsettled = series[nodes], np.ones(len(nodes), np.bool_)
    betas: Regressions = np.empty(0), np.empty(0, np.int32), np.zeros(len(nodes) + 1, np.int32)
    for done in range(_MOST_ROUNDS):
        progress(done / (done + 2), "Solving")
        left = residuals[unsettled]
        others = bundles.in_reach(left, lam) if done else bundles.near(nodes)
        if len(others) > _MOST_GATHERED * len(series):
            others, pulls = np.arange(len(series)), left @ series.T
        else:
            pulls = left @ series[others].T
        betas = _improve(series, nodes, others, pulls, lam, 0.9 * tol, betas, residuals, unsettled)
        unsettled |= not done  # the first round looks only at likely neighbours
        if not unsettled.any():
            shape = len(nodes), len(series)
            return sparse.csr_array(betas, shape), np.linalg.norm(residuals, axis=1)
    raise ArithmeticError(f"Neighbourhood selection did not converge at lam={lam:g}. Raise lam.")


@kernel
def _dot(series: np.ndarray, row: int, vector: np.ndarray) -> float:
    total = np.float32(0)
    for t in range(len(vector)):
        total += series[row, t] * vector[t]
    return float(total)


@kernel
def _count_above(pull: np.ndarray, level: float) -> int:
    bound, count = np.float32(level), np.int32(0)
    for i in range(len(pull)):
        count = np.int32(count + np.int32(abs(pull[i]) > bound))
    return int(count)


@kernel
def _strongest(pull: np.ndarray, low: float, pool: np.ndarray) -> int:
    """Fill `pool` with about _POOL nodes of the largest pull above `low`; return their number."""
    high = 1.0
    for _ in range(16):
        middle = (low + high) / 2
        count = _count_above(pull, middle)
        if count < _POOL // 2:
            high = middle
            continue
        low = middle
        if count <= _POOL:
            break
    bound, count = np.float32(low), 0
    for i in range(len(pull)):
        if abs(pull[i]) > bound:
            pool[count] = i
            count += 1
    return count


@kernel
def _improve(
    series: np.ndarray,
    nodes: np.ndarray,
    others: np.ndarray,
    pulls: np.ndarray,
    lam: float,
    tol: float,
    regressions: Regressions,
    residuals: np.ndarray,
    unsettled: np.ndarray,
) -> Regressions:
    """One round for a block. `pulls` has each unsettled node's residual times the `others`."""
    old_beta, old_nodes, old_start = regressions
    betas, members = np.empty(len(old_beta)), np.empty(len(old_beta), np.int32)
    start, work, row = np.zeros(len(nodes) + 1, np.int32), working_set(65), 0
    pool, found = np.empty(len(others), np.uint32), np.empty(len(others), np.uint32)
    excess = np.empty(len(others), np.float32)
    for k, j in enumerate(nodes):
        size = old_start[k + 1] - old_start[k]
        if size > len(work.nodes):
            work = with_room(work, 0, size)
        for a in range(size):
            work.nodes[a], work.beta[a] = old_nodes[old_start[k] + a], old_beta[old_start[k] + a]
        pooled, residual = 0, residuals[k]
        if unsettled[k]:
            pull, row = pulls[row], row + 1
            itself = np.searchsorted(others, j)
            if itself < len(others) and others[itself] == j:
                pull[itself] = 0
            unsettled[k] = _count_above(pull, lam + tol) > 0
            if unsettled[k]:
                pooled = _strongest(pull, 0.7 * lam, pool)
                for c in range(pooled):
                    pool[c] = others[pool[c]]
        for _ in range(_MOST_ROUNDS if pooled else 0):
            for c in range(pooled):
                excess[c] = abs(_dot(series, pool[c], residual)) - lam - tol / 2
            if size + _RECRUITS > len(work.nodes):
                work = with_room(work, size, size + _RECRUITS)
            before, size = size, recruit(work, size, excess[:pooled], found, _RECRUITS)
            if size == before:
                break
            chosen, gram = work.nodes, work.gram
            for a in range(size):
                if a >= before:
                    chosen[a] = pool[chosen[a]]
                own = series[chosen[a]]
                work.target[a], work.penalty[a] = _dot(series, j, own), lam
                for b in range(a + 1):
                    gram[a, b] = gram[b, a] = _dot(series, chosen[b], own)
            size = solve_lasso(work, size, tol / 4, 0)
            combine_rows(series, chosen[:size], work.beta, 0, residual)
            for t in range(len(residual)):
                residual[t] = series[j, t] - residual[t]
        if start[k] + size > len(betas):
            room = 2 * (start[k] + size)
            betas, members = grown(betas, room), grown(members, room)
        start[k + 1] = start[k] + size
        for a in range(size):
            members[start[k] + a], betas[start[k] + a] = work.nodes[a], work.beta[a]
    return betas[: start[-1]], members[: start[-1]], start
