"""Block coordinate descent, the default solver: when to sweep, and when to offer an answer."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from isopleth.network.certificate import Problem, invert, kkt_errors
from isopleth.network.sweep import Regressions, sweep

_PROBES = 24
_PATIENCE = 12
# On real fields 1.7 takes a third to a fifth of the sweeps of 1.3; past 1.8 easy cases slow down.
_RELAXATION = 1.7
# It grows by this much a sweep, since easy cases end before they would gain from it.
_RAMP = 0.35
# Correlations in W are at most about 1 - lam, so a large lam makes every lasso well conditioned.
_LARGE_LAM = 0.45
# Each lasso's passes of coordinate descent, and the nodes that it takes on at a time.
_NEARLY_DIAGONAL = 20, 32
_COLLINEAR = 0, 12


def _start(
    problem: Problem, guess: sparse.csr_array | None, real: Any
) -> tuple[np.ndarray, np.ndarray, Regressions]:
    """S, a W that is positive definite and within the penalty of S, and the regressions.

    W lies between S and the guess's inverse (or the identity), so any guess is a safe start.
    """
    s, p = problem.correlation.astype(real), len(problem.unit)
    inverse = None if guess is None else invert(guess)
    if guess is None or inverse is None:
        w, betas = -s, sparse.csr_array((p, p))
    else:
        w = inverse.values.astype(real)[inverse.place].take(inverse.place, axis=1)
        scale = w.diagonal() ** -0.5
        w *= scale
        w *= scale[:, None]
        w -= s
        betas = sparse.csr_array(guess.multiply(-1 / guess.diagonal()[:, None]))
        betas.setdiag(0)
        betas.eliminate_zeros()
    np.fill_diagonal(w, 0)
    room = problem.lam * problem.unit.min() ** 2
    w *= real(room / max(w.max(), -w.min(), room))
    w += s
    return s, w, (betas.data, betas.indices.astype(np.int32), betas.indptr.astype(np.int32))


def _precision(regressions: Regressions, variance: np.ndarray) -> sparse.csr_array:
    """P[j, j] = 1 / variance[j] and P[j] = -beta P[j, j], averaged with its transpose."""
    betas, nodes, start = regressions
    p = len(variance)
    halves = np.insert(-betas, start[:-1], 1.0) / np.repeat(2 * variance, np.diff(start) + 1)
    columns = np.insert(nodes, start[:-1], np.arange(p))
    half = sparse.csr_array((halves, columns, start + np.arange(p + 1, dtype=np.int32)), (p, p))
    return half + half.T


def _likely_residual(problem: Problem, w: np.ndarray, precision: sparse.csr_array) -> float:
    """The KKT residual on a few rows, from one Newton step toward the inverse: 2W - WPW."""
    p = len(w)
    nodes = np.linspace(0, p - 1, min(p, _PROBES)).astype(np.int32)
    rows = np.arange(len(nodes), dtype=np.int32)
    defect = -(precision @ w[nodes].T).T
    defect[rows, nodes] += 1
    inverse = np.add(w[nodes], defect.astype(w.dtype) @ w, dtype=np.float64)
    parts = precision.data, precision.indices, precision.indptr
    errors, _, _ = kkt_errors(problem, parts, nodes, inverse, rows, np.arange(p, dtype=np.int32))
    return float(np.abs(errors).max())


def descend(
    problem: Problem, guess: sparse.csr_array | None, tol: float
) -> Iterator[sparse.csr_array | None]:
    """After each sweep, a precision matrix that is worth certifying, or None.

    It first over-relaxes in single precision. If that stalls or loses definiteness it starts
    again in double precision, and last with plain steps, which converge in theory.
    """
    attempts: list[tuple[Any, float]] = [
        (np.float32, _RELAXATION),
        (np.float64, _RELAXATION),
        (np.float64, 1.0),
    ]
    large = problem.lam * problem.unit.min() ** 2 >= _LARGE_LAM
    passes, recruits = _NEARLY_DIAGONAL if large else _COLLINEAR
    for real, relaxation in attempts[tol < 1e-4 :]:
        s, w, regressions = _start(problem, guess, real)
        unit, floor = problem.unit.astype(real), 16 * float(np.finfo(real).eps)
        change = least = 1.0
        look_below, sweeps, stalled = tol, 0, 0
        while stalled < _PATIENCE or relaxation == 1.0:
            step = min(relaxation, 1 + _RAMP * sweeps)
            slack = max(floor, min(0.1 * change, 1e-3))
            regressions, variance, change = sweep(
                s, w, unit, problem.lam, regressions, step, slack, passes, recruits
            )
            if np.isnan(change):
                break
            sweeps, stalled = sweeps + 1, 0 if change < least else stalled + 1
            least = min(least, change)
            offer = None
            if change <= look_below:
                guess = _precision(regressions, variance)
                residual = _likely_residual(problem, w, guess)
                # The residual falls in step with the change, which is free to measure.
                look_below = change * min(0.8, max(0.7 * tol / max(residual, floor), 0.03))
                offer = guess if residual <= 0.7 * tol else None
            yield offer
