"""Sharing out the page's room, so that it fills the window and never scrolls."""

from typing import Any

import panel as pn


def room(share: float) -> dict[str, Any]:
    """Arguments that give a component this share of its row or column."""
    flex = {"flex": f"{share} 1 0", "min-width": "0", "min-height": "0"}
    return {"sizing_mode": "stretch_both", "styles": flex}


def plotted(figure: Any, share: float = 1) -> pn.pane.Bokeh:
    """A chart that takes this share of its row or column."""
    figure.styles = room(share)["styles"]  # the pane does not pass them on
    return pn.pane.Bokeh(figure, autodispatch=False, margin=4, **room(share))
