"""The Replay tab's controls, and the loop from a change of settings to a drawn frame."""

from functools import partial

import panel as pn

from isopleth_app.library import Library
from isopleth_app.look import Look
from isopleth_app.parts import controls
from isopleth_app.parts.layout import room
from isopleth_app.parts.player import Player
from isopleth_app.parts.text import Caption, Readout, figure
from isopleth_app.views.base import View
from isopleth_app.views.replay.frames import Frame, Projector
from isopleth_app.views.replay.scene import Scene
from isopleth_app.views.replay.settings import ReplaySettings
from isopleth_app.views.replay.stage import Stage

CODEBOOK_SIZES = [
    size
    for decade in (1, 10, 100)
    for step in (10, 12, 15, 20, 25, 30, 40, 50, 60, 80)
    if (size := step * decade) <= 5000
]
SPEEDS = (1, 3, 10, 30, 100, 300, 1000, 10_000)
MOST_STATIONS_LISTED = 1000


class ReplayView(View):
    """KSR-VQ learning a stream on a map."""

    job, title, settings_class = "replay", "Replay", ReplaySettings

    def __init__(self, library: Library, look: Look) -> None:
        super().__init__(library, look)
        self._projector = Projector(library)
        self.stage: Stage | None = None
        self.player = Player(SPEEDS, speed=10)
        self.player.param.watch(lambda event: self._seek(event.new), "position")
        self.player.param.watch(self._settle_on_pause, "playing")
        self.runner.status.param.watch(self._stop_for_problem, "problem")
        self._readout = Readout(sizing_mode="stretch_width", height=46, margin=(10, 20, 2, 20))
        self._platform = pn.Column(**room(1))
        self.body[:] = [self._readout, self._platform, self.player]
        self._fill_sidebar()

    def _fill_sidebar(self) -> None:
        settings = self.settings
        self._dataset = controls.select(settings, "dataset", self._datasets())
        self._target = controls.select(settings, "target", {})
        self._inputs = controls.several(settings, "inputs")
        self._station = controls.select(settings, "station", {})
        self._depth = controls.notched(settings, "depth", [0.0])
        self._inputs.widget.visible = self._depth.widget.visible = False
        self._credit = Caption(sizing_mode="stretch_width", margin=(8, 16))
        self.sidebar[:] = [
            controls.heading("Data"),
            self._dataset,
            self._target,
            self._inputs,
            controls.heading("Model"),
            controls.notched(settings, "codebook_size", CODEBOOK_SIZES),
            controls.slider(settings, "learning_rate", step=0.05),
            controls.select(settings, "method"),
            controls.heading("Map"),
            controls.select(settings, "layer"),
            self._depth,
            controls.select(settings, "stations"),
            self._station,
            self._credit,
        ]

    def refresh(self) -> None:
        work = partial(self._projector.frame, self.settings.values())
        self.runner.submit(work, self._show, quiet=self.player.playing)

    def hide(self) -> None:
        self.player.playing = False

    def _datasets(self) -> dict[str, str]:
        return {source.label: key for key, source in self.library.offered(self.job).items()}

    def _seek(self, step: int) -> None:
        if self.stage and self.stage.scene.source.key == self.settings.dataset:
            self.settings.time = self.stage.scene.time_at(step)

    def _settle_on_pause(self, _: object) -> None:
        if self.stage and not self.player.playing:
            self.stage.draw_trends(self.shown)
            self._publish()

    def _stop_for_problem(self, _: object) -> None:
        if self.runner.status.problem:
            self.player.playing = False

    def _show(self, frame: Frame) -> None:
        newest, same_scene = not self.runner.busy, self.stage and self.stage.scene is frame.scene
        if not (newest or same_scene):
            return
        if newest:
            self.adopt(**frame.settings)
        stage = self.stage if self.stage and same_scene else self._set_stage(frame.scene)
        stage.draw(frame, self.player.playing)
        self.shown = frame
        self._readout.items = _headlines(frame)
        if newest:
            if frame.ignored:
                self.complain(" ".join(frame.ignored) + " The default is shown instead.")
            self.player.place(frame.step, len(frame.scene.ends))
            self.player.drawn()
            self._publish()

    def _set_stage(self, scene: Scene) -> Stage:
        if self.stage:
            self.stage.close()
        self.stage = stage = Stage(scene, self.look)
        stations = stage.stations
        stations.on_click(lambda i: self.settings.propose(station=stations.source.data["name"][i]))
        self._platform[:] = [stage]
        variables = [str(name) for name in scene.problem.obs.data_vars]
        others = [name for name in variables if name != scene.problem.target]
        names = sorted(scene.names.values())
        listed = len(names) <= MOST_STATIONS_LISTED
        self._dataset.sync(options=self._datasets())
        self._target.sync(options=variables)
        self._inputs.sync(options=others, visible=bool(others))
        self._station.sync(options=names if listed else [], visible=listed)
        self._depth.sync(options=scene.depths or [0.0], visible=len(scene.depths) > 1)
        self._credit.text = f"Data: {entry.credit}" if (entry := scene.source.entry) else ""
        return stage

    def _publish(self) -> None:
        if not self.player.playing:
            self.query = self.settings.query()


_SCORES = {
    "model": ("KSR-VQ NRMSE", ".3f", "RMSE over the target's spread, each row predicted unseen."),
    "baseline": ("Last value NRMSE", ".3f", "The same, for repeating a station's last reading."),
    "coverage": ("In the 95% band", ".1%", "The share of readings inside the model's interval."),
}


def _headlines(frame: Frame) -> list[tuple[str, str, str]]:
    learned = frame.scene.problem.measured.searchsorted(frame.scene.ends[frame.step])
    when = frame.settings["time"].replace("T", " ")
    scores = [
        (label, figure(frame.scores[score], form), tooltip)
        for score, (label, form, tooltip) in _SCORES.items()
    ]
    return [(f"{learned:,} readings learned", when, "The latest reading's time, in UTC."), *scores]
