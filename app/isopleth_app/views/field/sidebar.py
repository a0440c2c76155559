"""The Field tab's controls. Only those that apply to the data and the model are shown."""

from collections.abc import Callable

import panel as pn
import panel_material_ui as pmui

from isopleth_app.parts import controls
from isopleth_app.parts.fold import folded
from isopleth_app.parts.text import Caption
from isopleth_app.views.field.choices import Choices
from isopleth_app.views.field.fits import Shown
from isopleth_app.views.field.settings import MAPS, FieldSettings

CLUSTER_COUNTS = [*range(1, 21), 25, 30, 40, 50]
RANKS = [5, 10, 20, 30, 50, 100, 200, 500, 1000]
LAMBDAS = [0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.5, 0.7]
_HOLED = "Nothing is predicted in the gaps of {}. To fill them, make it the target."


class Sidebar:
    """`step` is called with -1 or 1 for the time before or after."""

    def __init__(
        self, settings: FieldSettings, datasets: dict[str, str], step: Callable[[int], None]
    ) -> None:
        self._settings = settings
        self._dataset = controls.select(settings, "dataset", datasets)
        self._target = controls.select(settings, "target", {})
        self._inputs = controls.several(settings, "inputs")
        self._hint = Caption(sizing_mode="stretch_width", margin=(0, 16), visible=False)
        self._when = pn.Row(
            controls.Control(settings, "time", pmui.TextInput, margin=(7, 0, 7, 14)),
            _stepper("Earlier", "chevron_left", lambda _: step(-1)),
            _stepper("Later", "chevron_right", lambda _: step(1)),
            sizing_mode="stretch_width",
            margin=(0, 8, 0, 0),
            visible=False,
        )
        self._count = controls.notched(settings, "n_clusters", CLUSTER_COUNTS)
        self._auto = controls.switch(settings, "auto_clusters")
        self._rank = controls.select(settings, "rank", {})
        self._threshold = controls.slider(settings, "complement_threshold", step=0.1)
        self._lam = controls.notched(settings, "lam", LAMBDAS)
        self._maps = controls.several(settings, "maps")
        self._colour = controls.switch(settings, "true_colour")
        self._bands = controls.several(settings, "bands")
        self._axes = controls.several(settings, "axes")
        self._credit = Caption(sizing_mode="stretch_width", margin=(8, 16))
        rare = self._auto, controls.slider(settings, "hold_out", 0.05), self._bands, self._axes
        self.parts = [
            controls.heading("Data"),
            *(self._dataset, self._target, self._inputs, self._hint, self._when),
            controls.heading("Model"),
            *(controls.select(settings, "model"), self._count, self._lam, self._threshold),
            pn.Row(controls.select(settings, "kernel"), self._rank, sizing_mode="stretch_width"),
            controls.heading("Maps"),
            *(self._maps, self._colour, controls.switch(settings, "charts")),
            folded("More", *rare),
            self._credit,
        ]
        self._rank.widget.param.update(margin=(7, 14, 7, 0), sizing_mode=None, width=96)

    def suit_model(self) -> None:
        """Show the chosen model's controls."""
        model, rank = self._settings.model, self._settings.rank
        for control in self._count, self._auto, self._threshold:
            control.widget.visible = model == "block"
        self._lam.widget.visible = model == "spi"
        ranks = {str(each): each for each in sorted({*RANKS, rank} - {0})}
        self._rank.sync(options={"Auto": 0} | ranks)

    def suit_data(self, choices: Choices, datasets: dict[str, str]) -> None:
        """Offer the subject's variables and times."""
        subject = choices.subject
        self._dataset.sync(options=datasets)
        self._maps.sync(options={MAPS[name]: name for name in choices.offered_maps})
        holed = [name for name in choices.with_gaps if name != subject.target]
        self._hint.param.update(text=_HOLED.format(holed[0]) if holed else "", visible=bool(holed))
        self._target.sync(options=subject.variables)
        self._inputs.sync(options=subject.inputs)
        self._when.visible = len(subject.times) > 1
        is_scene = not subject.is_table and len(subject.variables) > 2
        self._bands.sync(options=subject.variables, visible=is_scene)
        self._colour.widget.visible = is_scene and len(self._settings.bands or []) == 3
        credit = f"Data: {entry.credit}." if (entry := subject.source.entry) else ""
        span = f"From {subject.times[0]} to {subject.times[-1]}." if self._when.visible else ""
        self._credit.text = f"{credit} {span}".strip()

    def suit_fit(self, shown: Shown) -> None:
        """Show how many clusters the model chose, where the user left that to it."""
        self._axes.sync(options=list(shown.fit.points))
        if self._settings.n_clusters is None:
            found = max(1, int(shown.fit.clusters.index.max()))
            self._count.sync(options=sorted({*CLUSTER_COUNTS, found}), value=found)


def _stepper(label: str, icon: str, step: Callable[[object], None]) -> pmui.IconButton:
    return pmui.IconButton(
        label=label, description=label, icon=icon, on_click=step, align="center", margin=0
    )
