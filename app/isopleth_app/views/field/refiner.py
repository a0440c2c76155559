"""The fit of every cell, which goes on behind a preview while the user looks at that."""

from collections.abc import Callable
from functools import partial

from isopleth.progress import Progress
from isopleth_app.runner import Runner
from isopleth_app.views.field.choices import Choices
from isopleth_app.views.field.fits import Fit, Shown

# A preview is not out of date, so it is not veiled, and its card keeps off the maps.
_IN_THE_CORNER = """
div.veil.stale { align-items: flex-end; background: none; padding: 6px 12px; }
div.card { max-width: 460px; }
"""


class Refiner:
    """It has its own runner, so a change that leaves the model alone does not start it again."""

    def __init__(self, done: Callable[[Fit], None]) -> None:
        self._runner, self._done = Runner(), done
        self._fitting: object = None
        self.status = self._runner.status
        self.status.stylesheets = [_IN_THE_CORNER]
        self.status.param.watch(self._reword, "problem")

    def start(self, shown: Shown) -> None:
        """Refine a preview, unless that is under way or the user has stopped it."""
        if shown.refine and self._fitting != (wanted := (shown.fit.subject, shown.call)):
            self._fitting = wanted
            self._runner.submit(partial(_refine, shown.refine), self._finish)

    def stop_unless(self, choices: Choices) -> None:
        """Give up a fit that these choices have no use for."""
        if self._fitting != (choices.subject, choices.call):
            self._fitting = None
            self._runner.cancel()
            self.status.rest()

    def close(self) -> None:
        """The browser tab has gone."""
        self._runner.close()

    def _finish(self, fit: Fit) -> None:
        self._fitting = None
        self._done(fit)

    def _reword(self, _: object) -> None:
        if self.status.problem.startswith("Cancelled"):
            self.status.problem = "Stopped. This is only a preview."


def _refine(fit: Callable[[Progress], Fit], progress: Progress) -> Fit:
    return fit(lambda fraction, _: progress(fraction, "Preview. Fitting every cell"))
