"""Choosing an expert's basis from a sample: pivoted Cholesky, and lengths that suit the rank."""

from typing import NamedTuple

import numpy as np

from isopleth.gp import expert
from isopleth.gp.copies import distinct_share
from isopleth.gp.expert import Basis
from isopleth.gp.kernels import Floats, as_columns, correlation
from isopleth.gp.search import Hyperparameters, spread
from isopleth.progress import Progress, silent

_CANDIDATES, _OUTERMOST = 1200, 100
_JUDGED_ROWS = 4000
_NEGLIGIBLE_SHARE_OF_NOISE = 0.002
_MOST_RESCALINGS = 7
_CHEAP_RANK = 24
_CLEAR_GAIN = 5.0  # in log likelihood


class Budget(NamedTuple):
    """How many pivots an expert may have."""

    rank: int
    stop_early: bool
    """Stop once the variance that the pivots miss is negligible beside the noise."""
    least_pivot: float = 1e-11
    """A smaller pivot is rounding error."""


def pivoted_cholesky(prior: Hyperparameters, X: Floats, budget: Budget) -> Basis:
    """Take as the next pivot, each time, the row that the pivots so far explain least."""
    points = _candidates(prior.scale(X), max(_CANDIDATES, 2 * budget.rank))
    columns, missed = as_columns(points), np.ones(len(points))
    factor = np.empty((min(budget.rank, len(points)), len(points)))
    enough = budget.stop_early * _NEGLIGIBLE_SHARE_OF_NOISE * prior.noise / prior.signal
    chosen: list[int] = []
    for j, row in enumerate(factor):
        pivot = int(missed.argmax())
        if j and (missed[pivot] < budget.least_pivot or missed.sum() < enough * len(points)):
            break
        column = correlation(prior.kernel, points[pivot : pivot + 1], columns)[0]
        row[:] = (column - factor[:j, pivot] @ factor[:j]) / np.sqrt(missed[pivot])
        missed -= row * row
        chosen.append(pivot)
    return Basis.from_factor(prior, points[chosen], factor[: len(chosen), chosen].T)


def _candidates(points: Floats, size: int) -> Floats:
    """The first rows, and the outermost of the others: errors are largest in the tails."""
    first, others = points[:size], points[size:]
    outermost = np.argsort(np.einsum("ij,ij->i", others, others))[-_OUTERMOST:]
    return np.concatenate([first, others[outermost]])


def tuned_basis(
    prior: Hyperparameters,
    X: Floats,
    y: Floats,
    weights: Floats,
    budget: Budget,
    floor: float,
    progress: Progress = silent,
) -> Basis:
    """Halve or double all lengths while the low-rank marginal likelihood clearly improves.

    The search saw a few hundred rows at full rank. Thousands may show finer structure, and a
    small rank may be unable to follow it.
    """
    rows = np.arange(min(len(y), _JUDGED_ROWS))
    widths = spread(X, np.arange(X.shape[1]))
    weights = weights * distinct_share(X[rows], y[rows], widths, len(rows))

    def attempt(candidate: Hyperparameters) -> tuple[Basis, float]:
        progress(0.0, "Choosing pivots")
        basis = pivoted_cholesky(candidate, X, budget)
        fitted, cost = expert.solve(
            basis, expert.statistics(basis, X, y, rows, weights[rows]), floor
        )
        return basis._replace(prior=fitted.prior), cost

    first, least = attempt(prior)
    best = first
    for factor in (0.5, 2.0) if len(first.pivots) == budget.rank else (0.5,):
        basis = first
        for _ in range(_MOST_RESCALINGS):
            basis, cost = attempt(basis.prior._replace(lengths=basis.prior.lengths * factor))
            if cost < least - _CLEAR_GAIN:
                best, least = basis, cost
            elif factor > 1 or len(basis.pivots) >= min(budget.rank, _CHEAP_RANK):
                break  # while attempts are cheap, look past a plateau for finer structure
        if best is not first:
            break
    return best
