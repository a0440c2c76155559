"""Anomalies cut in time one way, and the networks found in them so far."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from isopleth.errors import InputError
from isopleth.network.anomalies import MOST_DENSE_NODES, Anomalies
from isopleth.network.climate import climate_network, compare_periods
from isopleth.network.links import Method
from isopleth.network.measures import network_at
from isopleth.network.selection import chance_level, choose_lambda, lambda_path, lambda_range
from isopleth.network.windows import sliding_windows
from isopleth.progress import Progress

LAMBDA_STEP = 0.01
_STEPS_AHEAD = 3
_PATH_POINTS = 12
_MOST_ROWS_CACHED, _MOST_CACHED = 1_000_000, 200

Chore = Callable[[Progress], object]


class Study:
    """`options` are the engine's: the solver, and perhaps `window`, or `first` and `second`.

    One thread answers the user while another works ahead, so the caches are replaced whole and
    never changed in place.
    """

    def __init__(
        self, anomalies: Anomalies, options: Mapping[str, Any], progress: Progress
    ) -> None:
        self.anomalies, self.options = anomalies, options
        self.method = Method(options["solver"], options["rule"])
        self.compares, self.windows = "first" in options, list[np.ndarray]()
        self.is_large = len(anomalies.nodes) > MOST_DENSE_NODES
        """Whether a solve is too dear to make unasked."""
        self.sample = anomalies
        """The times that the range of lambda and its path describe."""
        if self.compares:
            self.sample = anomalies.during(options["first"])
            self.sample.check_samples(f"The period {options['first']!r}", "Lengthen it.")
        elif "window" in options:
            self.windows = sliding_windows(anomalies, options["window"], options.get("stride"))
            self.sample = anomalies.take(self.windows[len(self.windows) // 2])
        if self.method.dense:
            self.sample.correlate(progress)  # For a long record it is slow, and can be cancelled.
        self.low, self.high = lambda_range(self.sample, self.method)
        self.reason = ""
        self._chosen: float | None = None
        self._path: dict[float, dict[Hashable, Any]] = {}
        self._cache: dict[Hashable, Any] = {}

    def chosen(self, progress: Progress) -> float:
        """The lambda that the engine picks."""
        if self._chosen is None and self.compares:
            self._chosen = self._unshuffled(progress=progress).lam
            self.reason = f"Chose lambda {self._chosen:g}, the larger of the periods' own choices."
        if self._chosen is None:
            self._chosen, self.reason = self._choose(progress)
        return self._chosen

    def result(self, lam: float, resamples: int, progress: Progress) -> Any:
        """What the public job gives."""
        job = compare_periods if self.compares else climate_network
        solve = partial(job, self.anomalies, lam=lam, resamples=resamples, **self.options)
        found = self._cached((lam, resamples), lambda: solve(progress=progress))
        if self.is_large and self.sample is self.anomalies:
            self._path = {lam: {"lam": lam, "links": len(found.edges)}, **self._path}
        return found

    def is_quick(self, lam: float, resamples: int) -> bool:
        """Whether the result comes as soon as a sketch would."""
        return not (self.compares or self.windows) or (lam, resamples) in self._cache

    def sketch(self, lam: float, resamples: int, frame: int, progress: Progress) -> Any:
        """What the maps need, without the other windows or the shuffles."""
        if self.is_quick(lam, resamples):
            return self.result(lam, resamples, progress)

        def solve() -> Any:
            given: dict[str, Any] = {"lam": lam, "resamples": resamples, "progress": progress}
            if self.compares:
                return self._unshuffled(**given)
            return network_at(self.anomalies.take(self.windows[frame]), method=self.method, **given)

        return self._cached((lam, resamples, frame), solve)

    def landmarks(self, progress: Progress) -> np.ndarray:
        """Communities at one fixed lambda. Those at any other borrow their colours."""
        lam = max(chance_level(self.sample), self.low)
        return np.asarray(self.result(lam, 0, progress).nodes["community"])

    @property
    def path(self) -> pd.DataFrame:
        """Links, EBIC and instability at the values of lambda tried so far."""
        columns = ["lam", "links", "ebic", "instability"]
        return pd.DataFrame(list(self._path.values()), columns=columns).sort_values("lam")

    def chores(self, lam: float, frame: int) -> Iterator[Chore]:
        """Work to do while the user looks: the slider's next steps, the path, further steps."""
        if self.is_large:
            return
        grid = np.arange(self.low // LAMBDA_STEP, 1 + self.high // LAMBDA_STEP) * LAMBDA_STEP
        near = sorted(grid.round(2).tolist(), key=lambda each: abs(each - lam))
        steps = [partial(self.sketch, each, 0, frame) for each in near if each not in (0, lam)]
        yield from steps[:2]
        if self.options["criterion"] == "stars" and self.path["instability"].isna().all():
            yield self._choose
        spacing = (self.high - self.low) / (_PATH_POINTS - 1)
        for each in np.linspace(self.high, self.low, _PATH_POINTS).round(3).tolist():
            if all(abs(each - known) > spacing / 2 for known in self._path):
                yield partial(self._extend_path, each)
        yield from steps[2 : 2 * _STEPS_AHEAD]

    def _unshuffled(self, **given: Any) -> Any:
        return compare_periods(self.anomalies, **{**self.options, "shuffles": 1}, **given)

    def _choose(self, progress: Progress) -> tuple[float, str]:
        criterion = self.options["criterion"]
        choice = choose_lambda(self.sample, criterion, method=self.method, progress=progress)
        self._path = self._path | {row["lam"]: row for row in choice.path.to_dict("records")}
        return choice.lam, choice.reason

    def _extend_path(self, lam: float, progress: Progress) -> None:
        row: dict[Hashable, Any] = {"lam": lam}
        with suppress(InputError):
            path = lambda_path(self.sample, [lam], method=self.method, progress=progress)
            row = path.to_dict("records")[0]
        self._path = self._path | {lam: row}

    def _cached(self, key: Hashable, solve: Callable[[], Any]) -> Any:
        found = self._cache.get(key) or solve()
        others = [item for item in self._cache.items() if item[0] != key][-_MOST_CACHED:]
        rows = np.cumsum([len(each.edges) + len(each.nodes) for _, each in reversed(others)])
        too_old = int((rows > _MOST_ROWS_CACHED).sum())
        self._cache = dict([*others[too_old:], (key, found)])
        return found
