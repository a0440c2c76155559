"""One low-rank Gaussian process over all the rows."""

from collections.abc import Sequence
from functools import partial, reduce

import numpy as np
from numpy.typing import ArrayLike

from isopleth.errors import unknown
from isopleth.gp import expert
from isopleth.gp.base import MOST_RANK, SingleProcess, check_count
from isopleth.gp.cache import StepCache
from isopleth.gp.chunks import Chunk, Training
from isopleth.gp.copies import distinct_share
from isopleth.gp.expert import Basis, Statistics
from isopleth.gp.kernels import Floats, Integers
from isopleth.gp.pivots import Budget, pivoted_cholesky, tuned_basis
from isopleth.gp.search import least_variance, spread
from isopleth.progress import Progress, part
from isopleth.tasks import in_order

DEFAULT_RANK = 200
METHODS = ("v", "sor")

_AUTOMATIC_RANK_IN_ALL, _AUTOMATIC_RANK_EACH = 512, 160
_LEAST_SOR_PIVOT = 1e-6  # the normal equations lose twice as many digits


def rank_budget(rank: int | None, n_experts: int = 1) -> Budget:
    """The rank asked for or, for None, as many pivots as the data need, up to a limit."""
    if rank is None:
        return Budget(max(_AUTOMATIC_RANK_IN_ALL // n_experts, _AUTOMATIC_RANK_EACH), True)
    return Budget(check_count("rank", rank, MOST_RANK), False)


class LowRankGP(SingleProcess):
    """A Gaussian process through `rank` pivot rows, in time linear in the number of rows.

    rank
        The most pivots, or None for as many as the data need, up to 512. A fit sets `rank_`.
    method
        "v" for the stable V form, or "sor" for the normal equations of the subset of regressors.

    The other parameters are those of `SingleProcess`.
    """

    chunk_rows = 8192

    def __init__(
        self,
        rank: int | None = DEFAULT_RANK,
        *,
        method: str = "v",
        kernel: str = "gaussian",
        length_scale: ArrayLike | None = None,
        signal_std: float | None = None,
        noise_std: float | None = None,
        length_groups: Sequence[int] | None = None,
        sample_size: int = 500,
        random_state: int | None = 0,
        n_jobs: int = -1,
    ) -> None:
        self.rank = rank
        self.method = method
        self.kernel = kernel
        self.length_scale = length_scale
        self.signal_std = signal_std
        self.noise_std = noise_std
        self.length_groups = length_groups
        self.sample_size = sample_size
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, training: Training, progress: Progress, cache: StepCache | None) -> None:
        if self.method not in METHODS:
            raise unknown("method", self.method, METHODS)
        budget, stable = rank_budget(self.rank), self.method == "v"
        if not stable:
            budget = budget._replace(least_pivot=_LEAST_SOR_PIVOT)
        X, y = training.X, training.y
        prior = self._choose_prior(training, part(progress, 0.0, 0.3), cache)
        floor = least_variance(y) if self.noise_std is None else None
        if floor is None:
            basis = pivoted_cholesky(prior, X, budget)
        else:
            tuning = part(progress, 0.3, 0.4)
            basis = tuned_basis(prior, X, y, np.ones(len(y)), budget, floor, tuning)

        add_up, fitting = partial(_statistics, basis, stable), part(progress, 0.4, 1.0)
        parts = in_order(add_up, training.chunks, fitting, "Fitting all rows", n_jobs=self.n_jobs)
        total = reduce(Statistics.plus, parts)
        if floor is not None:  # noise that is given is each row's own
            total = total.times(distinct_share(X, y, spread(X, self._groups()), training.n_rows))
        self.expert_, _ = expert.solve(basis, total, floor)
        self.prior_, self.rank_ = self.expert_.prior, len(basis.pivots)

    def moments(self, X: Floats) -> tuple[Floats, Floats, Integers]:
        return *expert.predict(self.expert_, X, np.arange(len(X))), np.ones(len(X), dtype=np.intp)


def _statistics(basis: Basis, stable: bool, chunk: Chunk) -> Statistics:
    X, y = chunk()
    return expert.statistics(basis, X, y, np.arange(len(y)), np.ones(len(y)), stable=stable)
