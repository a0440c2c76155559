"""Work out one frame of a replay, off the event loop."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from isopleth.errors import InputError
from isopleth.progress import Progress
from isopleth.scores import Z95
from isopleth.stream.left_out import map_kernel
from isopleth.stream.playback import Playback
from isopleth.stream.problem import DEPTH, LAT, LON, TIME, variable
from isopleth.stream.replay import replay
from isopleth.stream.surface import Surface
from isopleth_app.library import Library, Source
from isopleth_app.look import Scale
from isopleth_app.maps.region import Floats
from isopleth_app.views.replay.scene import Scene, scene_of

Columns = dict[str, Any]

MODEL_SETTINGS = ("codebook_size", "learning_rate", "method")
HISTORY_ROWS = 180


@dataclass(frozen=True)
class Frame:
    """All that is drawn at one step. It shares nothing with the model, which may move on."""

    scene: Scene
    step: int
    settings: dict[str, Any]
    """With every choice that was left open made."""
    ignored: list[str]
    """Why some settings could not be used."""
    scale: Scale
    field: Floats
    rgba: NDArray[np.uint8]
    stations: Columns
    station_scale: Scale
    surprises: Columns
    prototypes: Columns
    scores: dict[str, float]
    errors: Columns
    bandwidths: Floats
    history: Columns

    @property
    def source(self) -> Source:
        """Where the data came from."""
        return self.scene.source

    @property
    def call(self) -> dict[str, Any]:
        """The arguments with which `replay` gives the numbers in this frame."""
        names = "target", "inputs", *MODEL_SETTINGS
        return {name: self.settings[name] for name in names} | {"until": self.settings["time"]}

    @property
    def result(self) -> xr.Dataset:
        """The run up to this frame. It is worked out anew, so ask for it off the event loop."""
        return replay(self.source.data(), **self.call)


class Projector:
    """Turns settings into frames. It keeps the model wound to the last frame, to save work."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._playback: Playback | None = None

    def frame(self, asked: dict[str, Any], progress: Progress) -> Frame:
        """The frame for these settings: the same, whichever frames came before it."""
        choices = Choices(asked)
        scene, step, site = choices.settle(self._library, progress)
        settings = choices.settings
        model_settings = {name: settings[name] for name in MODEL_SETTINGS}
        playback = self._playback
        if not playback or (playback.problem, playback.settings) != (scene.problem, model_settings):
            playback = self._playback = Playback(scene.problem, **model_settings)
        playback.seek(int(scene.ends[step]), progress)
        layer, depth = settings["layer"], settings["depth"] or 0.0
        scale, field, opacity = _field(scene, playback, layer, depth)
        rgba = scale.rgba(field)
        rgba[..., 3] = 255 * opacity
        recent = scene.readings.recent(playback.cursor)
        shade = "residual" if settings["stations"] == "residual" else layer
        stations, station_scale = _stations(scene, playback, shade, depth)
        return Frame(
            scene=scene,
            step=step,
            settings=settings,
            ignored=choices.ignored,
            scale=scale,
            field=np.where(opacity > 0, field, np.nan),
            rgba=rgba,
            stations=stations,
            station_scale=station_scale,
            surprises=_surprises(scene, recent[playback.surprising[recent]], playback.cursor),
            prototypes=_places(playback.model.prototypes_[: None if layer == "codebook" else 0]),
            scores=playback.scores(),
            errors=_errors(scene, playback),
            bandwidths=playback.model.bandwidths_,
            history=_history(scene, playback, site, depth),
        )


