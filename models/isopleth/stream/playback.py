"""A replay that can be wound to any row, forwards or back."""

from copy import deepcopy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isopleth.progress import Progress, silent
from isopleth.scores import Z95
from isopleth.stream.compiled import Doubles
from isopleth.stream.problem import Problem
from isopleth.stream.streaming import Predictions, surprising

CHECKPOINTS = 16
FEWEST_ROWS_BETWEEN_CHECKPOINTS = 8192


class Playback:
    """The model after the first `cursor` rows, exactly as a fresh run would leave it.

    Going back restarts from a copy of the model kept on the way. The arrays hold a row's results
    once the cursor has passed it.
    """

    def __init__(self, problem: Problem, **settings: Any) -> None:
        n = len(problem.y)
        self.problem, self.settings = problem, settings
        self.model, self.cursor = problem.model(**settings), 0
        self.mean, self.std = np.empty(n), np.empty(n)
        self.surprising = np.empty(n, bool)
        self._totals = np.zeros((6, n + 1))
        self._spacing = max(FEWEST_ROWS_BETWEEN_CHECKPOINTS, n // CHECKPOINTS + 1)
        self._checkpoints = [deepcopy(self.model)]

    def seek(self, cursor: int, progress: Progress = silent) -> None:
        """Move to `cursor`. If `progress` raises, the playback stays sound where it stopped."""
        best = min(cursor // self._spacing, len(self._checkpoints) - 1)
        if not best * self._spacing <= self.cursor <= cursor:
            self.model, self.cursor = deepcopy(self._checkpoints[best]), best * self._spacing
        start = self.cursor
        while self.cursor < cursor:
            progress((self.cursor - start) / (cursor - start), "Learning the stream")
            checkpoint = len(self._checkpoints) * self._spacing
            rows = slice(
                self.cursor, min(cursor, checkpoint, self.cursor + self.model.rows_per_chunk)
            )
            self._keep(rows, self.model.stream(self.problem.X[rows], self.problem.y[rows]))
            self.cursor = rows.stop
            if self.cursor == checkpoint:
                self._checkpoints.append(deepcopy(self.model))

    def _keep(self, rows: slice, made: Predictions) -> None:
        y = self.problem.y[rows]
        self.mean[rows], self.std[rows] = made.mean, made.std
        self.surprising[rows] = surprising(y, made)
        error, baseline = y - made.mean, y - self.problem.last_value[rows]
        scored = np.isfinite(error) & np.isfinite(baseline)
        level = y - self.problem.y[self.problem.measured[0]]
        parts = scored, error**2, baseline**2, np.abs(error) <= Z95 * made.std, level, level**2
        totals = self._totals[:, rows.start : rows.stop + 1]
        totals[:, 1:] = np.where(scored, parts, 0)
        totals.cumsum(axis=1, out=totals)

    def scores(self) -> dict[str, float]:
        """NRMSE of the model and the baseline, and coverage, row by row up to the cursor."""
        count, error, baseline, covered, level, square = self._totals[:, self.cursor]
        variation = square - level**2 / max(count, 1)
        nrmse = np.sqrt([error, baseline] / variation) if variation > 0 else [np.nan, np.nan]
        coverage = covered / count if count else np.nan
        return {"model": nrmse[0], "baseline": nrmse[1], "coverage": coverage}

    def rmse_between(self, edges: NDArray[np.intp]) -> Doubles:
        """RMSE of the model and of the baseline between successive rows, up to the cursor."""
        sums = np.diff(self._totals[:3, edges.clip(max=self.cursor)])
        return np.sqrt(sums[1:] / np.where(sums[0] > 0, sums[0], np.nan))
