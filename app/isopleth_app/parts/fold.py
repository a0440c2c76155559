"""Rare controls, folded away. panel-material-ui's Details does not open by keyboard."""

from typing import Any

import panel as pn
import panel_material_ui as pmui

_PLAIN = {"justifyContent": "space-between", "textTransform": "none", "fontSize": "14px"}


def folded(title: str, *parts: Any) -> pn.Column:
    """A button that shows and hides these parts."""
    body = pn.Column(*parts, visible=False, sizing_mode="stretch_width", margin=(4, 0, 0, 0))

    def turn(_: object) -> None:
        body.visible = not body.visible
        button.sx = _style(body.visible)

    place = {"sizing_mode": "stretch_width", "margin": (4, 14), "size": "small"}
    button = pmui.Button(label=title, variant="outlined", sx=_style(False), on_click=turn, **place)
    return pn.Column(button, body, sizing_mode="stretch_width")


def _style(is_open: bool) -> dict[str, Any]:
    return _PLAIN | {"&::after": {"content": '"−"' if is_open else '"+"'}}
