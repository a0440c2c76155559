"""Work out one frame of a replay, off the event loop."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

import isopleth as ip
from isopleth.progress import Progress
from isopleth.stream.playback import Playback
from isopleth_app.library import Library, Source
from isopleth_app.look import Scale
from isopleth_app.maps.region import Floats
from isopleth_app.views.replay import stations
from isopleth_app.views.replay.choices import Choices
from isopleth_app.views.replay.scene import Scene
from isopleth_app.views.replay.stations import Columns

MODEL_SETTINGS = ("codebook_size", "learning_rate", "method")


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
    chosen: Columns
    surprises: Columns
    prototypes: Columns
    scores: dict[str, float]
    errors: Columns
    bandwidths: Floats
    history: Columns
    ranking: pd.DataFrame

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
        return ip.replay(self.source.data(), **self.call)


class Projector:
    """Turns settings into frames. It keeps the model wound to the last frame, to save work."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._playback: Playback | None = None

    def frame(self, asked: dict[str, Any], progress: Progress) -> Frame:
        """The frame for these settings: the same, whichever frames came before it."""
        choices = Choices(asked)
        scene = choices.scene(self._library, progress)
        step, site = choices.place_in(scene)
        settings = choices.settings
        model_settings = {name: settings[name] for name in MODEL_SETTINGS}
        playback = self._playback
        if not playback or (playback.problem, playback.settings) != (scene.problem, model_settings):
            playback = self._playback = Playback(scene.problem, **model_settings)
        playback.seek(int(scene.ends[step]), progress)
        layer, depth = settings["layer"], settings["depth"] or 0.0
        field, opacity = scene.layers.on_grid(layer, playback, depth, scene.lat, scene.x)
        opacity = opacity * scene.vignette
        rgba = scene.scale(layer).rgba(field)
        rgba[..., 3] = 255 * opacity
        shade = "anomaly" if layer == "anomaly" else "prediction"
        shade = "residual" if settings["stations"] == "residual" else shade
        prototypes = playback.model.prototypes_[: None if layer == "codebook" else 0]
        return Frame(
            scene=scene,
            step=step,
            settings=settings,
            ignored=choices.ignored,
            scale=scene.scale(layer),
            field=np.where(opacity > 0, field, np.nan),
            rgba=rgba,
            stations=stations.latest(scene, playback, shade, depth),
            station_scale=scene.scale(shade),
            chosen=stations.last_place(scene, playback, site),
            surprises=stations.surprises(scene, playback),
            prototypes=stations.places(prototypes),
            scores=playback.scores(),
            errors=_errors(scene, playback),
            bandwidths=playback.model.bandwidths_,
            history=stations.history(scene, playback, site, depth),
            ranking=stations.ranking(scene, playback, settings["rank"]),
        )


def _errors(scene: Scene, playback: Playback) -> Columns:
    edges = scene.periods[: scene.periods.searchsorted(playback.cursor) + 1]
    model, baseline = playback.rmse_between(edges)
    ends = edges[1:].clip(max=playback.cursor)
    return {"time": scene.times[ends - 1], "model": model, "baseline": baseline}
