"""The Compare tab's controls, and the loop that draws results as they arrive."""

from functools import partial

import panel as pn
import panel_material_ui as pmui
import param

from isopleth.comparison.methods import METHODS, REFERENCE
from isopleth_app.library import Library
from isopleth_app.look import Look
from isopleth_app.parts import controls
from isopleth_app.parts.layout import room
from isopleth_app.parts.table import Table
from isopleth_app.parts.text import Caption, Readout
from isopleth_app.views.base import View
from isopleth_app.views.compare import tables
from isopleth_app.views.compare.contest import STREAM_SETTINGS, Contest, Standings
from isopleth_app.views.compare.settings import CompareSettings
from isopleth_app.views.compare.stage import Stage
from isopleth_app.views.replay.scene import Scene
from isopleth_app.views.replay.sidebar import StreamControls

# The table is never long, so it takes the height of its rows.
_TABLE_STYLE = """
div.table { position: static; }
div.table table { font-size: 12px; }
div.table td { line-height: 16px; }
div.table th { white-space: nowrap; }
div.table :is(td, th):is(:nth-child(4), :nth-child(6), :nth-child(8)) {
  color: var(--muted);
  padding-left: 10px;
  text-align: left;
}
"""
# Results that are still arriving are not out of date, so nothing veils or covers them.
_STATUS_STYLE = """
div.veil { align-items: flex-end; padding: 8px 16px; }
:host(.arriving) div.veil.stale { background: none; }
"""
_RIVALS = {
    method.label + " (offline)" * (not method.online): name
    for name, method in METHODS.items()
    if name != REFERENCE
}


class CompareView(View):
    """KSR-VQ beside other methods, and at other codebook sizes."""

    job, settings_class = "compare", CompareSettings

    replay = param.Dict({}, doc="Triggered with the settings that Replay should open on.")

    def __init__(self, library: Library, look: Look) -> None:
        super().__init__(library, look)
        self._contest = Contest(library)
        self.stage: Stage | None = None
        self.runner.status.stylesheets = [_STATUS_STYLE]
        self.runner.status.param.watch(self._explain_cancel, "cancel")
        wide = {"sizing_mode": "stretch_width"}
        self._readout = Readout()
        self.table = Table(
            label="Scores",
            columns=tables.COLUMNS,
            text_columns=2,
            stylesheets=[_TABLE_STYLE],
            margin=(8, 17, 0, 17),
            **wide,
        )
        self.notes = Caption(margin=(2, 20), **wide)
        self._platform = pn.Column(margin=(2, 8, 8, 8), **room(1))
        self.body[:] = [self._readout, self.table, self.notes, self._platform]
        self._fill_sidebar()

    def _fill_sidebar(self) -> None:
        settings = self.settings
        self._stream = stream = StreamControls(settings, self.library, self.job)
        self._sample = controls.select(settings, "sample")
        self._sample.widget.visible = False
        methods = controls.several(settings, "methods")
        methods.sync(options=_RIVALS)
        onward = pmui.Button(
            label="Replay at this size",
            description="Replay at this size, with the same data set, target and inputs.",
            on_click=lambda _: self._open_replay(settings.codebook_size),
            variant="outlined",
            size="small",
            margin=(2, 14, 8, 14),
        )
        self.sidebar[:] = [
            *(*stream.menus, controls.heading("Model"), stream.codebook_size, onward),
            *(controls.heading("Rivals"), methods, controls.select(settings, "scored")),
            *(self._sample, stream.credit),
        ]

    def refresh(self) -> None:
        self.runner.status.css_classes = []
        self.runner.submit(partial(self._contest.begin, self.settings.values()), self._show)

    def _show(self, standings: Standings) -> None:
        if self.runner.busy:
            return
        self.adopt(**standings.settings)
        self._stage_for(standings.scene).draw(standings)
        rows = tables.score_rows(standings)
        self.table.param.update(rows=rows, colours=[tables.COLOURS[row[0]] for row in rows])
        self._readout.items, self.notes.text = tables.headlines(standings), tables.notes(standings)
        self._sample.widget.visible = not all(METHODS[name].online for name in standings.methods)
        self.shown, self.query = standings, self.settings.query()
        if standings.ignored:
            self.complain(" ".join(standings.ignored) + " The default is shown instead.")
        if not standings.complete:
            self.runner.status.css_classes = ["arriving"]
            self.runner.submit(partial(self._contest.advance, standings), self._show)

    def _stage_for(self, scene: Scene) -> Stage:
        if self.stage and self.stage.scene is scene:
            return self.stage
        if self.stage:
            self.stage.close()
        self.stage = stage = Stage(scene, self.look, self._open_replay)
        self._platform[:] = [stage]
        self._stream.show(scene)
        return stage

    def _explain_cancel(self, _: object) -> None:
        status = self.runner.status
        if status.problem and status.css_classes:
            status.stop("Cancelled. These are the results so far.")

    def _open_replay(self, size: int) -> None:
        if self.shown:
            stream = {name: self.shown.settings[name] for name in STREAM_SETTINGS}
            with param.discard_events(self):
                self.replay = stream | {"codebook_size": size}
            self.param.trigger("replay")
