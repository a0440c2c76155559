"""What every tab has."""

from typing import Any, ClassVar

import panel as pn
import param

from isopleth_app.library import Library
from isopleth_app.look import Look
from isopleth_app.runner import Runner
from isopleth_app.settings import Settings

SIDEBAR_WIDTH = 288


class View(pn.viewable.Viewer):
    """Draws a function of the data and the settings, and of nothing else.

    A subclass fills `sidebar` and `body`, and answers each change of settings in `refresh`, by
    way of the runner.
    """

    job: ClassVar[str]
    """Its name in the URL, and in the `jobs` of the sources that suit it."""
    settings_class: ClassVar[type[Settings]]

    query = param.Dict({}, doc="The settings that the URL should hold.")

    def __init__(self, library: Library, look: Look) -> None:
        super().__init__()
        self.library, self.look, self.runner = library, look, Runner()
        self.settings: Any = self.settings_class(self.complain, self.runner.hurry)
        self.sidebar = pn.Column(sizing_mode="stretch_width", margin=(0, 0, 12, 0))
        self.body = pn.Column(sizing_mode="stretch_both")
        self.main = pn.Column(
            self.body,
            self.runner.status,
            sizing_mode="stretch_both",
            styles={"position": "relative"},
        )
        self.shown: Any = None
        """What is on screen: its `source`, `settings`, the job's `call` and its `result`."""
        self._adopting = False

    def __panel__(self) -> pn.Row:
        side = pn.Column(width=SIDEBAR_WIDTH, sizing_mode="stretch_height", scroll="y-auto")
        side.append(self.sidebar)
        return pn.Row(side, self.main, sizing_mode="stretch_both")

    @staticmethod
    def warm_up(library: Library) -> None:
        """Do some of the first picture's work, while the browser is still loading the page."""

    def open(self, query: dict[str, list[str]]) -> None:
        """Take the settings in a URL's query, and start drawing."""
        self.settings.read_query(query)
        self.settings.param.watch(self._changed, self.settings.names)
        self.refresh()

    def refresh(self) -> None:
        """Ask the runner for the picture of the present settings."""
        raise NotImplementedError

    def adopt(self, **chosen: Any) -> None:
        """Record what a job chose for settings left open. The picture already shows them."""
        self._adopting = True
        try:
            self.settings.param.update(**chosen)
        finally:
            self._adopting = False

    def complain(self, message: str) -> None:
        """Tell the user of a value that was not taken."""
        status = self.runner.status
        if message not in status.notice:
            status.notice = f"{status.notice[-600:]} {message}".strip()

    def hide(self) -> None:
        """Another tab has been chosen."""

    def close(self) -> None:
        """The browser tab has gone."""
        self.runner.close()

    def _changed(self, *_: param.parameterized.Event) -> None:
        if not self._adopting:
            self.refresh()
