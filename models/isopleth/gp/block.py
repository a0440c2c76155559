"""Block-GP (Das and Srivastava 2010): a mixture of low-rank experts, one for each regime."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial, reduce
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from isopleth.errors import InputError
from isopleth.gp import expert, mixture
from isopleth.gp.base import GaussianProcess, check_count
from isopleth.gp.cache import StepCache, cached
from isopleth.gp.chunks import Training, distinct_rows, slices
from isopleth.gp.copies import distinct_share
from isopleth.gp.expert import Basis
from isopleth.gp.gate import COMPLEMENT, Gate, fit_gate, route
from isopleth.gp.kernels import Floats, Integers, kernel_code
from isopleth.gp.lowrank import rank_budget
from isopleth.gp.partition import LEAST_ROWS, spectral_partition
from isopleth.gp.pivots import Budget, tuned_basis
from isopleth.gp.search import Hyperparameters, least_variance, search, spread
from isopleth.progress import Progress, part, silent
from isopleth.tasks import in_order, run_each
from isopleth.threads import single_threaded

DEFAULT_THRESHOLD = 1.0
MOST_CLUSTERS = 100
CANDIDATE_CLUSTERS = (1, 2, 3, 4, 5, 6, 8, 10, 14, 20)

_DEFAULT_CLUSTERS, _ROWS_PER_DEFAULT_CLUSTER = 10, 300


class FewerClustersWarning(UserWarning):
    """The data could not fill as many clusters as were asked for."""


class BlockGP(GaussianProcess):
    """A mixture of low-rank Gaussian processes, each with its own length scales and noise.

    n_clusters
        A number, or "auto" to choose it on held-out likelihood. The default is 10, and fewer
        below 3,000 distinct rows. `n_clusters_` is the number used.
    rank
        The most pivots of each expert, or None for as many as its data need.
    complement_threshold
        Rows whose membership entropy passes this many bits form the complement. A tie between
        two clusters is 1 bit.

    The other parameters are those of `GaussianProcess`. `experts_` maps a cluster's number to
    its expert. Clusters count from 1, and the complement is 0.

    >>> x = np.r_[np.linspace(0, 1, 100), np.linspace(5, 6, 100)][:, None]
    >>> model = BlockGP(n_clusters=2).fit(x, np.where(x < 3, x, -x).ravel())
    >>> model.predict([[0.5], [5.5]]).round(2), model.predict_cluster([[0.5], [5.5]])
    (array([ 0.5, -5.5]), array([1, 2]))
    """

    def __init__(
        self,
        n_clusters: int | str | None = None,
        rank: int | None = None,
        *,
        complement_threshold: float = DEFAULT_THRESHOLD,
        kernel: str = "gaussian",
        length_groups: Sequence[int] | None = None,
        sample_size: int = 500,
        random_state: int | None = 0,
        n_jobs: int = -1,
    ) -> None:
        self.n_clusters = n_clusters
        self.rank = rank
        self.complement_threshold = complement_threshold
        self.kernel = kernel
        self.length_groups = length_groups
        self.sample_size = sample_size
        self.random_state = random_state
        self.n_jobs = n_jobs

    def moments(self, X: Floats) -> tuple[Floats, Floats, Integers]:
        return mixture.predict(self.gate_, self.threshold_, self.experts_, X)

    def clusters(self, X: Floats) -> Integers:
        parts = [route(self.gate_, self.threshold_, X[rows])[1] for rows in slices(len(X))]
        return np.concatenate(parts)

    def priors(self) -> dict[int, Hyperparameters]:
        return {label: each.prior for label, each in self.experts_.items()}

    def predict_cluster(self, X: ArrayLike) -> Integers:
        """Each row's cluster, from 1, or 0 for the complement."""
        check_is_fitted(self)
        return self.clusters(self._validated(X, reset=False))

    def predict_membership(self, X: ArrayLike) -> Floats:
        """The weight of each expert in each row's prediction. Column 0 is the complement's."""
        check_is_fitted(self)
        return route(self.gate_, self.threshold_, self._validated(X, reset=False))[0].T

    def refit_experts(self, training: Training, progress: Progress = silent) -> Self:
        """Fit the experts afresh to rows that include the earlier ones, keeping the clusters."""
        with single_threaded():
            self._fit_experts(training, self.gate_, progress, None)
        return self

    def _fit(self, training: Training, progress: Progress, cache: StepCache | None) -> None:
        if not isinstance(self.complement_threshold, Real) or not self.complement_threshold > 0:
            raise InputError(
                f"complement_threshold must be above 0 bits, not {self.complement_threshold!r}."
            )
        if self.n_clusters == "auto":
            choosing, progress = part(progress, 0.0, 0.8), part(progress, 0.8, 1.0)
            key = training.X, training.y, self.get_params()
            asked = cached(cache, "count", key, lambda: self._choose_count(training, choosing))
        elif self.n_clusters is None:
            distinct = len(distinct_rows(training.X))
            asked = min(max(distinct // _ROWS_PER_DEFAULT_CLUSTER, 1), _DEFAULT_CLUSTERS)
        else:
            asked = check_count("n_clusters", self.n_clusters, MOST_CLUSTERS, " Or give 'auto'.")
        self._fit_count(training, asked, progress, cache)
        if self.n_clusters == asked and self.n_clusters_ < asked:
            warnings.warn(
                f"Using {self.n_clusters_} of the {asked} clusters asked for: each needs inputs "
                f"of its own and at least {LEAST_ROWS} rows.",
                FewerClustersWarning,
                stacklevel=4,
            )

    def _fit_count(
        self, training: Training, count: int, progress: Progress, cache: StepCache | None
    ) -> None:
        progress(0.0, "Finding clusters")
        key = training.X, self._groups(), count, self.random_state
        gate = cached(cache, "partition", key, lambda: _find_gate(*key))
        self._fit_experts(training, gate, part(progress, 0.1, 1.0), cache)

    def _fit_experts(
        self, training: Training, gate: Gate, progress: Progress, cache: StepCache | None
    ) -> None:
        X, y = training.X, training.y
        key = X, y, gate, self.kernel, self._groups(), self.sample_size
        first = part(progress, 0.0, 0.25)
        priors = cached(cache, "experts", key, lambda: self._first_experts(X, y, gate, first))
        threshold, bases = self._bases(X, y, gate, priors, part(progress, 0.25, 0.5))
        add_up, fitting = (
            partial(mixture.statistics, gate, threshold, bases),
            part(progress, 0.5, 1),
        )
        parts = in_order(add_up, training.chunks, fitting, "Fitting all rows", n_jobs=self.n_jobs)
        totals, floor = reduce(mixture.add, parts), least_variance(y)
        share = distinct_share(X, y, spread(X, self._groups()), training.n_rows)
        experts = {
            k: expert.solve(bases[k], totals[k].times(share), floor)[0] for k in sorted(bases)
        }
        several = len(experts) > 1
        self.experts_ = mixture.calibrate(gate, threshold, experts, X, y) if several else experts
        self.gate_, self.threshold_, self.n_clusters_ = gate, threshold, len(priors)

    def _searcher(self, n_clusters: int) -> Callable[[tuple[Floats, Floats]], Hyperparameters]:
        # A search costs the cube of its rows, and many experts each have less to learn.
        size = max(round(self.sample_size / np.sqrt(n_clusters)), LEAST_ROWS)
        return partial(_search, kernel_code(self.kernel), self._groups(), size)

    def _first_experts(
        self, X: Floats, y: Floats, gate: Gate, progress: Progress
    ) -> dict[int, Hyperparameters]:
        """Step 2: a Gaussian process for each cluster, on a sample of its rows."""
        clusters = route(gate, mixture.NO_COMPLEMENT, X)[1]
        labels = range(1, gate.owners.max() + 1)
        own = [(X[clusters == label], y[clusters == label]) for label in labels]
        train = self._searcher(len(labels))
        priors = in_order(train, own, progress, "Training experts", n_jobs=self.n_jobs)
        return dict(zip(labels, priors, strict=True))

    def _bases(
        self,
        X: Floats,
        y: Floats,
        gate: Gate,
        priors: dict[int, Hyperparameters],
        progress: Progress,
    ) -> tuple[float, dict[int, Basis]]:
        """Steps 4 and 5 on the sample: set the complement apart, and retrain every expert."""
        threshold = min(float(self.complement_threshold), mixture.NO_COMPLEMENT)
        weights, clusters = route(gate, threshold, X)
        budget, floor = rank_budget(self.rank, len(priors)), least_variance(y)
        outside = clusters == COMPLEMENT
        if outside.sum() >= LEAST_ROWS:
            priors = {COMPLEMENT: self._searcher(len(priors))((X[outside], y[outside])), **priors}
        else:
            threshold = mixture.NO_COMPLEMENT
            weights, _ = route(gate, threshold, X)
        if weights[1:].sum(axis=1).min() < 1:
            raise InputError(
                f"A complement_threshold of {threshold} bits leaves a cluster empty. Raise it."
            )
        members = mixture.members(weights, priors)
        own = [(priors[label], X[rows], y[rows], share) for label, rows, share in members]
        retrain = partial(_retrained, budget, floor)
        bases = in_order(retrain, own, progress, "Retraining experts", n_jobs=self.n_jobs)
        return threshold, dict(zip(priors, bases, strict=True))

    def _choose_count(self, training: Training, progress: Progress) -> int:
        """The fewest clusters within a standard error of the best held-out likelihood."""
        X, y, held = training.X, training.y, len(training.y) // 4
        counts = [k for k in CANDIDATE_CLUSTERS if k * LEAST_ROWS <= len(y) - held]
        if len(counts) < 2:
            return 1
        rest = Training.from_arrays(X[held:], y[held:], self.random_state)
        trial = partial(_losses, clone(self), rest, X[:held], y[:held])
        losses = run_each(trial, counts, progress, "Counting clusters", n_jobs=self.n_jobs)
        excess = np.array(losses) - min(losses, key=np.mean)
        return counts[np.argmax(excess.mean(axis=1) <= excess.std(axis=1) / np.sqrt(held))]


def _search(
    kernel: int, groups: Integers, size: int, rows: tuple[Floats, Floats]
) -> Hyperparameters:
    return search(kernel, *rows, groups, size)


def _retrained(
    budget: Budget, floor: float, member: tuple[Hyperparameters, Floats, Floats, Floats]
) -> Basis:
    return tuned_basis(*member, budget, floor)


def _losses(
    unfitted: BlockGP, training: Training, X: Floats, y: Floats, count: int, progress: Progress
) -> Floats:
    """Twice the negative log density of held-out rows, under a model of `count` clusters."""
    trial = clone(unfitted)
    trial.n_features_in_ = X.shape[1]
    trial._fit_count(training, count, progress, None)
    mean, variance, _ = trial.moments(X)
    return (y - mean) ** 2 / variance + np.log(variance)


def _find_gate(X: Floats, groups: Integers, n_clusters: int, seed: int | None) -> Gate:
    """Steps 1 and 3. A cluster that the gate leaves with hardly any rows is dropped."""
    gate = fit_gate(X, groups, spectral_partition(X, groups, n_clusters, seed))
    sizes = np.bincount(route(gate, mixture.NO_COMPLEMENT, X)[1], minlength=gate.owners.max() + 1)
    large = sizes >= min(LEAST_ROWS // 2, sizes.max())
    kept = large[gate.owners]
    owners = np.cumsum(large.astype(np.intp))[gate.owners[kept]]
    return Gate(gate.centres[kept], gate.whiteners[kept], gate.costs[kept], owners)
