"""How near a precision matrix is to the optimum, judged from that matrix alone.

Nothing here trusts a solver's state, so the same check serves every solver, and peers too.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse.linalg import splu

from isopleth.network.lasso import kernel
from isopleth.network.sweep import combine_rows

# Past this share of non-zeros the factor fills in, and dense LAPACK does the same work faster.
_DENSE_SHARE = 0.04


class Problem(NamedTuple):
    """A graphical lasso scaled to a unit diagonal; a pair's penalty is lam unit[i] unit[j]."""

    correlation: np.ndarray
    unit: np.ndarray
    lam: float


class Certificate(NamedTuple):
    """All three are infinite for a matrix that is not positive definite."""

    kkt_residual: float
    duality_gap: float
    loss: float
    """tr(S P) - log det P: the objective without its penalty."""

    def meets(self, tol: float, nodes: int) -> bool:
        """At small lam a small residual can hide a large gap, so both must be small."""
        return self.kkt_residual <= tol and self.duality_gap <= tol * nodes


class Inverse(NamedTuple):
    """The inverse of a matrix, whose entry (i, j) is values[place[i], place[j]]."""

    values: np.ndarray
    place: np.ndarray
    log_det: float
    """Of the matrix that was inverted."""


@kernel
def _invert_factor(
    data: np.ndarray, rows: np.ndarray, start: np.ndarray, pivots: np.ndarray
) -> np.ndarray:
    """The inverse of L D L' by Takahashi's recurrence, from L's strict lower part as CSC."""
    p = len(pivots)
    inverse, row, negated = np.empty((p, p)), np.empty(p), -data
    for j in range(p - 1, -1, -1):
        below, weights = rows[start[j] : start[j + 1]], negated[start[j] : start[j + 1]]
        combine_rows(inverse, below, weights, j + 1, row)
        for i in range(j + 1, p):
            inverse[j, i] = inverse[i, j] = row[i]
        inverse[j, j] = 1 / pivots[j]
        for k in range(len(below)):
            inverse[j, j] += weights[k] * row[below[k]]
    return inverse


def invert(precision: sparse.csr_array) -> Inverse | None:
    """The dense inverse of a symmetric matrix, or None unless it is positive definite."""
    p = precision.shape[0]
    if precision.nnz > _DENSE_SHARE * p * p:
        factor, failed = lapack.dpotrf(precision.toarray().T, overwrite_a=True)
        if failed:
            return None
        log_det = 2 * np.log(factor.diagonal()).sum()
        upper, _ = lapack.dpotri(factor, overwrite_c=True)
        values = np.add(upper, upper.T, order="C")
        np.fill_diagonal(values, upper.diagonal())
        return Inverse(values, np.arange(p, dtype=np.int32), log_det)
    try:
        lu = splu(precision.T, "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
    except RuntimeError:  # exactly singular
        return None
    pivots = lu.U.diagonal()
    if not (pivots > 0).all() or (lu.perm_r != lu.perm_c).any():
        return None
    lower = lu.L
    lower.setdiag(0)
    lower.eliminate_zeros()
    values = _invert_factor(lower.data, lower.indices.view(np.uint32), lower.indptr, pivots)
    return Inverse(values, lu.perm_c, np.log(pivots).sum())


@kernel
def kkt_errors(
    problem: Problem,
    precision: tuple[np.ndarray, np.ndarray, np.ndarray],
    nodes: np.ndarray,
    inverse: np.ndarray,
    rows: np.ndarray,
    place: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What must be added to the inverse for it to meet the KKT conditions, as CSR.

    They are: W = S on the diagonal, W = S + penalty sign(P) on links, |W - S| <= penalty
    elsewhere. The row of W for nodes[k] is inverse[rows[k], place].
    """
    s, unit, lam = problem
    data, columns, start = precision
    p = len(s)
    errors, where = np.empty(len(nodes) * p), np.empty(len(nodes) * p, np.int32)
    ends, sign, count = np.zeros(len(nodes) + 1, np.int32), np.zeros(p), 0
    for k, j in enumerate(nodes):
        for link in range(start[j], start[j + 1]):
            sign[columns[link]] = np.sign(data[link])
        for i in range(p):
            apart = inverse[rows[k], np.uint32(place[i])] - s[j, i]
            penalty = 0.0 if i == j else lam * unit[i] * unit[j]
            if sign[i] != 0 or abs(apart) > penalty:
                side = sign[i] if sign[i] != 0 else np.sign(apart)
                errors[count], where[count], sign[i] = side * penalty - apart, i, 0
                count += 1
        ends[k + 1] = count
    return errors[:count], where[:count], ends


def _largest_row_sum(matrix: sparse.csr_array) -> float:
    """A bound on the eigenvalues. Every row must hold an entry, as the diagonal makes sure."""
    return float(np.add.reduceat(np.abs(matrix.data), matrix.indptr[:-1]).max())


def _duality_gap(precision: sparse.csr_array, errors: sparse.csr_array) -> float:
    """The gap to the dual point W + E, which is tr(PE) - log det(I + PE).

    It is the sum of m - log(1 + m) over the eigenvalues of PE. Norms bound those cheaply, which
    serves if the bound is under the residual for each node. Else, with r^2 = tr(PEPE) < 1, the
    gap is at most -r - log(1 - r), which still needs no dense factor.
    """
    sizes, norm = np.abs(errors.data), _largest_row_sum(precision)
    if (radius := norm * _largest_row_sum(errors)) < 1:
        bound = norm**2 * (sizes @ sizes) / (2 * (1 - radius))
        if bound <= sizes.max() * precision.shape[0]:
            return float(bound)
    product = precision @ errors
    r = np.sqrt(abs(product.multiply(product.T).sum()))
    if r < 0.5:
        return float(-r - np.log1p(-r))
    # P (W + E) P is positive definite exactly when the dual point is.
    factor, failed = lapack.dpotrf((precision + product @ precision).toarray())
    own, _ = lapack.dpotrf(precision.toarray())
    if failed:
        return np.inf
    return float(product.trace() - 2 * np.log(factor.diagonal() / own.diagonal()).sum())


def certify(problem: Problem, precision: sparse.csr_array) -> Certificate:
    """The largest violation of the KKT conditions, and a bound on the objective's excess."""
    inverse = invert(precision) if np.isfinite(precision.data).all() else None
    if inverse is None:
        return Certificate(np.inf, np.inf, np.inf)
    p = len(problem.unit)
    nodes = np.arange(p, dtype=np.int32)
    parts = precision.data, precision.indices, precision.indptr
    found = kkt_errors(problem, parts, nodes, inverse.values, inverse.place, inverse.place)
    errors = sparse.csr_array(found, shape=(p, p))
    rows = np.repeat(nodes, np.diff(precision.indptr))
    loss = precision.data @ problem.correlation[rows, precision.indices] - inverse.log_det
    return Certificate(float(np.abs(errors.data).max()), _duality_gap(precision, errors), loss)
