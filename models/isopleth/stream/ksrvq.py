"""KSR-VQ: kernel smoothing regression on a vector-quantised stream.

After Montesino Pouzols and Lendasse, "Adaptive Kernel Smoothing Regression for Spatio-Temporal
Environmental Datasets". docs/streams.md gives the equations, and where we depart from them.
"""

from collections.abc import Sequence
from copy import deepcopy
from numbers import Integral, Real
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from isopleth.errors import InputError, as_input_error, unknown
from isopleth.stream import bandwidth, learner
from isopleth.stream.calibration import GUESS, calibrate, uncalibrated
from isopleth.stream.codebook import restandardise
from isopleth.stream.compiled import Doubles
from isopleth.stream.online import OnlineRegressor, Predictions, run_lengths
from isopleth.stream.sketch import QuantileSketch
from isopleth.stream.tuning import LOG_FACTOR_RANGE

Method = Literal["adaptive", "paper"]
METHODS = ("adaptive", "paper")
MAX_CODEBOOK_SIZE = 100_000
MAX_INPUTS = 200

REFRESH_GROWTH = {"adaptive": 4, "paper": 32}
"""The bandwidth rule is worked out again each time the stream has grown by one part in this."""
CHUNK_ROWS = 16_384
"""...and at least this often."""
LEAP = 10.0
"""A target whose scale changes by this factor between two refreshes is learned afresh."""


