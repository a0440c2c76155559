"""The Replay tab's controls, and the loop from a change of settings to a drawn frame."""

from contextlib import suppress
from functools import partial

import panel as pn
import panel_material_ui as pmui

from isopleth.errors import InputError
from isopleth.progress import silent
from isopleth.stream.playback import Playback
from isopleth_app.library import Library
from isopleth_app.look import Look
from isopleth_app.parts import controls
from isopleth_app.parts.layout import room
from isopleth_app.parts.player import Player
from isopleth_app.parts.text import Readout, figure
from isopleth_app.views.base import View
from isopleth_app.views.replay.choices import Choices
from isopleth_app.views.replay.frames import Frame, Projector
from isopleth_app.views.replay.scene import Scene
from isopleth_app.views.replay.settings import ReplaySettings
from isopleth_app.views.replay.sidebar import StreamControls
from isopleth_app.views.replay.stage import Stage

SPEEDS = (1, 3, 10, 30, 100, 300, 1000, 10_000)
MOST_STATIONS_LISTED = 1000


class ReplayView(View):
    """KSR-VQ learning a stream on a map."""

    job, settings_class = "replay", ReplaySettings

    def __init__(self, library: Library, look: Look) -> None:
        super().__init__(library, look)
        self._projector = Projector(library)
        self.stage: Stage | None = None
        self._date = pmui.TextInput(
            label="Go to date",
            placeholder="1997-12-31",
            size="small",
            width=128,
            align="center",
            **controls.BOX,
        )
        self._date.param.watch(lambda event: self._go_to(event.new.strip()), "value")
        self.player = Player(SPEEDS, speed=10, beside=[self._date])
        self.player.param.watch(lambda event: self._seek(event.new), "position")
        self.player.param.watch(self._settle_on_pause, "playing")
        self.runner.status.param.watch(self._stop_for_problem, "problem")
        self._readout = Readout()
        self._platform = pn.Column(**room(1))
        self.body[:] = [self._readout, self._platform, self.player]
        self._fill_sidebar()

    @staticmethod
    def warm_up(library: Library) -> None:
        with suppress(InputError):  # the first frame meets it too, and shows it
            scene = Choices(dict.fromkeys(["dataset", "target", "inputs"])).scene(library, silent)
            Playback(scene.problem).seek(2)

    def _fill_sidebar(self) -> None:
        settings = self.settings
        self._stream = StreamControls(settings, self.library, self.job)
        self._station = controls.select(settings, "station", {})
        self._depth = controls.notched(settings, "depth", [0.0])
        self._depth.widget.visible = False
        self.sidebar[:] = [
            *self._stream.menus,
            controls.heading("Model"),
            self._stream.codebook_size,
            controls.slider(settings, "learning_rate", step=0.05),
            controls.select(settings, "method"),
            controls.heading("Map"),
            controls.select(settings, "layer"),
            self._depth,
            controls.select(settings, "stations"),
            controls.select(settings, "rank"),
            self._station,
            self._stream.credit,
        ]

    def refresh(self) -> None:
        work = partial(self._projector.frame, self.settings.values())
        self.runner.submit(work, self._show, quiet=self.player.playing)

    def hide(self) -> None:
        self.player.playing = False

    def _go_to(self, date: str) -> None:
        if date and self.stage:
            try:
                self._seek(self.stage.scene.step_at(date))
            except InputError as error:
                self.complain(str(error))
            else:
                self._date.value = ""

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
            if self.shown:
                self.query = self.settings.query(**self.shown.settings)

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
        choose = self.settings.propose
        self.stage = stage = Stage(scene, self.look, lambda name: choose(station=name))
        self._platform[:] = [stage]
        self._stream.show(scene)
        names = sorted(scene.names.values())
        listed = len(names) <= MOST_STATIONS_LISTED
        self._station.sync(options=names if listed else [], visible=listed)
        self._depth.sync(options=scene.depths or [0.0], visible=len(scene.depths) > 1)
        return stage

    def _publish(self) -> None:
        if not self.player.playing and self.runner.answered:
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
