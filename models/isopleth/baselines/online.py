"""The base of the online baselines. Each gives a mean, and gets its standard deviation here."""

import math
from copy import deepcopy

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from isopleth.errors import as_input_error
from isopleth.stream.calibration import GUESS, calibrate, uncalibrated
from isopleth.stream.compiled import Doubles, entry
from isopleth.stream.online import OnlineRegressor
from isopleth.stream.streaming import Predictions, run_lengths

Groups = NDArray[np.int64]
"""`groups[i]` rows, from row `i` on, are forecast before row `i` is learned."""


class OnlineBaseline(OnlineRegressor):
    """Its standard deviation is its recent mean absolute error, calibrated as KSR-VQ's is."""

    def stream(
        self, X: Doubles, y: Doubles, times: NDArray[np.generic] | None = None
    ) -> Predictions:
        """As `KSRVQ.stream`."""
        X, y = self._begin(X, y)
        n = len(y)
        groups = np.zeros(n, np.int64) if times is None else run_lengths(times)
        mean, forecast = self._means(X, y, groups)
        forecast = forecast[: 0 if times is None else n]
        std = self._std(0, mean, y, np.ones(n, np.int64))
        forecast_std = self._std(1, forecast, y[: len(forecast)], groups)
        self.n_samples_seen_ += n
        return Predictions(mean, std, forecast, forecast_std, np.zeros(n, bool))

    def predict(self, X: ArrayLike, return_std: bool = False) -> Doubles | tuple[Doubles, Doubles]:
        """The mean, and if asked the standard deviation of a new reading. Nothing is learned."""
        check_is_fitted(self)
        with as_input_error():
            inputs = self._checked(X, reset=False)
        made = deepcopy(self).stream(inputs, np.full(len(inputs), np.nan))
        return made[:2] if return_std else made.mean

    def _start(self) -> None:
        self.calibration_ = np.stack([uncalibrated(), uncalibrated()])
        self.errors_ = np.zeros((2, 2))
        self.n_samples_seen_ = 0

    def _means(self, X: Doubles, y: Doubles, groups: Groups) -> tuple[Doubles, Doubles]:
        """Learn the rows, and give each one's prediction and forecast."""
        raise NotImplementedError

    def _std(self, protocol: int, mean: Doubles, y: Doubles, groups: Groups) -> Doubles:
        recent, std, guesses = np.empty(len(y)), np.empty(len(y)), np.zeros(len(y), GUESS)
        _recent_errors(self.errors_[protocol], np.abs(y - mean), groups, recent)
        guesses["mean"], guesses["ceiling"] = mean, np.inf
        guesses["floor"] = 1e-6 * np.where(recent > 0, recent, np.abs(mean) + (mean == 0))
        for sign in ("recent_error", "local_error", "disagreement"):
            guesses[sign] = recent
        calibrate(self.calibration_[protocol], guesses, y, groups, std)
        return std


@entry
def _recent_errors(state: Doubles, errors: Doubles, groups: Groups, recent: Doubles) -> None:
    """`state` holds the count of errors so far, and the mean of about the last 500."""
    for i in range(len(errors)):
        for row in range(i, i + groups[i]):
            recent[row] = state[1]
        if math.isfinite(errors[i]):
            state[0] += 1
            state[1] += max(1 / state[0], 0.002) * (errors[i] - state[1])