class KSRVQ(OnlineRegressor):
    """Online kernel regression on a codebook of prototypes.

    Parameters
    ----------
    codebook_size
        The most prototypes to keep. Time per row and memory are proportional to it.
    method
        "paper" is the published algorithm. "adaptive" also replaces stale prototypes, learns a
        factor on each bandwidth, and adds a first-order term.
    learning_rate
        How far, from 0 to 1, the nearest prototype moves towards a reading.
    periods
        For each input, its period (360 for a longitude in degrees) or 0. None if none is periodic.

    Inputs may be in any units, and NaN where missing.

    Examples
    --------
    >>> time = np.arange(2000.0)[:, None]
    >>> level = np.sin(time[:, 0] / 50)
    >>> mean, std = KSRVQ(codebook_size=100).predict_then_learn(time, level)
    >>> bool(np.abs(mean - level)[1000:].mean() < 0.01)
    True
    """

    def __init__(
        self,
        codebook_size: int = 500,
        method: Method = "adaptive",
        *,
        learning_rate: float = 0.5,
        periods: Sequence[float] | None = None,
    ) -> None:
        self.codebook_size = codebook_size
        self.method = method
        self.learning_rate = learning_rate
        self.periods = periods

    def predict(self, X: ArrayLike, return_std: bool = False) -> Doubles | tuple[Doubles, Doubles]:
        """The mean, and if asked the standard deviation of a new reading. Nothing is learned."""
        check_is_fitted(self)
        with as_input_error():
            inputs = self._checked(X, reset=False)
        n = len(inputs)
        guesses, no_target, std = np.zeros(n, GUESS), np.full(n, np.nan), np.empty(n)
        desk, refused = learner.clear_desk(self.learner_), np.zeros(n, bool)
        groups = np.zeros(n, np.int64)
        # A copy, because the compiled code cannot take a model that was loaded read-only.
        learner.run(
            deepcopy(self.learner_), desk, inputs, no_target, groups, guesses, guesses, refused
        )
        calibrate(np.array(self.calibration_[0]), guesses, no_target, groups + 1, std)
        return (guesses["mean"].copy(), std) if return_std else guesses["mean"].copy()

    def stream(
        self, X: Doubles, y: Doubles, times: NDArray[np.generic] | None = None
    ) -> Predictions:
        """`predict_then_learn` on arrays already checked, and with forecasts if `times` is given.

        Each run of rows with equal `times` is forecast before any of it is learned. A call must
        hold whole runs.
        """
        X, y = self._begin(X, y)
        n = len(y)
        groups = np.zeros(n, np.int64) if times is None else run_lengths(times)
        guesses, forecasts = np.zeros(n, GUESS), np.zeros(0 if times is None else n, GUESS)
        refused, desk, start = np.zeros(n, bool), learner.clear_desk(self.learner_), 0
        while start < n:
            stop = start + self._rows_before_refresh(X[start:], y[start:])
            ahead = groups[start:], guesses[start:], forecasts[start:], refused[start:]
            learner.run(self.learner_, desk, X[start:], y[start:stop], *ahead)
            self._summarise(X[start:stop], np.where(refused[start:stop], np.nan, y[start:stop]))
            start = stop
        std, forecast_std = np.empty(n), np.empty(len(forecasts))
        calibrate(self.calibration_[0], guesses, y, np.ones(n, np.int64), std)
        calibrate(self.calibration_[1], forecasts, y[: len(forecasts)], groups, forecast_std)
        return Predictions(guesses["mean"].copy(), std, forecasts["mean"], forecast_std, refused)

    @property
    def prototypes_(self) -> Doubles:
        """The prototypes' inputs, one row each."""
        return self._held()[:-1].T.copy()

    @property
    def prototype_targets_(self) -> Doubles:
        """The target that each prototype holds."""
        return self._held()[-1].copy()

    @property
    def bandwidths_(self) -> Doubles:
        """Each input's bandwidth, in its own units; zero for one that has not varied yet."""
        return self.learner_.widths.current * self.learner_.book.scale[:-1]

    def _held(self) -> Doubles:
        book = self.learner_.book
        return book.prototypes[:, : book.size[0]["used"]]

    def _start(self) -> None:
        d = self.n_features_in_
        periods = np.zeros(d) if self.periods is None else np.asarray(self.periods, np.float64)
        check_settings(self.codebook_size, self.method, self.learning_rate)
        if periods.shape != (d,) or not np.all(np.isfinite(periods) & (periods >= 0)):
            raise InputError(f"periods needs a period or 0 for each of the {d} inputs.")
        if d > MAX_INPUTS:
            raise InputError(f"KSR-VQ takes at most {MAX_INPUTS} inputs, not {d}. Choose fewer.")
        adaptive = self.method == "adaptive"
        self.learner_ = learner.new_learner(
            int(self.codebook_size), periods, adaptive, self.learning_rate
        )
        self.sketches_ = [QuantileSketch() for _ in range(d + 1)]
        self.calibration_ = np.stack([uncalibrated(), uncalibrated()])
        """For row-by-row predictions, and for forecasts, whose errors are larger."""
        self.n_samples_seen_, self.next_refresh_ = 0, 1

    def _rows_before_refresh(self, X: Doubles, y: Doubles) -> int:
        """How many of these rows go by the present bandwidths. It depends on no batch's size."""
        rows, book = min(len(y), self.next_refresh_ - self.n_samples_seen_), self.learner_.book
        for j in np.flatnonzero(book.scale == 0):
            # A column that has been flat is ignored, so its first change must not wait its turn.
            column = y[:rows] if j == X.shape[1] else X[:rows, j]
            changed = np.flatnonzero(np.isfinite(column) & (column != book.origin[j]))
            if len(changed):
                rows = int(changed[0]) + 1
                self.next_refresh_ = self.n_samples_seen_ + rows
        return rows

    def _summarise(self, X: Doubles, y: Doubles) -> None:
        """Add rows just learned to the sketches, and apply the bandwidth rule when it is due."""
        for sketch, column in zip(self.sketches_, (*X.T, y), strict=True):
            sketch.add(column)
        self.n_samples_seen_ += len(y)
        if self.n_samples_seen_ >= self.next_refresh_:
            self._refresh(self.n_samples_seen_)

    def _refresh(self, n: int) -> None:
        book, widths = self.learner_.book, self.learner_.widths
        self.next_refresh_ = n + min(CHUNK_ROWS, max(1, n // REFRESH_GROWTH[self.method]))
        median, sigma, scale = np.array([bandwidth.spread(each) for each in self.sketches_]).T
        before, target_scale = widths.rule * book.scale[:-1], book.scale[-1]
        restandardise(book, median, scale)
        if target_scale and not 1 / LEAP < scale[-1] / target_scale < LEAP:
            learner.relearn(self.learner_, median[-1])
        rule = bandwidth.normal_reference(sigma[:-1], n)
        if self.method == "adaptive":
            # An input that only rises is a clock. Its spread grows with the record's length, which
            # says nothing of how fast the target changes, so its bandwidth stays as learned.
            clock = np.array([each.ascending for each in self.sketches_[:-1]]) & (before > 0)
            widths.log_factor[clock] += np.log(before[clock] / rule[clock])
            widths.log_factor.clip(*LOG_FACTOR_RANGE, out=widths.log_factor)
        widths.rule[:] = rule / np.where(scale > 0, scale, 1)[:-1]
        widths.current[:] = widths.rule * np.exp(widths.log_factor)


def check_settings(codebook_size: object, method: object, learning_rate: object) -> None:
    """Raise `InputError` for a setting out of range."""
    if not isinstance(codebook_size, Integral) or not 1 <= int(codebook_size) <= MAX_CODEBOOK_SIZE:
        raise InputError(
            f"The codebook size must be a whole number from 1 to {MAX_CODEBOOK_SIZE:,}, "
            f"not {codebook_size!r}."
        )
    if not isinstance(learning_rate, Real) or not 0 <= float(learning_rate) <= 1:
        raise InputError(f"The learning rate must be from 0 to 1, not {learning_rate!r}.")
    if method not in METHODS:
        raise unknown("method", method, METHODS)
