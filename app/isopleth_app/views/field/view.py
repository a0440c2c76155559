"""The Field tab's layout, and the loop from a change of settings to drawn maps."""

from functools import partial
from typing import Any

import panel as pn

from isopleth.progress import Progress
from isopleth_app.library import Library
from isopleth_app.look import Look
from isopleth_app.parts.layout import room
from isopleth_app.parts.text import Readout
from isopleth_app.views.base import View
from isopleth_app.views.field.atlas import Atlas
from isopleth_app.views.field.choices import Choices
from isopleth_app.views.field.excerpts import Excerpts
from isopleth_app.views.field.fits import Fit, Fitter, Shown
from isopleth_app.views.field.refiner import Refiner
from isopleth_app.views.field.settings import FieldSettings
from isopleth_app.views.field.side import Side
from isopleth_app.views.field.sidebar import Sidebar
from isopleth_app.views.field.subject import Subject
from isopleth_app.views.field.tables import headlines


class FieldView(View):
    """A Gaussian process fitted to a scene, a grid or stations, on maps with one zoom."""

    job, settings_class = "field", FieldSettings

    def __init__(self, library: Library, look: Look) -> None:
        super().__init__(library, look)
        self.shown: Shown | None = None
        self.fitter, self._excerpts = Fitter(), Excerpts()
        self._refiner = Refiner(self._refined)
        self.main.append(self._refiner.status)
        self.atlas: Atlas | None = None
        self._subject: Subject | None = None
        self._controls = Sidebar(self.settings, self._datasets(), self._step)
        self.sidebar[:] = self._controls.parts
        self._readout = Readout()
        self._side = Side(self._light)
        self._stage = pn.Row(pn.Spacer(), self._side.column, margin=(0, 8, 4, 8), **room(1))
        self.body[:] = [self._readout, self._stage]

    def refresh(self) -> None:
        self._controls.suit_model()
        self.runner.submit(partial(self._work, self.settings.values()), self._show)

    def close(self) -> None:
        super().close()
        self._refiner.close()

    def _work(self, asked: dict[str, Any], progress: Progress) -> Shown:
        choices = Choices(asked, self.library, self._excerpts, progress)
        # The menus suit the new data even if its fit is slow or is refused.
        self.runner.meanwhile(partial(self._chosen, asked, choices))
        choices.subject.land  # noqa: B018 - it reads data, so it is cached off the event loop
        return self.fitter.shown(choices, progress)

    def _chosen(self, asked: dict[str, Any], choices: Choices) -> None:
        if asked != self.settings.values():
            return
        self._subject = choices.subject
        with pn.io.hold():
            self.adopt(**choices.settings)
            self._refiner.stop_unless(choices)
            self._controls.suit_data(choices, self._datasets())
            if choices.ignored:
                self.complain(" ".join(choices.ignored) + " The default is shown instead.")

    def _refined(self, fit: Fit) -> None:
        self.fitter.last = fit
        self.refresh()

    def _show(self, shown: Shown) -> None:
        if self.runner.busy:
            return
        self.adopt(cluster=shown.settings["cluster"], axes=shown.settings["axes"])
        if not self.atlas or self.atlas.subject is not shown.fit.subject:
            if self.atlas:
                self.atlas.close()
            self.atlas = Atlas(shown.fit.subject, self.look, self._light)
        self.atlas.draw(shown)
        # Drawn first: each change to a plot that is on the page makes Bokeh walk the whole page.
        if self._stage[0] is not self.atlas.grid:
            self._stage[0] = self.atlas.grid
        self._controls.suit_fit(shown)
        self._readout.items = headlines(shown)
        self._side.show(shown)
        self.shown, self.query = shown, self.settings.query()
        self._refiner.start(shown)

    def _datasets(self) -> dict[str, str]:
        return {source.label: key for key, source in self.library.offered(self.job).items()}

    def _step(self, steps: int) -> None:
        if self._subject and self._subject.times and self.settings.time:
            self.settings.propose(time=self._subject.beside(self.settings.time, steps))

    def _light(self, cluster: int) -> None:
        """Light a cluster up, or put it out. The clusters of a stale picture mean nothing."""
        current = self.shown and self.shown.settings | {"cluster": self.settings.cluster}
        if self.shown and current == self.settings.values() and len(self.shown.fit.clusters) > 1:
            self.settings.propose(cluster=None if cluster == self.settings.cluster else cluster)
