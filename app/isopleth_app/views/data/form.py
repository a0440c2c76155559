"""The controls that correct a reading."""

from collections.abc import Sequence
from functools import partial

import panel as pn
import panel_material_ui as pmui
import param

from isopleth.io.options import NONE, ROLES
from isopleth.io.report import Report
from isopleth_app.parts import controls
from isopleth_app.parts.fold import folded
from isopleth_app.views.data.settings import CORRECTION, DataSettings

_MOST_COLUMNS, _MOST_LEVELS = 500, 12
_TABLES_ONLY = ("depth", "station", "depth_range", "position", "date_order", "decimal", "columns")


class Form(pn.viewable.Viewer):
    """Shows what the reader found, and offers the file's other columns."""

    def __init__(self, settings: DataSettings) -> None:
        super().__init__()
        self._settings, self._controls = settings, dict[str, controls.Control]()
        self._levels = pn.Column(sizing_mode="stretch_width")
        self._choices: tuple[object, ...] = ()
        rare = [*map(self._menu, ["decimal"]), *map(self._box, ["columns", "sheet", "crs"])]
        self._layout = pn.Column(
            self._levels,
            controls.heading("Roles"),
            *map(self._menu, ROLES),
            controls.heading("Values"),
            *map(self._box, ["missing", "depth_range", "position"]),
            self._menu("date_order"),
            folded("More", *rare),
            sizing_mode="stretch_width",
        )

    def __panel__(self) -> pn.Column:
        return self._layout

    def _menu(self, name: str) -> controls.Control:
        options = {"Automatic": ""} if name in ROLES else None
        self._controls[name] = controls.select(self._settings, CORRECTION + name, options)
        return self._controls[name]

    def _box(self, name: str) -> controls.Control:
        self._controls[name] = controls.Control(
            self._settings, CORRECTION + name, pmui.TextInput, margin=(7, 14), **controls.BOX
        )
        return self._controls[name]

    def show(self, report: Report, grid: bool = False) -> None:
        """Offer the columns and the levels in a report."""
        columns = {name: name for name in report.columns[:_MOST_COLUMNS] if name}
        for role in ROLES:
            given = getattr(self._settings, CORRECTION + role)
            found = "" if given or not report.roles else f": {report.roles.get(role, 'none')}"
            absent = {} if role in ("lat", "lon") else {"None": NONE}
            options = {f"Automatic{found}": "", **absent, **columns}
            stranger = {} if given in options.values() else {given: given}
            self._controls[role].sync(options=options | stranger)
            self._controls[role].widget.param.trigger("value")  # or the old label stays
        for name in (*_TABLES_ONLY, "sheet"):
            self._controls[name].widget.visible = not grid
        # A level that made the read fail stays on offer, so that it can be undone.
        selected = self._selected()
        levels = {name: [label] for name, label in selected.items()} | report.choices
        if (levels, selected) != self._choices:
            self._choices = levels, selected
            self._levels[:] = [self._level(*each) for each in list(levels.items())[:_MOST_LEVELS]]

    def _selected(self) -> dict[str, str]:
        return dict(each.partition(":")[::2] for each in self._settings.read_select)

    def _level(self, dimension: str, labels: Sequence[str]) -> pmui.Select:
        chosen = self._selected().get(dimension)
        menu = pmui.Select(
            # A label is drawn as HTML, so it takes only the letters and digits of a user's name.
            label="".join(each if each.isalnum() else " " for each in dimension).capitalize(),
            description=self._settings.param.read_select.doc,
            options={"Automatic": "", **{label: label for label in labels}},
            value=chosen if chosen in labels else "",
            size="small",
            sizing_mode="stretch_width",
            margin=(7, 14),
        )
        menu.param.watch(partial(self._select, dimension), "value")
        return menu

    def _select(self, dimension: str, event: param.parameterized.Event) -> None:
        selected = self._selected() | {dimension: event.new}
        self._settings.propose(read_select=[f"{k}:{v}" for k, v in selected.items() if v])
