"""The Gaussian process without approximation."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_solve, cholesky, solve_triangular

from isopleth.errors import InputError
from isopleth.gp.base import SingleProcess
from isopleth.gp.cache import StepCache
from isopleth.gp.chunks import Training
from isopleth.gp.kernels import Floats, Integers, as_columns, correlation
from isopleth.gp.search import Hyperparameters
from isopleth.progress import Progress, part

MOST_ROWS = 10_000


def noisy_correlation(prior: Hyperparameters, points: Floats) -> Floats:
    """K + σ²I over the signal variance, for points measured in length scales."""
    matrix = correlation(prior.kernel, points, as_columns(points))
    matrix.flat[:: len(points) + 1] += prior.noise / prior.signal
    return matrix


class ExactGP(SingleProcess):
    """A Gaussian process on up to 10,000 rows. Its parameters are those of `SingleProcess`.

    >>> x = np.linspace(0, 6, 40)[:, None]
    >>> ExactGP().fit(x, np.sin(x[:, 0])).predict([[np.pi / 2]]).round(2)
    array([1.])
    """

    chunk_rows = 512

    def __init__(
        self,
        *,
        kernel: str = "gaussian",
        length_scale: ArrayLike | None = None,
        signal_std: float | None = None,
        noise_std: float | None = None,
        length_groups: Sequence[int] | None = None,
        sample_size: int = 1000,
        random_state: int | None = 0,
        n_jobs: int = -1,
    ) -> None:
        self.kernel = kernel
        self.length_scale = length_scale
        self.signal_std = signal_std
        self.noise_std = noise_std
        self.length_groups = length_groups
        self.sample_size = sample_size
        self.random_state = random_state
        self.n_jobs = n_jobs

    def check_size(self, n_rows: int) -> None:
        if n_rows > MOST_ROWS:
            raise InputError(
                f"The exact GP takes at most {MOST_ROWS:,} rows; {n_rows:,} would need "
                f"{8e-9 * n_rows**2:,.1f} GB. Use BlockGP (model 'block') or LowRankGP "
                "(model 'lowrank')."
            )

    def _fit(self, training: Training, progress: Progress, cache: StepCache | None) -> None:
        prior = self._choose_prior(training, part(progress, 0.0, 0.5), cache)
        X, y = training.load()
        points = prior.scale(X)
        progress(0.5, "Factoring the kernel")
        try:
            factor = cholesky(noisy_correlation(prior, points).T, lower=True, overwrite_a=True)
        except np.linalg.LinAlgError as error:
            raise InputError("The kernel matrix is singular. Raise noise_std.") from error
        self.prior_, self.columns_, self.factor_ = prior, as_columns(points), factor
        self.alpha_ = cho_solve((factor, True), y - prior.mean, check_finite=False)

    def moments(self, X: Floats) -> tuple[Floats, Floats, Integers]:
        prior = self.prior_
        cross = correlation(prior.kernel, prior.scale(X), self.columns_)
        v = solve_triangular(self.factor_, cross.T, lower=True, check_finite=False)
        variance = prior.signal * np.maximum(1.0 - np.einsum("ij,ij->j", v, v), 0.0) + prior.noise
        return prior.mean + cross @ self.alpha_, variance, np.ones(len(X), dtype=np.intp)
