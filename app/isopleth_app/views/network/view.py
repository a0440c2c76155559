"""The Network tab's layout, and the loop from a change of settings to a drawn network."""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import panel as pn

from isopleth.errors import InputError, unknown
from isopleth.progress import Progress
from isopleth_app.library import Library, Source
from isopleth_app.look import Look
from isopleth_app.parts.layout import room
from isopleth_app.parts.player import Player
from isopleth_app.parts.text import Readout
from isopleth_app.runner import Runner
from isopleth_app.views.base import View
from isopleth_app.views.network import words
from isopleth_app.views.network.matrices import MatrixPair
from isopleth_app.views.network.picture import Picture, picture_of
from isopleth_app.views.network.request import Studies, variables_of
from isopleth_app.views.network.settings import NetworkSettings
from isopleth_app.views.network.sidebar import Sidebar
from isopleth_app.views.network.stage import Stage
from isopleth_app.views.network.study import Chore, Study

SPEEDS = (1, 2, 4, 10)
_PATH_DRAWN_EVERY_SECONDS = 1.0


class NetworkView(View):
    """A sparse climate network on a map: at any lambda, through time, and between periods."""

    job, settings_class = "network", NetworkSettings

    def __init__(self, library: Library, look: Look) -> None:
        super().__init__(library, look)
        self.shown: Picture | None = None
        self.stage: Stage | MatrixPair | None = None
        self.ahead = Runner()
        """Works while the user looks, and stops as soon as the user asks for something."""
        self._studies = Studies()
        self._source: Source | None = None
        self._variables: list[str] = []
        self._drawn: Picture | None = None
        self._controls = Sidebar(self.settings, self._datasets())
        self.sidebar[:] = self._controls.parts
        self.player = Player(SPEEDS, speed=2, unit="windows")
        self.player.param.watch(lambda event: self._seek(event.new), "position")
        self.player.param.watch(lambda _: self._publish(), "playing")
        self.runner.status.param.watch(self._stop_for_problem, "problem")
        self._readout = Readout()
        self._platform = pn.Column(**room(1))
        self._foot = pn.Column(self.player, sizing_mode="stretch_width")
        self.body[:] = [self._readout, self._platform, self._foot]

    def refresh(self) -> None:
        self.ahead.cancel()
        self._controls.suit_mode()
        known = self._source and self._source.key == self.settings.dataset
        if known and self.settings.target in self._variables:
            self._ask(sketch=True)
        else:
            # A job of its own, so that the menus suit the data even if its network is refused.
            self.runner.submit(partial(self._read, self.settings.dataset), self._offer)

    def hide(self) -> None:
        self.player.playing = False
        self.ahead.cancel()

    def close(self) -> None:
        super().close()
        self.ahead.close()

    def _datasets(self) -> dict[str, str]:
        return {source.label: key for key, source in self.library.offered(self.job).items()}

    def _read(self, key: str | None, progress: Progress) -> tuple[Source, list[str], bool]:
        source = self.library.find(key or self.library.opening(self.job, ["pacific-sst"]), self.job)
        return source, variables_of(source, progress), "obs" in source.data().dims

    def _offer(self, read: tuple[Source, list[str], bool]) -> None:
        if self.runner.busy:
            return
        self._source, self._variables, is_table = read
        target = self.settings.target
        if target not in self._variables:
            if target is not None:
                problem = unknown("variable", target[:100], self._variables)
                self.complain(f"{problem} The default is shown instead.")
            target = self._variables[0]
        self.adopt(dataset=self._source.key, target=target)
        self._controls.suit_data(self._datasets(), self._variables, is_table)
        self._ask(sketch=True)

    def _ask(self, sketch: bool) -> None:
        assert self._source
        work = partial(self._picture, self._source, self.settings.values(), sketch)
        self.runner.submit(work, self._show, quiet=sketch and self._drawn is not None)

    def _picture(
        self, source: Source, asked: dict[str, Any], sketch: bool, progress: Progress
    ) -> Picture:
        """If it is refused, the last picture stays on screen, so a sketch is finished first."""
        try:
            return picture_of(self._studies, source, asked, sketch, progress)
        except InputError:
            if (last := self._drawn) and last.is_sketch and last.settings != asked:
                with suppress(InputError):
                    whole = picture_of(self._studies, last.source, last.settings, False, progress)
                    self.runner.meanwhile(partial(self._keep, whole))
            raise

    def _keep(self, picture: Picture) -> None:
        with pn.io.hold():
            self._draw(picture)
            self.shown = picture
            self._controls.draw_path(picture.study)

    def _show(self, picture: Picture) -> None:
        newest = not self.runner.busy
        if not newest and not (self._drawn and self._drawn.study is picture.study):
            return
        if picture.settings["node"] >= 0 and self._drawn and not _same_nodes(self._drawn, picture):
            self.settings.node = -1  # Its number now means another place.
            return
        self._draw(picture)
        if not newest:
            return
        self.adopt(**picture.settings)
        self._controls.suit_picture(picture)
        if picture.is_sketch:
            self._ask(sketch=False)
            return
        self.shown, windows = picture, picture.study.windows
        # On the whole record, the player's one step leads into the windows.
        self.player.place(picture.settings["frame"], len(windows) or 2)
        self.player.playing &= bool(windows)
        self.player.drawn()
        self._publish()

    def _draw(self, picture: Picture) -> None:
        before, anomalies = self._drawn, picture.study.anomalies
        same_nodes = before and _same_nodes(before, picture)
        if not same_nodes:
            self._controls.suit_nodes(anomalies)
        if not (before and same_nodes and _layout(before) == _layout(picture)):
            self._set_stage(picture)
        if isinstance(self.stage, Stage):
            self.stage.draw(picture)
        elif self.stage and picture.matrices:
            self.stage.show(picture.matrices)
        self._drawn, self._readout.items = picture, words.headlines(picture)

    def _set_stage(self, picture: Picture) -> None:
        if isinstance(self.stage, Stage):
            self.stage.close()
        study = picture.study
        if picture.matrices:
            self.stage = MatrixPair(picture.matrices.nodes)
        else:
            self.stage = Stage(study.anomalies.nodes, study.compares, self.look, self._click)
        self._platform[:] = [self.stage]
        self._foot.visible = _layout(picture) == "map"

    def _click(self, node: int) -> None:
        self.settings.propose(node=-1 if node == self.settings.node else node)

    def _seek(self, frame: int) -> None:
        if self.settings.mode == "windows":
            self.settings.frame = frame
        elif self.settings.mode == "whole" and frame:
            self.settings.param.update(mode="windows", frame=0)

    def _stop_for_problem(self, _: object) -> None:
        if self.runner.status.problem:
            self.player.playing = False
            if self.settings.mode == "windows" and self.shown and not self.shown.study.windows:
                self.player.place(0, 2)
            if self._drawn:  # a sketch, or a frame in play, was never put in the address
                self.query = self.settings.query(**self._drawn.settings)

    def _publish(self) -> None:
        if self.shown and not self.player.playing and self.runner.answered:
            self.query, study = self.settings.query(), self.shown.study
            self._work_ahead(study, study.chores(self.shown.result.lam, self.settings.frame))

    def _work_ahead(self, study: Study, chores: Iterator[Chore]) -> None:
        def work(progress: Progress) -> bool:
            until = time.monotonic() + _PATH_DRAWN_EVERY_SECONDS
            for chore in chores:
                progress(0, "Working ahead")
                # A lambda that fails is explained if the user comes to it.
                with suppress(InputError):
                    chore(progress)
                if time.monotonic() > until:
                    return True
            return False

        def done(more: bool) -> None:
            if not self.runner.busy and not self.ahead.busy:
                self._controls.draw_path(study)
                if more:
                    self._work_ahead(study, chores)

        self.ahead.submit(work, done, quiet=True)


def _same_nodes(one: Picture, other: Picture) -> bool:
    return one.study.anomalies.nodes.equals(other.study.anomalies.nodes)


def _layout(picture: Picture) -> str:
    return "matrices" if picture.matrices else "compare" if picture.study.compares else "map"
