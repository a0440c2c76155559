"""The menu in the page's header."""

import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import panel as pn
import panel_material_ui as pmui

from isopleth.progress import Progress
from isopleth_app.export import files
from isopleth_app.export.courier import Courier
from isopleth_app.export.script import script
from isopleth_app.runner import Runner
from isopleth_app.views.base import View

COPY = "Copy as Python"
_SUFFIXES = {label: suffix for suffix, label in files.LABELS.items()}
# The view is not out of date during an export, so it is not veiled, and keeps its own cards clear.
_UNVEILED = "div.veil.stale { background: none; } div.veil { padding-top: 128px; }"
_ON_HEADER = ".MuiPaper-root { background: #0d3b4c !important; }"


class ExportMenu(pn.viewable.Viewer):
    """Exports what the chosen view shows. It has its own runner, so the view's work goes on."""

    def __init__(self, chosen: Callable[[], View]) -> None:
        super().__init__()
        self._chosen, self._runner, self._courier = chosen, Runner(), Courier()
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self.status = self._runner.status
        self.status.stylesheets = [_UNVEILED]
        self._menu = pmui.MenuButton(
            label="Export",
            icon="download",
            description="Export what this tab shows, as data, a figure or a script.",
            variant="text",
            align="center",
            margin=(0, 12),
            sx={"color": "#fff"},
            stylesheets=[_ON_HEADER],
            on_click=lambda item: self.export(item["label"]),
        )
        self.status.param.watch(self._dismissible, "problem")

    def __panel__(self) -> pn.Row:
        return pn.Row(self._menu, self._courier, align="center")

    def update(self) -> None:
        """Offer the formats that suit the chosen view."""
        labels = [files.LABELS[each] for each in files.suffixes(self._chosen().job)]
        self._menu.items = [{"label": label} for label in (*labels, COPY)]

    def export(self, label: str) -> None:
        """Do what a menu item says."""
        view, self.status.notice = self._chosen(), ""
        if (shown := view.shown) is None:
            self.status.notice = "There is nothing to export until this tab has drawn something."
        elif getattr(shown, "is_sketch", False):
            self.status.notice = "This is a first sketch. Export once the full result is drawn."
        elif label == COPY:
            drawing = files.drawing(view.job, shown.settings)
            self._courier.show(script(view.job, shown.source, shown.call, drawing))
        elif label in _SUFFIXES:
            self._folder = self._folder or tempfile.TemporaryDirectory(
                prefix="isopleth-export-", ignore_cleanup_errors=True
            )
            work = partial(_write, view.job, shown, _SUFFIXES[label], self._folder.name)
            self._runner.submit(work, self._courier.deliver)

    def close(self) -> None:
        """The browser tab has gone."""
        self._runner.close()
        if self._folder:
            self._folder.cleanup()

    def _dismissible(self, _: object) -> None:
        if problem := self.status.problem:
            notice = "" if problem.startswith("Cancelled") else problem
            self.status.param.update(problem="", notice=notice)


def _write(job: str, shown: Any, suffix: str, parent: str, progress: Progress) -> Path:
    folder = Path(tempfile.mkdtemp(dir=parent))
    try:
        return files.write(job, shown, suffix, folder, progress)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