class Choices:
    """Settings checked against the data. One that does not fit gives way to the default."""

    def __init__(self, asked: dict[str, Any]) -> None:
        self.settings, self.ignored = dict(asked), list[str]()

    def settle(self, library: Library, progress: Progress) -> tuple[Scene, int, int]:
        """The scene, the step of its timeline, and the station to chart."""
        source = self._given("dataset", lambda key: library.find(key, "replay"))
        source = source or library.find(library.opening("replay", ["elnino", "pm10"]), "replay")
        scene = self._scene(source, progress)
        step = self._given("time", scene.step_at)
        step = scene.opening_step if step is None else step
        site = self._given("station", scene.site_named)
        if site is None:
            sites = scene.problem.sites[scene.readings.recent(scene.ends[scene.opening_step])]
            site = int(np.bincount(sites).argmax())
        self.settings |= {
            "dataset": source.key,
            "target": scene.problem.target,
            "inputs": list(scene.problem.inputs),
            "time": scene.time_at(step),
            "station": scene.names[site],
        }
        if self.settings["depth"] is None and scene.depths:
            self.settings["depth"] = scene.depths[0]
        return scene, step, site

    def _scene(self, source: Source, progress: Progress) -> Scene:
        obs, entry = source.data(progress), source.entry
        target = self._given("target", lambda name: variable(obs, name))
        target = target or (entry.target if entry else str(max(obs, key=lambda v: obs[v].count())))
        inputs = self._given("inputs", lambda names: [variable(obs, name) for name in names])
        if inputs is None:
            inputs = entry.inputs if entry else ()
        return scene_of(source, target, tuple(name for name in inputs if name != target))

    def _given(self, name: str, find: Callable[[Any], Any]) -> Any:
        try:
            return None if self.settings[name] is None else find(self.settings[name])
        except InputError as error:
            self.ignored.append(str(error))
            return None


def _field(
    scene: Scene, playback: Playback, layer: str, depth: float
) -> tuple[Scale, Floats, Floats]:
    prototypes, values = playback.model.prototypes_, playback.model.prototype_targets_
    if layer == "anomaly":
        values -= scene.seasons.usual(prototypes)
    kernel, day = (
        map_kernel(scene.problem, playback.cursor),
        scene.problem.X[playback.cursor - 1, TIME],
    )
    surface = Surface.of(kernel, prototypes, values, day, depth)
    estimate = surface.on_grid(scene.lat, scene.x)
    mean, std, opacity = estimate.mean, estimate.std, estimate.opacity * scene.vignette
    if layer == "uncertainty":
        return scene.uncertainties, std, np.sqrt(opacity)
    field = surface.nearest_on_grid(scene.lat, scene.x) if layer == "codebook" else mean
    return scene.anomalies if layer == "anomaly" else scene.values, field, opacity


def _places(rows: Floats) -> Columns:
    return {"lat": rows[:, LAT], "lon": rows[:, LON]}


def _stations(scene: Scene, playback: Playback, shade: str, depth: float) -> tuple[Columns, Scale]:
    problem, rows = scene.problem, scene.readings.latest(playback.cursor, depth)
    X, observed, predicted = problem.X[rows], problem.y[rows], playback.mean[rows]
    if shade == "residual":
        colour, scale = observed - predicted, scene.residuals
    elif shade == "anomaly":
        colour, scale = observed - scene.seasons.usual(X), scene.anomalies
    else:
        colour, scale = observed, scene.values
    columns = {
        "name": [scene.names[site] for site in problem.sites[rows].tolist()],
        "time": scene.times[rows],
        "observed": observed,
        "predicted": predicted,
        "std": playback.std[rows],
        "colour": colour,
    }
    return _places(X) | columns | ({"depth": X[:, DEPTH]} if scene.has_depth else {}), scale


def _surprises(scene: Scene, rows: NDArray[np.intp], cursor: int) -> Columns:
    X = scene.problem.X
    age = (X[cursor - 1, TIME] - X[rows, TIME]) / (scene.readings.days_shown or 1)
    return _places(X[rows]) | {"alpha": 1 - 0.75 * age}


def _errors(scene: Scene, playback: Playback) -> Columns:
    edges = scene.periods[: scene.periods.searchsorted(playback.cursor) + 1]
    model, baseline = playback.rmse_between(edges)
    ends = edges[1:].clip(max=playback.cursor)
    return {"time": scene.times[ends - 1], "model": model, "baseline": baseline}


def _history(scene: Scene, playback: Playback, site: int, depth: float) -> Columns:
    rows = scene.rows_of(site, playback.cursor)[-HISTORY_ROWS * (30 if scene.has_depth else 2) :]
    rows = scene.readings.one_of_each_cast(rows, depth)[-HISTORY_ROWS:]
    rows = rows[np.isfinite(playback.mean[rows])]
    observed, mean, reach = scene.problem.y[rows], playback.mean[rows], Z95 * playback.std[rows]
    return {
        "time": scene.times[rows],
        "observed": observed,
        "predicted": mean,
        "low": mean - reach,
        "high": mean + reach,
        "surprise": np.where(playback.surprising[rows], observed, np.nan),
    }
