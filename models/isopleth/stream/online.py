"""scikit-learn's interface for an online model, and the checks of its arrays."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from isopleth.arrays import unmasked
from isopleth.errors import InputError, as_input_error
from isopleth.stream.compiled import Doubles
from isopleth.stream.streaming import Streaming


class OnlineRegressor(Streaming, RegressorMixin, BaseEstimator):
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
