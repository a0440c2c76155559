"""What the estimators share: scikit-learn's interface, checks of settings, chunked prediction."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from isopleth.arrays import unmasked
from isopleth.errors import InputError
from isopleth.gp.cache import StepCache, cached
from isopleth.gp.chunks import CHUNK_ROWS, Training, slices, task_slices
from isopleth.gp.kernels import Floats, Integers, kernel_code
from isopleth.gp.search import Hyperparameters, search
from isopleth.progress import Progress, silent
from isopleth.tasks import in_order
from isopleth.threads import single_threaded

MOST_RANK = 4000
_MOST_SAMPLE_SIZE = 4000


def check_count(name: str, value: object, most: int, mend: str = "") -> int:
    """The value, if it is a whole number from 1 to `most`."""
    if not isinstance(value, Integral) or not 1 <= int(value) <= most:
        raise InputError(f"{name} must be a whole number from 1 to {most:,}, not {value!r}.{mend}")
    return int(value)


class GaussianProcess(RegressorMixin, BaseEstimator):
    """A Gaussian process regressor on plain arrays in any units.

    Every model takes these parameters:

    kernel
        "gaussian", "matern32" or "matern52".
    length_groups
        A label for each input. Inputs with one label share a length scale, as the x, y and z of
        a position should. By default each input has its own.
    sample_size
        The rows that the hyperparameter search sees. The fit itself uses every row.
    random_state
        The seed of the sample.
    n_jobs
        Threads, or -1 for one per core. An active Dask client takes their place. The result
        depends on neither.
    """

    kernel: str
    length_groups: Sequence[int] | None
    sample_size: int
    random_state: int | None
    n_jobs: int

    chunk_rows = CHUNK_ROWS
    """How many rows to give `moments` at a time."""

    def fit(self, X: ArrayLike, y: ArrayLike, *, progress: Progress = silent) -> Self:
        """Learn from rows of inputs and their targets."""
        inputs, target = self._validated(X, y, y_numeric=True)
        target = np.ascontiguousarray(target, dtype=np.float64)
        return self.fit_chunks(Training.from_arrays(inputs, target, self.random_state), progress)

    def fit_chunks(
        self, training: Training, progress: Progress = silent, cache: StepCache | None = None
    ) -> Self:
        """Learn from finite rows that are loaded a chunk at a time."""
        self.check_size(training.n_rows)
        check_count("sample_size", self.sample_size, _MOST_SAMPLE_SIZE)
        self.n_features_in_ = training.X.shape[1]
        with single_threaded():
            self._fit(training, progress, cache)
        return self

    def predict(
        self, X: ArrayLike, return_std: bool = False, *, progress: Progress = silent
    ) -> Floats | tuple[Floats, Floats]:
        """The mean and, if asked, the standard deviation of a new observation, noise included."""
        check_is_fitted(self)
        inputs = self._validated(X, reset=False)
        mean, std = np.empty(len(inputs)), np.empty(len(inputs))
        spans = task_slices(len(inputs), self.chunk_rows)
        chunks = [inputs[rows] for rows in spans]
        parts = in_order(self._mean_and_std, chunks, progress, "Predicting", n_jobs=self.n_jobs)
        for rows, values in zip(spans, parts, strict=True):
            mean[rows], std[rows] = values
        return (mean, std) if return_std else mean

    def moments(self, X: Floats) -> tuple[Floats, Floats, Integers]:
        """The mean, variance and cluster of one chunk of finite, C-ordered rows."""
        raise NotImplementedError

    def clusters(self, X: Floats) -> Integers:
        """The cluster alone, of any number of such rows."""
        return np.ones(len(X), dtype=np.intp)

    def check_size(self, n_rows: int) -> None:
        """Refuse more training rows than the model can hold."""

    def priors(self) -> dict[int, Hyperparameters]:
        """The fitted hyperparameters of each cluster. A model without clusters has only 1."""
        raise NotImplementedError

    def _fit(self, training: Training, progress: Progress, cache: StepCache | None) -> None:
        raise NotImplementedError

    def _mean_and_std(self, X: Floats) -> tuple[Floats, Floats]:
        mean, variance = np.empty((2, len(X)))
        for rows in slices(len(X), self.chunk_rows):
            mean[rows], variance[rows], _ = self.moments(X[rows])
        return mean, np.sqrt(np.where(variance < 0, np.nan, variance))

    def _validated(self, *arrays: ArrayLike, **options: bool) -> Any:
        try:
            return validate_data(
                self, *map(unmasked, arrays), dtype=np.float64, order="C", **options
            )
        except ValueError as error:
            raise InputError(str(error)) from error

    def _groups(self) -> Integers:
        if self.length_groups is None:
            return np.arange(self.n_features_in_)
        if len(self.length_groups) != self.n_features_in_:
            raise InputError(f"length_groups needs {self.n_features_in_} labels, one per input.")
        return np.unique(self.length_groups, return_inverse=True)[1]


class SingleProcess(GaussianProcess):
    """A model with one prior, which is searched for unless these three are all given:

    length_scale
        One length, or one per input, in the inputs' units.
    signal_std, noise_std
        In the target's units.

    A fit sets `length_scale_`, `signal_std_` and `noise_std_`.
    """

    length_scale: ArrayLike | None
    signal_std: float | None
    noise_std: float | None
    prior_: Hyperparameters

    @property
    def length_scale_(self) -> Floats:
        return self.prior_.lengths

    @property
    def signal_std_(self) -> float:
        return float(np.sqrt(self.prior_.signal))

    @property
    def noise_std_(self) -> float:
        return float(np.sqrt(self.prior_.noise))

    def priors(self) -> dict[int, Hyperparameters]:
        return {1: self.prior_}

    def _choose_prior(
        self, training: Training, progress: Progress, cache: StepCache | None
    ) -> Hyperparameters:
        kernel, X, y = kernel_code(self.kernel), training.X, training.y
        if self.length_scale is None and self.signal_std is None and self.noise_std is None:
            arguments = kernel, X, y, self._groups(), self.sample_size
            return cached(cache, "search", arguments, lambda: search(*arguments, progress))
        given = np.append(self.length_scale, [self.signal_std, self.noise_std]).astype(float)  # type: ignore[arg-type]
        if len(given) - 2 not in (1, X.shape[1]) or not np.all((given > 0) & (given < np.inf)):
            raise InputError(
                "Give length_scale (one, or one per input), signal_std and noise_std together, "
                "all positive, or leave all three to the search."
            )
        lengths, (signal, noise) = given[:-2] * np.ones(X.shape[1]), given[-2:] ** 2
        return Hyperparameters(kernel, X.mean(axis=0), lengths, float(y.mean()), signal, noise)
