"""What every online model shares: scikit-learn's interface, and the checks of its arrays."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from isopleth.arrays import unmasked
from isopleth.errors import InputError, as_input_error
from isopleth.stream.compiled import Doubles


class Predictions(NamedTuple):
    """What a stretch of the stream gave, row by row."""

    mean: Doubles
    std: Doubles
    forecast: Doubles
    forecast_std: Doubles
    refused: NDArray[np.bool_]
    """The target was too large to believe, and was not learned."""


class OnlineRegressor(RegressorMixin, BaseEstimator):
    """A model that predicts each row and then learns it. Inputs may be NaN where missing."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Forget everything, then learn these rows in order."""
        with as_input_error():
            X, y = unmasked(X), unmasked(y)
            X, y = validate_data(self, X, y, ensure_all_finite="allow-nan", y_numeric=True)
        self._start()
        self.stream(np.asarray(X), np.asarray(y))
        return self

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn these rows in order, after those already learned."""
        self.predict_then_learn(X, y)
        return self

    def predict_then_learn(self, X: ArrayLike, y: ArrayLike) -> tuple[Doubles, Doubles]:
        """The mean and standard deviation for each row, from the rows before it alone.

        Both are NaN for the first row of a stream. A row whose target is NaN is only predicted.
        """
        fresh = not hasattr(self, "n_samples_seen_")
        with as_input_error():
            inputs, target = self._checked(X, reset=fresh), np.asarray(unmasked(y), np.float64)
        if target.shape not in {(len(inputs),), (len(inputs), 1)}:
            raise InputError(
                f"X has {len(inputs)} rows, so y must hold as many: not {target.shape}."
            )
        return self.stream(inputs, target.ravel())[:2]

    def stream(
        self, X: Doubles, y: Doubles, times: NDArray[np.generic] | None = None
    ) -> Predictions:
        """`predict_then_learn` on arrays already checked, with forecasts if `times` is given."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _checked(self, X: ArrayLike, reset: bool) -> Doubles:
        options = {
            "ensure_all_finite": "allow-nan",
            "dtype": np.float64,
            "ensure_min_samples": reset,
        }
        return np.require(
            validate_data(self, unmasked(X), reset=reset, **options), requirements=("C", "W")
        )

    def _begin(self, X: Doubles, y: Doubles) -> tuple[Doubles, Doubles]:
        """The arrays as compiled code takes them. A model that has seen nothing is started."""
        if not hasattr(self, "n_samples_seen_"):
            self.n_features_in_ = X.shape[1]
            self._start()
        return np.require(X, np.float64, ("C", "W")), np.require(y, np.float64, ("C", "W"))

    def _start(self) -> None:
        """Check the settings and forget everything, setting `n_samples_seen_` to zero."""
        raise NotImplementedError


def run_lengths(times: NDArray[np.generic]) -> NDArray[np.int64]:
    """The length of each run of equal times at its first row, and zero at the others."""
    lengths = np.zeros(len(times), np.int64)
    starts = np.flatnonzero(np.append(len(times) > 0, times[1:] != times[:-1]))
    lengths[starts] = np.diff(starts, append=len(times))
    return lengths
