"""KSR-VQ at work on checked arrays.

Replays use it without `KSRVQ`'s interface, since importing scikit-learn takes longer than most do.
"""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from isopleth.errors import InputError, unknown
from isopleth.stream import bandwidth, learner
from isopleth.stream.calibration import GUESS, calibrate, uncalibrated
from isopleth.stream.codebook import restandardise
from isopleth.stream.compiled import Doubles
from isopleth.stream.sketch import QuantileSketch
from isopleth.stream.streaming import Predictions, Streaming, run_lengths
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
WORK_PER_CHUNK = 8_000_000
"""Rows times prototypes between two reports of progress: a few hundredths of a second."""


class Quantiser(Streaming):
    """The settings and state of `KSRVQ`, and how it learns a stream."""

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

    def stream(
        self, X: Doubles, y: Doubles, times: NDArray[np.generic] | None = None
    ) -> Predictions:
        """Predict each row and then learn it, with forecasts if `times` is given.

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

    @property
    def rows_per_chunk(self) -> int:
        """How many rows to learn between two reports of progress."""
        return WORK_PER_CHUNK // max(self.codebook_size, 250)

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
