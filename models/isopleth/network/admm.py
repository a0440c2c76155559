"""The SPI-GP paper's solver: the alternating direction method of multipliers.

X <- argmin tr(S X) - log det X + rho / 2 |X - Y + U|^2    an eigendecomposition
Y <- soft threshold of X + U at lam / rho                   sparse
U <- U + X - Y

The paper leaves out the square on the norm. We add over-relaxation and a rho that balances the
two residuals (Boyd et al., 2011), neither of which moves the optimum.
"""

from collections.abc import Iterator
from itertools import count

import numpy as np
from scipy import linalg, sparse

from isopleth.network.certificate import Problem, invert

_RELAXATION = 1.7
_CHECK_EVERY = 10
_IMBALANCE = 3.0


def _likelihood_step(target: np.ndarray, rho: float) -> np.ndarray:
    """The X for which rho X - inverse(X) = target."""
    values, vectors = np.linalg.eigh(target)  # SciPy's holds the GIL
    vectors *= np.sqrt((values + np.sqrt(values**2 + 4 * rho)) / (2 * rho))
    return vectors @ vectors.T


def alternate(
    problem: Problem, guess: sparse.csr_array | None, tol: float
) -> Iterator[sparse.csr_array | None]:
    """After each iteration, a precision matrix that is worth certifying, or None."""
    s = problem.correlation
    penalty = problem.lam * np.outer(problem.unit, problem.unit)
    np.fill_diagonal(penalty, 0)
    rho, y, u = 1.0, np.eye(len(s)), np.zeros_like(s)
    if guess is not None and (inverse := invert(guess)) is not None:
        y = guess.toarray()
        u = np.clip(inverse.values[np.ix_(inverse.place, inverse.place)] - s, -penalty, penalty)
    for iteration in count(1):
        x = _likelihood_step(rho * (y - u) - s, rho)
        moved = _RELAXATION * x + (1 - _RELAXATION) * y + u
        u = np.clip(moved, -penalty / rho, penalty / rho)
        y, previous = moved - u, y
        if iteration % _CHECK_EVERY:
            yield None
            continue
        yield sparse.csr_array(y) if rho * np.abs(y - previous).max() <= tol else None
        primal = linalg.norm(x - y) / linalg.norm(y)
        dual = linalg.norm(y - previous) / max(linalg.norm(u), 1e-12)
        if max(primal, dual) > _IMBALANCE * min(primal, dual):
            factor = 2.0 if primal > dual else 0.5
            rho, u = rho * factor, u / factor
