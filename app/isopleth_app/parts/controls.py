"""Sidebar controls. Each takes its label, tooltip and range from one parameter of the settings."""

from collections.abc import Mapping, Sequence
from typing import Any

import panel as pn
import panel_material_ui as pmui
import param

from isopleth_app.settings import Settings

_COMPACT = {
    "& .MuiSelect-select": {"padding": "8px 14px"},
    "& .MuiChip-root": {"height": "22px"},
    "& .MuiChip-root.Mui-focusVisible": {"outline": "2px solid", "outlineColor": "text.primary"},
}
_LABEL = "label[data-shrink=false] { transform: translate(14px, 7px) !important; }"
BOX = {"stylesheets": [_LABEL, "input { padding-block: 6px !important; }"]}
"""Makes a text box as high as a menu."""


class Notched(pmui.DiscreteSlider):
    """Its parent sends `value_throttled` as a value, and reads any echo as a notch's number."""

    def _process_param_change(self, msg: dict[str, Any]) -> dict[str, Any]:
        return super()._process_param_change({k: msg[k] for k in msg if k != "value_throttled"})


class Menu(pmui.Select):
    """Ignores a choice that was taken off the menu while it was on its way from the browser."""

    def _process_property_change(self, msg: dict[str, Any]) -> dict[str, Any]:
        try:
            return super()._process_property_change(msg)
        except ValueError:
            return super()._process_property_change({k: msg[k] for k in msg if k != "value"})


class Control(pn.viewable.Viewer):
    """A widget that shows a setting, and proposes changes to it."""

    def __init__(self, settings: Settings, name: str, kind: type, **options: Any) -> None:
        super().__init__()
        self._settings, self._name, self._syncing = settings, name, False
        about = settings.param[name]
        options |= {"label": about.label, "description": about.doc, "sizing_mode": "stretch_width"}
        self.widget = kind(**options if kind is pmui.MultiChoice else options | {"size": "small"})
        self.widget.param.watch(self._propose, "value")
        settings.param.watch(lambda _: self.sync(), name)
        self.sync()

    def __panel__(self) -> pn.viewable.Viewable:
        return self.widget

    def sync(self, **changes: Any) -> None:
        """Bring the widget into line with the setting, and change its options or its range."""
        value = getattr(self._settings, self._name)
        self._syncing = True
        try:
            self.widget.param.update(**changes | self._holding(value, changes))
        finally:
            self._syncing = False

    def _holding(self, value: Any, changes: Mapping[str, Any]) -> dict[str, Any]:
        """The widget's parameters for this value. One that is not on offer is left unshown."""
        if "options" not in self.widget.param:
            return {} if value is None else {"value": value}
        options = changes.get("options", self.widget.options)
        offered = list(options.values() if isinstance(options, Mapping) else options)
        if isinstance(self.widget, pmui.MultiChoice):
            return {"value": [each for each in value or [] if each in offered]}
        if isinstance(self.widget, pmui.DiscreteSlider) and value not in (*offered, None):
            return {"options": sorted([*offered, value]), "value": value}
        return {"value": value} if value in offered else {}

    def _propose(self, event: param.parameterized.Event) -> None:
        if not self._syncing and not self._settings.propose(**{self._name: event.new}):
            self.sync()


def select(settings: Settings, name: str, options: Mapping[str, Any] | None = None) -> Control:
    """A menu, of a Selector's own objects unless `options` are given."""
    offered = settings.param[name].get_range() if options is None else options
    return Control(settings, name, Menu, options=dict(offered), margin=(7, 14))


def several(settings: Settings, name: str) -> Control:
    """A menu to choose any number from. Give it options through `sync`."""
    return Control(
        settings, name, pmui.MultiChoice, margin=(7, 14), sx=_COMPACT, stylesheets=[_LABEL]
    )


def slider(settings: Settings, name: str, step: float) -> Control:
    """An even slider between the parameter's bounds."""
    start, end = settings.param[name].bounds
    kind = pmui.IntSlider if isinstance(settings.param[name], param.Integer) else pmui.FloatSlider
    return Control(settings, name, kind, start=start, end=end, step=step, margin=(2, 14))


def notched(settings: Settings, name: str, notches: Sequence[float]) -> Control:
    """A slider over the given values, for a range that spans decades."""
    options = {"options": list(notches), "value": notches[0], "formatter": "%.4g"}
    return Control(settings, name, Notched, margin=(2, 14), **options)


def switch(settings: Settings, name: str) -> Control:
    """On or off."""
    return Control(settings, name, pmui.Switch, margin=(2, 14, 2, 20))


def heading(text: str) -> pmui.Typography:
    """The title of a group of controls. Never give it users' text."""
    style = {"color": "text.secondary", "lineHeight": 1.5, "fontWeight": 500}
    return pmui.Typography(text, variant="overline", margin=(12, 14, 2, 14), sx=style)
