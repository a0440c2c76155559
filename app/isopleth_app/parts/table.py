"""A table that shows any text safely, and whose rows can be chosen by mouse or keyboard."""

from typing import ClassVar

import param
from panel.custom import JSComponent


class Table(JSComponent):
    """Cells are text, already formatted. It scrolls within its place, under a fixed header."""

    label = param.String("", doc="Its accessible name.")
    columns = param.List([], doc="A (heading, tooltip) for each column.")
    rows = param.List([], doc="A list of texts for each row.")
    colours = param.List([], doc="A swatch for each row, or none at all.")
    text_columns = param.Integer(1, doc="How many columns hold words. The rest align right.")
    selectable = param.Boolean(False)
    selected = param.Integer(-1, doc="The row to mark; -1 for none.")
    follow = param.Boolean(True, doc="Whether to scroll to the marked row.")
    clicked = param.Integer(-1, doc="Triggered with a row's index when a user chooses it.")

    _esm = "table.js"
    _stylesheets: ClassVar[list[str]] = ["parts.css", "table.css"]

    def _handle_msg(self, row: object) -> None:
        if self.selectable and isinstance(row, int) and 0 <= row < len(self.rows):
            with param.discard_events(self):
                self.clicked = row
            self.param.trigger("clicked")
