"""The Field tab's layout, and the loop from a change of settings to drawn maps."""

from functools import partial
from typing import Any

import panel as pn

from isopleth.progress import Progress
from isopleth_app.library import Library
from isopleth_app.look import Look
from isopleth_app.parts.layout import plotted, room
from isopleth_app.parts.table import Table
from isopleth_app.parts.text import Readout
from isopleth_app.views.base import View
from isopleth_app.views.field import tables
from isopleth_app.views.field.atlas import Atlas
from isopleth_app.views.field.charts import Calibration, InputSpace
from isopleth_app.views.field.choices import Choices
from isopleth_app.views.field.fits import Fitter, Shown
from isopleth_app.views.field.settings import FieldSettings
from isopleth_app.views.field.sidebar import Sidebar
from isopleth_app.views.field.subject import Subject


class FieldView(View):
    """A Gaussian process fitted to a scene, a grid or stations, on maps with one zoom."""

    job, title, settings_class = "field", "Field", FieldSettings

    def __init__(self, library: Library, look: Look) -> None:
        super().__init__(library, look)
        self.shown: Shown | None = None
        self.fitter = Fitter()
        self.atlas: Atlas | None = None
        self._subject: Subject | None = None
        self._controls = Sidebar(self.settings, self._datasets(), self._step)
        self.sidebar[:] = self._controls.parts
        self._readout = Readout(sizing_mode="stretch_width", height=46, margin=(10, 20, 2, 20))
        self._scores = Table(label="Scores", sizing_mode="stretch_width", height=72, margin=4)
        self._clusters = Table(label="Clusters", selectable=True, margin=4, **room(1))
        self._clusters.param.watch(self._row_clicked, "clicked")
        self._space, self._calibration = InputSpace(), Calibration()
        charts = plotted(self._space.figure, 1.15), plotted(self._calibration.figure)
        self._side = pn.Column(
            self._scores, self._clusters, pn.Row(*charts, **room(1)), visible=False, **room(1)
        )
        self._stage = pn.Row(pn.Spacer(), self._side, margin=(0, 8, 4, 8), **room(1))
        self.body[:] = [self._readout, self._stage]

    def refresh(self) -> None:
        # Two jobs, so that the menus suit the new data even if its fit is slow or is refused.
        self._controls.suit_model()
        self.runner.submit(partial(self._choose, self.settings.values()), self._chosen)

    def _choose(self, asked: dict[str, Any], progress: Progress) -> Choices:
        choices = Choices(asked, self.library, progress)
        choices.subject.land  # noqa: B018 - it reads data, so it is cached off the event loop
        return choices

    def _chosen(self, choices: Choices) -> None:
        if self.runner.busy:
            return
        self.adopt(**choices.settings)
        self._subject = choices.subject
        self._controls.suit_data(choices.subject)
        self._controls.dataset.sync(options=self._datasets())
        if choices.ignored:
            self.complain(" ".join(choices.ignored) + " The default is shown instead.")
        self.runner.submit(partial(self.fitter.shown, choices), self._show)

    def _show(self, shown: Shown) -> None:
        if self.runner.busy:
            return
        fit, cluster, axes = shown.fit, shown.settings["cluster"], shown.settings["axes"]
        self.adopt(cluster=cluster, axes=axes)
        if not self.atlas or self.atlas.subject is not fit.subject:
            if self.atlas:
                self.atlas.close()
            self._stage[0] = self.atlas = Atlas(fit.subject, self.look, self._light)
        self.atlas.draw(shown)
        self._controls.suit_fit(shown)
        self._side.visible = shown.settings["charts"]
        self._readout.items = tables.headlines(shown)
        self._scores.param.update(tables.score_table(shown))
        self._clusters.param.update(tables.cluster_table(shown))
        self._space.show(fit.points, axes if len(axes) == 2 else fit.usual_axes, cluster)
        self._calibration.show(fit.calibration, shown.calibration, cluster)
        self.shown, self.query = shown, self.settings.query()

    def _datasets(self) -> dict[str, str]:
        return {source.label: key for key, source in self.library.offered(self.job).items()}

    def _step(self, steps: int) -> None:
        if self._subject and self._subject.times and self.settings.time:
            self.settings.propose(time=self._subject.beside(self.settings.time, steps))

    def _row_clicked(self, _: object) -> None:
        if self.shown:
            self._light(int(self.shown.fit.clusters.index[self._clusters.clicked]))

    def _light(self, cluster: int) -> None:
        """Light a cluster up, or put it out. The clusters of a stale picture mean nothing."""
        current = self.shown and self.shown.settings | {"cluster": self.settings.cluster}
        if self.shown and current == self.settings.values() and len(self.shown.fit.clusters) > 1:
            self.settings.propose(cluster=None if cluster == self.settings.cluster else cluster)
