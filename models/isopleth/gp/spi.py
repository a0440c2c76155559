"""SPI-GP: Gaussian process prediction through a sparse inverse of the kernel matrix."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from scipy.spatial import KDTree
from sklearn.utils.validation import check_is_fitted

from isopleth.errors import InputError, unknown
from isopleth.gp import exact, local_lasso, vecchia
from isopleth.gp.base import SingleProcess, check_count
from isopleth.gp.cache import StepCache
from isopleth.gp.chunks import Training, sample_rows, slices
from isopleth.gp.kernels import Floats, Integers, as_columns, correlation
from isopleth.gp.search import Hyperparameters
from isopleth.gp.smooth import pivot_weights
from isopleth.network.glasso import check_lam
from isopleth.progress import Progress, part

DEFAULT_LAM = 0.1
METHODS = ("auto", "glasso", "raw", "vecchia")
MOST_ROWS = {"glasso": exact.MOST_ROWS, "raw": 4000, "vecchia": 1_000_000}

_MOST_NEIGHBOURS = 200
_TOLERANCE = 1e-5
_MOST_ITERATIONS = 20_000
_NUGGET_SHARE = 0.02
_BLOCK_VALUES = 40_000


class SPIGP(SingleProcess):
    """A Gaussian process solved through a sparse inverse kernel, which shows what depends on what.

    lam
        The graphical lasso's penalty, in units of correlation: larger is sparser.
    method
        "glasso" estimates the inverse by the graphical lasso, in overlapping blocks past 1,500
        rows. "vecchia" builds a sparse factor directly, and has no use for `lam`. "auto" takes
        the first up to 1,500 rows. Up to 10,000 rows, conjugate gradients give the exact mean.
        "raw" puts the lasso's inverse straight into the formulas: for study only, as it is
        biased and its variance often negative, which makes the standard deviation NaN.
    n_neighbours
        The rows that each row, and each prediction's variance, is conditioned on.

    The other parameters are those of `SingleProcess`. A fit also sets `method_` and `n_iter_`,
    the number of conjugate gradient steps.
    """

    chunk_rows = 4096

    def __init__(
        self,
        lam: float = DEFAULT_LAM,
        *,
        method: str = "auto",
        n_neighbours: int = 30,
        kernel: str = "gaussian",
        length_scale: ArrayLike | None = None,
        signal_std: float | None = None,
        noise_std: float | None = None,
        length_groups: Sequence[int] | None = None,
        sample_size: int = 1000,
        random_state: int | None = 0,
        n_jobs: int = -1,
    ) -> None:
        self.lam = lam
        self.method = method
        self.n_neighbours = n_neighbours
        self.kernel = kernel
        self.length_scale = length_scale
        self.signal_std = signal_std
        self.noise_std = noise_std
        self.length_groups = length_groups
        self.sample_size = sample_size
        self.random_state = random_state
        self.n_jobs = n_jobs

    def check_size(self, n_rows: int) -> None:
        method = self._method(n_rows)
        if n_rows > MOST_ROWS[method]:
            mend = "BlockGP (model 'block')" if method == "vecchia" else "method='vecchia'"
            raise InputError(
                f"SPI-GP by {method!r} takes at most {MOST_ROWS[method]:,} rows, not {n_rows:,}. "
                f"Use {mend}."
            )

    def dependency_graph(self) -> sparse.csr_array:
        """The partial correlations in the sparse inverse, between training rows as given."""
        check_is_fitted(self)
        precision = self.inverse_
        if self.method_ == "vecchia":
            precision = (precision.T @ precision).tocsr()
        scale, place = sparse.diags_array(precision.diagonal() ** -0.5), np.argsort(self.order_)
        links = sparse.csr_array(-scale @ precision @ scale)[place][:, place]
        links.setdiag(0)
        links.eliminate_zeros()
        return links

    def moments(self, X: Floats) -> tuple[Floats, Floats, Integers]:
        prior = self.prior_
        queries, ratio = prior.scale(X), prior.noise / prior.signal
        near = vecchia.nearest(self.tree_, queries, self.n_neighbours)
        missed = vecchia.krige(prior.kernel, ratio, self.points_, queries, near)[1]
        if self.exact_:
            used = self.solution_ != 0
            mean = kernel_product(prior.kernel, queries, self.points_[used], self.solution_[used])
        else:
            nugget = _NUGGET_SHARE * ratio
            weights = vecchia.krige(prior.kernel, nugget, self.points_, queries, near)[0]
            mean = np.sum(weights * self.solution_[near], axis=1)
        if self.method_ == "raw":
            blocks = _kernel_rows(prior.kernel, queries, self.points_)
            missed = 1.0 - np.concatenate([np.sum(k * (k @ self.inverse_), axis=1) for k in blocks])
        return prior.mean + mean, prior.signal * missed + prior.noise, np.ones(len(X), np.intp)

    def _method(self, n_rows: int) -> str:
        if self.method not in METHODS:
            raise unknown("method", self.method, METHODS)
        automatic = "glasso" if n_rows <= local_lasso.DENSE_ROWS else "vecchia"
        return automatic if self.method == "auto" else self.method

    def _fit(self, training: Training, progress: Progress, cache: StepCache | None) -> None:
        check_lam(self.lam)
        check_count("n_neighbours", self.n_neighbours, _MOST_NEIGHBOURS)
        prior = self._choose_prior(training, part(progress, 0.0, 0.2), cache)
        self.method_, (X, y) = self._method(training.n_rows), training.load()
        self.exact_ = len(y) <= exact.MOST_ROWS
        self.order_ = sample_rows(len(y), len(y), self.random_state)
        X, y, rest = X[self.order_], y[self.order_], part(progress, 0.2, 1.0)
        if self.method_ == "vecchia":
            self._fit_vecchia(prior, X, y, rest)
        else:
            self._fit_lasso(prior, X, y, rest)
        self.tree_ = KDTree(self.points_, balanced_tree=False)  # an index: `points_` is the state

    def _fit_lasso(self, prior: Hyperparameters, X: Floats, y: Floats, progress: Progress) -> None:
        building, solving = part(progress, 0.0, 0.9), part(progress, 0.9, 1.0)
        self.prior_, self.points_ = prior, prior.scale(X)
        inverse = local_lasso.lasso_inverse(prior, self.points_, self.lam, self.n_jobs, building)
        if self.method_ == "raw":
            self.solution_, self.n_iter_ = inverse @ (y - prior.mean), 0
        elif len(y) <= local_lasso.DENSE_ROWS:
            matrix = exact.noisy_correlation(prior, self.points_)
            self.solution_, self.n_iter_ = conjugate_gradients(
                matrix.dot, y - prior.mean, inverse.dot, solving
            )
        else:  # joined from blocks, it need not be positive definite, as a preconditioner must
            self._fit_vecchia(prior, X, y, solving)
        self.inverse_ = inverse

    def _fit_vecchia(
        self, prior: Hyperparameters, X: Floats, y: Floats, progress: Progress
    ) -> None:
        finding, tuning, building, solving = (part(progress, i / 4, (i + 1) / 4) for i in range(4))
        near = vecchia.earlier_neighbours(prior.scale(X), self.n_neighbours, self.n_jobs, finding)
        if self.noise_std is None and not self.exact_:
            prior = vecchia.refine(prior, X, y, near, tuning)
        points, ratio = prior.scale(X), prior.noise / prior.signal
        nugget = ratio if self.exact_ else _NUGGET_SHARE * ratio
        factor = vecchia.inverse_factor(prior.kernel, nugget, points, near, self.n_jobs, building)
        self.prior_, self.points_, self.inverse_ = prior, points, factor
        weights = None if self.exact_ else pivot_weights(prior, X, y, self.n_jobs, solving)
        if weights is not None:
            self.solution_, self.n_iter_, self.exact_ = weights, 0, True
            return

        def inverse(v: Floats) -> Floats:
            return factor.T @ (factor @ v)

        def multiply(v: Floats) -> Floats:
            if self.exact_:
                return kernel_product(prior.kernel, points, points, v) + ratio * v
            # Too many rows for products with K. The factor is that of g, the function plus a
            # little of the noise. With r the rest, g's posterior mean solves (I + r U'U) g = y.
            return v + (ratio - nugget) * inverse(v)

        self.solution_, self.n_iter_ = conjugate_gradients(
            multiply, y - prior.mean, inverse if self.exact_ else None, solving
        )


def kernel_product(kernel: int, queries: Floats, points: Floats, vector: Floats) -> Floats:
    """K(queries, points) times a vector, without holding the matrix."""
    return np.concatenate([block @ vector for block in _kernel_rows(kernel, queries, points)])


def _kernel_rows(kernel: int, queries: Floats, points: Floats) -> Iterator[Floats]:
    columns = as_columns(points)
    for rows in slices(len(queries), _BLOCK_VALUES // max(len(points), 1) + 1):
        yield correlation(kernel, queries[rows], columns)


def conjugate_gradients(
    multiply: Callable[[Floats], Floats],
    target: Floats,
    precondition: Callable[[Floats], Floats] | None,
    progress: Progress,
) -> tuple[Floats, int]:
    """The solution of a positive definite system, and the number of steps that it took."""
    steps = 0

    def count(_: Floats) -> None:
        nonlocal steps
        steps += 1
        progress(steps / (steps + 30), "Solving")

    operator, inverse = (
        function and LinearOperator((len(target),) * 2, function, dtype=np.float64)
        for function in (multiply, precondition)
    )
    solution, failed = cg(
        operator, target, rtol=_TOLERANCE, maxiter=_MOST_ITERATIONS, M=inverse, callback=count
    )
    if failed:
        raise InputError("SPI-GP did not converge: the data have almost no noise. Use ExactGP.")
    return solution, steps
