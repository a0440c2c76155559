"""Full kernel smoothing regression: the published KSR-VQ with every row as a prototype."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from isopleth.arrays import unmasked
from isopleth.errors import as_input_error
from isopleth.stream import bandwidth, smoother
from isopleth.stream.codebook import TARGET, Codebook, empty_codebook, restandardise
from isopleth.stream.compiled import Doubles, entry
from isopleth.stream.sketch import QuantileSketch
from isopleth.stream.smoother import Neighbourhood


class KernelSmoother(RegressorMixin, BaseEstimator):
    """Nadaraya-Watson regression with a Gaussian product kernel and the paper's bandwidth rule.

    `periods` is as for `KSRVQ`. A missing input is its median in a fit, and drops out of a query.
    """

    def __init__(self, periods: Sequence[float] | None = None) -> None:
        self.periods = periods

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Keep the rows, and set `bandwidths_` in each input's units."""
        with as_input_error():
            X, y = unmasked(X), unmasked(y)
            checked = validate_data(self, X, y, ensure_all_finite="allow-nan", y_numeric=True)
            rows = np.column_stack(checked).astype(np.float64)
            periods = np.zeros(self.n_features_in_) + (0 if self.periods is None else self.periods)
        sketches = [QuantileSketch() for _ in rows.T]
        for sketch, column in zip(sketches, rows.T, strict=True):
            sketch.add(column)
        median, sigma, scale = np.array([bandwidth.spread(each) for each in sketches]).T
        book = self.book_ = empty_codebook(len(rows), periods)
        book.prototypes[:], book.size["used"] = rows.T, len(rows)
        restandardise(book, median, scale)
        self.bandwidths_ = bandwidth.normal_reference(sigma[:-1], len(rows))
        return self

    def predict(self, X: ArrayLike) -> Doubles:
        """The kernel mean at each row. Each costs a pass over all the rows fitted."""
        check_is_fitted(self)
        with as_input_error():
            inputs = validate_data(self, unmasked(X), reset=False, ensure_all_finite="allow-nan")
        # A copy, because the compiled code cannot take a model that was loaded read-only.
        book, mean = deepcopy(self.book_), np.empty(len(inputs))
        widths = self.bandwidths_ / np.where(book.scale > 0, book.scale, 1)[:-1]
        queries = np.require(inputs, np.float64, ("C", "W"))
        _smooth(smoother.blank_neighbourhood(book), book, widths, queries, mean)
        return book.origin[-1] + book.scale[-1] * mean

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


@entry
def _smooth(
    near: Neighbourhood, book: Codebook, widths: Doubles, X: Doubles, mean: Doubles
) -> None:
    for i in range(len(X)):
        smoother.locate(near, book, X[i], widths)
        smoother.weigh_gaussian(near)
        smoother.average(near, book)
        mean[i] = near.narrow_mean[TARGET]
