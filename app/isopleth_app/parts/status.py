"""What a view says about its work: progress, a stop, or a notice."""

from typing import ClassVar

import param
from panel.custom import JSComponent


class Status(JSComponent):
    """Lies over a view, and veils it while what it shows is out of date."""

    working = param.Boolean(False)
    fraction = param.Number(0.0)
    step = param.String("")
    problem = param.String("", doc="Why the newest request has no answer.")
    notice = param.String("", doc="Something to read once. It stays until it is dismissed.")
    cancel = param.Event()
    retry = param.Event()

    _esm = "status.js"
    _stylesheets: ClassVar[list[str]] = ["parts.css"]

    def __init__(self) -> None:
        cover = {"position": "absolute", "width": "100%", "height": "100%", "z-index": "5"}
        super().__init__(margin=0, styles=cover | {"pointer-events": "none"})

    def work(self, fraction: float, step: str) -> None:
        """Show progress."""
        self.param.update(working=True, fraction=float(fraction), step=step, problem="")

    def stop(self, problem: str) -> None:
        """Say why the work ended without a result."""
        self.param.update(working=False, problem=problem)

    def rest(self) -> None:
        """The view is up to date."""
        if self.working or self.problem:
            self.param.update(working=False, problem="")

    def _handle_msg(self, button: object) -> None:
        if button in ("cancel", "retry"):
            self.param.trigger(button)
