"""Work out a comparison a few methods and sizes at a time, off the event loop."""

import operator
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd
import xarray as xr

from isopleth.comparison.job import labelled
from isopleth.comparison.methods import METHODS, ONLINE, REFERENCE, chosen
from isopleth.comparison.running import Outcome, attempt
from isopleth.comparison.sizes import SIZES, compare_sizes
from isopleth.comparison.summary import compare_scores, error_through_time, station_winners
from isopleth.progress import Progress, part
from isopleth.tasks import run_each
from isopleth_app.library import Library, Source
from isopleth_app.views.replay.choices import Choices
from isopleth_app.views.replay.scene import Scene

STREAM_SETTINGS = ("dataset", "target", "inputs")
_AT_ONCE = 2


@dataclass(frozen=True)
class Standings:
    """The results so far."""

    scene: Scene
    settings: dict[str, Any]
    """With every choice that was left open made."""
    ignored: list[str]
    """Why some settings could not be used."""
    call: dict[str, Any]
    """The arguments with which `compare` gives `result`."""
    result: xr.Dataset
    scores: pd.DataFrame
    errors: pd.DataFrame
    winners: pd.DataFrame
    sizes: dict[int, pd.DataFrame]

    @property
    def source(self) -> Source:
        """Where the data came from."""
        return self.scene.source

    @property
    def methods(self) -> list[str]:
        """All that were asked for, whether they have ended or not."""
        return [REFERENCE, *self.settings["methods"]]

    @property
    def online_scoring(self) -> str:
        """How the online methods are scored in the table and against codebook size."""
        return "forecast" if self.settings["scored"] == "forecast" else "row by row"

    @property
    def by_size(self) -> pd.DataFrame:
        """KSR-VQ's scores at each codebook size that has ended."""
        return pd.concat(self.sizes.values()).loc[[self.online_scoring]].droplevel(0)

    @property
    def waiting(self) -> list[str]:
        """The methods that have not ended."""
        return [name for name in self.methods if name not in self.call["methods"]]

    @property
    def complete(self) -> bool:
        """Whether every method and every size has ended."""
        return not self.waiting and len(self.sizes) == len(SIZES)


class Contest:
    """Keeps each method's last outcome, so that a change of settings reruns only what it alters."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._scene: Scene | None = None
        self._outcomes: dict[str, tuple[Hashable, Outcome]] = {}
        self._sizes: dict[int, pd.DataFrame] = {}

    def begin(self, asked: dict[str, Any], progress: Progress) -> Standings:
        """What is known already for these settings. Only KSR-VQ is run, if it has to be."""
        choices = Choices(asked)
        scene = choices.scene(self._library, progress)
        methods = choices.given("methods", chosen) or ONLINE
        settings = choices.settings | {"methods": list(methods[1:])}
        if scene is not self._scene:
            self._scene, self._outcomes, self._sizes = scene, {}, {}
        if not self._has(REFERENCE, settings):
            self._run(REFERENCE, scene, settings, progress)
        if not self._sizes:
            self._run_size(SIZES[0], scene, progress)
        return self._standings(scene, settings, choices.ignored)

    def advance(self, last: Standings, progress: Progress) -> Standings:
        """Run the next methods and codebook sizes side by side, so that every chart fills."""
        scene, settings = last.scene, last.settings
        methods = [partial(self._run, name, scene, settings) for name in last.waiting]
        sizes = [partial(self._run_size, size, scene) for size in SIZES if size not in self._sizes]
        methods, whole = methods[:_AT_ONCE], len(last.methods) + len(SIZES)
        jobs, done = methods + sizes[:_AT_ONCE], len(last.call["methods"]) + len(self._sizes)
        labels = [METHODS[name].label for name in last.waiting[:_AT_ONCE]]
        share = part(progress, done / whole, (done + len(jobs)) / whole)
        run_each(operator.call, jobs, share, ", ".join(labels) or "Codebook sizes", local=True)
        if not methods:
            return replace(last, ignored=[], sizes=self._sorted_sizes())
        return self._standings(scene, settings, [])

    def _sorted_sizes(self) -> dict[int, pd.DataFrame]:
        return dict(sorted(self._sizes.items()))

    def _run_size(self, size: int, scene: Scene, progress: Progress) -> None:
        self._sizes[size] = compare_sizes(
            scene.source.data(),
            scene.problem.target,
            scene.problem.inputs,
            sizes=[size],
            progress=lambda fraction, _: progress(fraction, f"Codebook size {size:,}"),
        )

    def _has(self, name: str, settings: dict[str, Any]) -> bool:
        return name in self._outcomes and self._outcomes[name][0] == _decisive(name, settings)

    def _run(self, name: str, scene: Scene, settings: dict[str, Any], progress: Progress) -> None:
        size, sample = settings["codebook_size"], _sample(settings)
        outcome = attempt(scene.problem, size, sample, name, progress)
        self._outcomes[name] = _decisive(name, settings), outcome

    def _standings(self, scene: Scene, settings: dict[str, Any], ignored: list[str]) -> Standings:
        ended = [name for name in (REFERENCE, *settings["methods"]) if self._has(name, settings)]
        call = {name: settings[name] for name in ("target", "inputs", "codebook_size")}
        call |= {"sample": _sample(settings), "methods": ended}
        outcomes = {name: self._outcomes[name][1] for name in ended}
        result = labelled(scene.problem, outcomes, call["codebook_size"], call["sample"])
        return Standings(
            scene=scene,
            settings=settings,
            ignored=ignored,
            call=call,
            result=result,
            scores=compare_scores(result),
            errors=error_through_time(result, settings["scored"]),
            winners=station_winners(result, settings["scored"]),
            sizes=self._sorted_sizes(),
        )


def _sample(settings: dict[str, Any]) -> int | None:
    return None if settings["sample"] == "auto" else int(settings["sample"])


def _decisive(name: str, settings: dict[str, Any]) -> Hashable:
    """The one setting, if any, that alters this method's outcome on a given stream."""
    if not METHODS[name].online:
        return _sample(settings)
    return settings["codebook_size"] if name.startswith(REFERENCE) else None
