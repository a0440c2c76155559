"""The graphical lasso: the sparse P that minimises tr(S P) - log det P + lam sum|P[i, j]|.

The sum leaves out the diagonal. Every solver shares one split, one certificate and one result.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, pairwise
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, sparse

from isopleth.errors import InputError, unknown
from isopleth.network.admm import alternate
from isopleth.network.certificate import Certificate, certify
from isopleth.network.components import Group, in_tasks, scaled, scatter, split
from isopleth.network.descent import descend
from isopleth.network.lasso import kernel
from isopleth.progress import Progress, part, silent
from isopleth.tasks import run_each

SOLVERS = {"bcd": descend, "admm": alternate}
MOST_NODES = 12_000
"""The largest component. At this size the dense matrices take about 5 GB."""

Solved = tuple[sparse.csr_array, Certificate, int]


@dataclass(frozen=True)
class GraphicalLassoFit:
    """A sparse precision matrix, always positive definite, with the proof of its quality."""

    precision: sparse.csr_array
    lam: float
    converged: bool
    """Whether `kkt_residual` <= tol and `duality_gap` <= tol a node."""
    kkt_residual: float
    """The largest violation of the optimality conditions, in units of correlation."""
    duality_gap: float
    """A bound on how far the objective is above its minimum."""
    loss: float
    """tr(S P) - log det P."""
    iterations: int
    """Of the slowest component."""

    @property
    def n_links(self) -> int:
        """The number of pairs of nodes that are linked."""
        return (self.precision.nnz - self.precision.shape[0]) // 2

    @property
    def partial_correlation(self) -> sparse.csr_array:
        """-P[i, j] / sqrt(P[i, i] P[j, j]), with an empty diagonal."""
        links = -scaled(self.precision, self.precision.diagonal() ** -0.5)
        links.setdiag(0)
        links.eliminate_zeros()
        return links


def graphical_lasso(
    correlation: ArrayLike,
    lam: float,
    *,
    solver: str = "bcd",
    tol: float = 1e-3,
    max_iter: int = 2000,
    warm_start: GraphicalLassoFit | None = None,
    progress: Progress = silent,
) -> GraphicalLassoFit:
    """Estimate a sparse inverse of a correlation, covariance or kernel matrix.

    `lam` is in the matrix's units. `solver` is "bcd" (block coordinate descent) or "admm" (the
    paper's). `warm_start` is any fit on the same nodes. Check `converged` on the result.

    >>> fit = graphical_lasso([[1, 0.6, 0.36], [0.6, 1, 0.6], [0.36, 0.6, 1]], lam=0.3)
    >>> fit.converged, fit.n_links
    (True, 2)
    """
    covariance = _checked(correlation)
    check_lam(lam)
    if solver not in SOLVERS:
        raise unknown("solver", solver, SOLVERS)
    if not tol > 0 or max_iter < 1:
        raise InputError(f"tol and max_iter must be positive, not {tol} and {max_iter}.")
    if warm_start is not None and warm_start.precision.shape != covariance.shape:
        raise InputError("warm_start has another number of nodes. Leave it out to start cold.")
    groups = split(covariance, float(lam))
    if (largest := max(map(len, groups), default=0)) > MOST_NODES:
        raise InputError(
            f"{largest:,} nodes are joined at lam={lam:g}; the solver takes {MOST_NODES:,}. "
            "Raise lam, use fewer nodes, or use neighbourhood selection."
        )
    tasks = in_tasks(groups)
    start = None if warm_start is None else warm_start.precision
    items = [[scatter(covariance, lam, start, nodes) for nodes in task] for task in tasks]
    solved = run_each(partial(_solve_each, solver, tol, max_iter), items, progress, "Solving")
    return _gather(covariance, lam, tol, list(chain(*tasks)), list(chain(*solved)))


def graphical_lasso_path(
    correlation: ArrayLike,
    lams: Iterable[float],
    *,
    solver: str = "bcd",
    tol: float = 1e-3,
    progress: Progress = silent,
) -> list[GraphicalLassoFit]:
    """A fit for each of `lams`, each started from the one before. Largest first is quickest."""
    fits: list[GraphicalLassoFit] = []
    for lam in lams:
        start = fits[-1] if fits else None
        fits.append(
            graphical_lasso(
                correlation, lam, solver=solver, tol=tol, warm_start=start, progress=progress
            )
        )
    return fits


def check_lam(lam: object) -> None:
    """Refuse a penalty that is not a positive number."""
    if not isinstance(lam, Real) or not 0 < float(lam) < np.inf:
        raise InputError(f"lam must be a positive number, not {lam!r}. Try 0.5.")


@kernel
def _is_symmetric(matrix: np.ndarray, unit: np.ndarray) -> bool:
    """False for NaN and infinity too. Rows go in bands, to keep the columns in the cache."""
    faults = 0
    for band in range(0, len(matrix), 16):
        for j in range(band, len(matrix)):
            for i in range(band, min(band + 16, len(matrix))):
                faults += not abs(matrix[i, j] - matrix[j, i]) * unit[i] * unit[j] <= 1e-5
    return faults == 0


def _checked(correlation: ArrayLike) -> np.ndarray:
    try:
        matrix = np.ascontiguousarray(correlation, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError("The correlation matrix must be a dense array of numbers.") from error
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise InputError(
            f"The correlation matrix must be square, not of shape {matrix.shape}. "
            "From samples in rows, make it with numpy.corrcoef(samples, rowvar=False)."
        )
    if not (positive := matrix.diagonal() > 0).all():
        raise InputError(f"Node {positive.argmin()} has no variance. Drop constant or empty nodes.")
    if not _is_symmetric(matrix, matrix.diagonal() ** -0.5):
        if not np.isfinite(matrix).all():
            raise InputError("The correlation matrix holds NaN or infinity. Fill the gaps first.")
        raise InputError("The correlation matrix is not symmetric. Pass correlations, not samples.")
    return matrix


def _solve_each(
    solver: str, tol: float, max_iter: int, groups: list[Group], progress: Progress
) -> list[Solved]:
    ends = np.cumsum([0] + [problem.correlation.size for problem, _ in groups])
    return [
        _solve(solver, tol, max_iter, group, part(progress, *span))
        for group, span in zip(groups, pairwise(ends / ends[-1]), strict=True)
    ]


def _solve(solver: str, tol: float, max_iter: int, group: Group, progress: Progress) -> Solved:
    """The best certified precision of one group, and the iterations that it took."""
    problem, guess = group
    nodes = len(problem.unit)
    offers: Iterator[sparse.csr_array | None] = SOLVERS[solver](problem, guess, tol)
    best, iterations = None, 0
    for iterations, offer in enumerate(islice(offers, max_iter), start=1):
        progress(iterations / (iterations + 15), "Solving")
        if offer is None:
            continue
        certificate = certify(problem, offer)
        if certificate.meets(tol, nodes):
            return offer, certificate, iterations
        if certificate.kkt_residual < (best[1].kkt_residual if best else np.inf):
            best = offer, certificate
    if (lowest := linalg.eigvalsh(problem.correlation, subset_by_index=(0, 0))[0]) < -1e-4:
        raise InputError(
            f"The correlation matrix is indefinite (an eigenvalue is {lowest:.2g}), as those from "
            "pairwise-complete data can be. Fill the gaps before correlating, or raise lam."
        )
    empty = sparse.eye_array(nodes, format="csr")
    return *(best or (empty, certify(problem, empty))), iterations


def _gather(
    covariance: np.ndarray,
    lam: float,
    tol: float,
    groups: list[np.ndarray],
    solved: list[Solved],
) -> GraphicalLassoFit:
    """Put the groups' answers together, in the matrix's own units."""
    alone = np.ones(len(covariance), bool)
    entries = []
    for nodes, (precision, _, _) in zip(groups, solved, strict=True):
        alone[nodes] = False
        rows = np.repeat(nodes, np.diff(precision.indptr))
        entries.append((precision.data, rows, nodes[precision.indices]))
    entries.append((np.ones(alone.sum()), np.flatnonzero(alone), np.flatnonzero(alone)))
    values, rows, columns = map(np.concatenate, zip(*entries, strict=True))
    whole = sparse.csr_array((values, (rows.astype(np.int32), columns.astype(np.int32))))
    proofs = [certificate for _, certificate, _ in solved]
    variances = covariance.diagonal()
    return GraphicalLassoFit(
        precision=scaled(whole, variances**-0.5),
        lam=float(lam),
        converged=all(
            proof.meets(tol, len(nodes)) for proof, nodes in zip(proofs, groups, strict=True)
        ),
        kkt_residual=max((proof.kkt_residual for proof in proofs), default=0.0),
        duality_gap=float(sum(proof.duality_gap for proof in proofs)),
        loss=float(sum(proof.loss for proof in proofs) + alone.sum() + np.log(variances).sum()),
        iterations=max((iterations for _, _, iterations in solved), default=0),
    )
