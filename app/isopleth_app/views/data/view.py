"""The Data tab: drop files, see how they were read, correct that, and go on to a job."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui
import param

from isopleth.io.report import Report
from isopleth_app.library import Library
from isopleth_app.look import Look
from isopleth_app.parts import controls
from isopleth_app.parts.text import Caption, Readout
from isopleth_app.views.base import View
from isopleth_app.views.data.dropper import Dropper
from isopleth_app.views.data.form import Form
from isopleth_app.views.data.reading import Failure, Reading, look_over
from isopleth_app.views.data.settings import DataSettings, corrections_in
from isopleth_app.views.data.stage import Stage, headlines
from isopleth_app.views.data.uploads import PREFIX, Uploads

_ONWARD = {
    "replay": ("Replay it", "as a stream. Needs stations with times."),
    "field": ("Map a field", "of one variable, predicted from position or the others."),
    "network": ("Find a network", "of places that vary together. Needs many times."),
    "compare": ("Compare", "methods on it as a stream. Needs stations with times."),
}


class DataView(View):
    """What the readers make of a data set."""

    job, settings_class = "data", DataSettings

    onward = param.String("", doc="Triggered with the job that the user goes on to.")
    dropped = param.Event(doc="Files have arrived.")
    read = param.Event(doc="`shown` is new.")

    def __init__(self, library: Library, look: Look) -> None:
        super().__init__(library, look)
        self.uploads = Uploads(library.upload_mb)
        self.settings.remembered = self._remembered
        self._form, self._stage = Form(self.settings), Stage(look)
        self._stage.variables.param.watch(self._choose_variable, "clicked")
        self._readout = Readout()
        self._buttons = {job: self._button(job) for job in _ONWARD}
        top = pn.Row(self._readout, *self._buttons.values(), sizing_mode="stretch_width")
        self.body[:] = [top, self._stage]
        dropper = Dropper(self.uploads, sizing_mode="stretch_width", margin=(4, 14, 10, 14))
        dropper.visible = library.upload_mb > 0
        dropper.param.watch(lambda event: self._take(event.new), "arrived")
        dropper.param.watch(lambda event: self.complain(event.new), "refused")
        self._dataset = controls.select(self.settings, "dataset", self._datasets())
        self._credit = Caption(sizing_mode="stretch_width", margin=(8, 16))
        self.sidebar[:] = [
            controls.heading("Data"),
            self._dataset,
            dropper,
            self._form,
            self._credit,
        ]

    def refresh(self) -> None:
        if self.settings.dataset is None:
            own = (source.key for source in self.library.own)
            self.adopt(
                dataset=next(own, None) or self.library.opening("replay", ["elnino", "pm10"])
            )
        self._dataset.sync(options=self._datasets())
        self._offer_jobs(())
        work = partial(look_over, self.library, self.uploads, self.settings.values())
        self.runner.submit(work, self._show)

    def close(self) -> None:
        super().close()
        self.uploads.close()
        self.library.private.clear()

    @property
    def _awaits_file(self) -> bool:
        key = self.settings.dataset or ""
        return key.startswith(PREFIX) and key not in self.uploads.files

    def _datasets(self) -> dict[str, str]:
        uploads = [*self.uploads.files, *[self.settings.dataset] * self._awaits_file]
        labels = {f"{key.removeprefix(PREFIX)[:200]} (upload)": key for key in uploads}
        return labels | {source.label: key for key, source in self.library.shared().items()}

    def _remembered(self, key: str) -> Mapping[str, Any]:
        return source.corrections if (source := self.library.private.get(key)) else {}

    def _take(self, key: str) -> None:
        """The corrections in a link are for the file that it asked for, whatever that is called."""
        kept = self._awaits_file or key == self.settings.dataset
        self.library.private.pop(key, None)
        self.runner.status.notice = ""
        self.adopt(**{} if kept else self.settings.implied_by({"dataset": key}), dataset=key)
        self.param.trigger("dropped")
        self.refresh()

    def _button(self, job: str) -> pmui.Button:
        label, tooltip = _ONWARD[job][0], " ".join(_ONWARD[job])

        def go(_: object) -> None:
            with param.discard_events(self):
                self.onward = job
            self.param.trigger("onward")

        style = {"variant": "outlined", "size": "small", "align": "center", "margin": (0, 8, 0, 0)}
        return pmui.Button(label=label, description=tooltip, on_click=go, disabled=True, **style)

    def _offer_jobs(self, jobs: tuple[str, ...]) -> None:
        for job, button in self._buttons.items():
            button.disabled = job not in jobs

    def _choose_variable(self, event: param.parameterized.Event) -> None:
        self.settings.propose(variable=self._stage.variables.rows[event.new][0])

    def _show(self, outcome: Reading | Failure) -> None:
        if self.runner.busy:
            return
        if isinstance(outcome, Failure):
            self.shown, self._readout.items, self._credit.text = None, [], ""
            self._stage.clear()
            self._form.show(Report(columns=outcome.columns))
            hint = " The sidebar has these options." * ("=" in outcome.message)
            self.runner.status.stop(outcome.message + hint)
            self.query = self.settings.query()
            return
        source, private = outcome.source, self.library.private
        others = {key: each for key, each in private.items() if key != source.key}
        is_private = source.key in self.uploads.files or corrections_in(outcome.settings)
        self.library.private = {source.key: source, **others} if is_private else others
        self.adopt(variable=outcome.settings["variable"])
        self.shown, self._readout.items = outcome, headlines(outcome)
        self._credit.text = f"Data: {source.entry.credit}" if source.entry else ""
        self._stage.draw(outcome)
        self._form.show(outcome.report, grid="obs" not in outcome.result.dims)
        self._offer_jobs(source.jobs)
        self.query = self.settings.query()
        self.param.trigger("read")
