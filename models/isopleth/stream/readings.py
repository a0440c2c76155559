"""Which readings a map of the stream shows, in the dashboard and in a figure alike."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from isopleth.stream.problem import DEPTH, TIME, Problem

Rows = NDArray[np.intp]

VISITS_SHOWN = 4
"""A reading stays on the map for this many of the usual gaps between a station's readings..."""
ROWS_SHOWN = 1500
"""...or until this many others have come, since a survey may not return for months."""


class Readings:
    """Finds the rows to draw at a cursor."""

    def __init__(self, problem: Problem) -> None:
        self._problem, rows = problem, problem.measured
        self._days, sites = problem.X[rows, TIME], problem.sites[rows]
        gaps = pd.Series(self._days).groupby(sites).diff()
        usual = gaps[gaps > 0].median()
        self.days_shown = VISITS_SHOWN * float(usual if usual > 0 else self._days[-1] / 50)
        self._most_rows = max(ROWS_SHOWN, 3 * len(pd.unique(sites)) // 2)

    def recent(self, cursor: int) -> Rows:
        """The readings that are still on the map."""
        stop = self._problem.measured.searchsorted(cursor)
        start = self._days.searchsorted(self._days[stop - 1] - self.days_shown)
        return self._problem.measured[max(start, stop - self._most_rows) : stop]

    def latest(self, cursor: int, depth: float) -> Rows:
        """The last recent reading of each station."""
        rows = self.one_of_each_cast(self.recent(cursor), depth)
        return rows[np.diff(self._problem.sites[rows], append=-1) != 0]

    def one_of_each_cast(self, rows: Rows, depth: float) -> Rows:
        """One row for each station and time, in that order: the last, or the nearest in depth."""
        problem = self._problem
        off = np.abs(problem.X[rows, DEPTH] - depth) if "depth" in problem.place else -rows
        rows = rows[np.lexsort((off, problem.moments[rows], problem.sites[rows]))]
        changes = [np.diff(key[rows], prepend=-1) != 0 for key in (problem.sites, problem.moments)]
        return rows[np.logical_or(*changes)]
