"""`isopleth_app.show`"""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import panel as pn
import panel_material_ui as pmui
import param

from isopleth.errors import InputError, unknown
from isopleth.io.sources import read_any
from isopleth_app.library import Library, own_source
from isopleth_app.look import THEME, Look
from isopleth_app.notebook.output import Output
from isopleth_app.parts.keyboard import MenuKeys
from isopleth_app.parts.status import Status
from isopleth_app.runner import DELIVER
from isopleth_app.views import JOBS, view_class
from isopleth_app.views.base import View


def show(
    data: Any,
    view: str = "data",
    *,
    read: Mapping[str, Any] | None = None,
    height: int = 680,
    **settings: Any,
) -> "NotebookView":
    """One of the dashboard's views, to be the last line of a Jupyter cell.

    `data` is a Dataset, DataArray or DataFrame, files, or the name of a data set; `read` holds
    options for reading it. `view` is "replay", "field", "network", "compare" or "data", and
    `settings` are those of its sidebar. `height` is in pixels.
    """
    if view not in JOBS:
        raise unknown("view", view, JOBS)
    library = _library(data, read or {})
    if view != "data" and view not in (jobs := library.own[0].jobs):
        raise InputError(f"The {view} view does not suit this data. Try {' or '.join(jobs)}.")
    shown = NotebookView(library, view, settings, height)
    pn.extension(inline=True)
    return shown


def _library(data: Any, options: Mapping[str, Any]) -> Library:
    """With no uploads: a notebook reads files itself."""
    if isinstance(data, str | os.PathLike | list | tuple):
        names = data if isinstance(data, list | tuple) else [data]
        return Library.of_files([os.fspath(name) for name in names], options, upload_mb=0)
    source = own_source("Your data", read_any(data, **options), options=options, given=data)
    return Library([source], upload_mb=0)


class NotebookView:
    """A live view. Its jobs run in the background, so other cells can run meanwhile."""

    def __init__(
        self, library: Library, job: str, settings: Mapping[str, Any], height: int
    ) -> None:
        self._library, self._look = library, Look()
        self._output = Output(sizing_mode="stretch_width")
        self._paper = pmui.Paper(
            height=height, sizing_mode="stretch_width", margin=0, elevation=0, theme_config=THEME
        )
        self._output.greeter.link(self._look, dark="dark")
        with self._output.turn():
            self._output.fill(self._paper, MenuKeys(width=0, height=0, margin=0))
            self._open(job, settings)

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        return self._output._repr_mimebundle_(include, exclude)

    @property
    def result(self) -> Any:
        """What the engine's job gives for the settings on screen. It waits for a job under way."""
        with self._output.turn(when=self._is_settled):
            for status in self._view.main.select(Status):
                if complaint := status.problem or status.notice:
                    raise InputError(complaint)
            shown = self._view.shown
        return shown.result

    @property
    def settings(self) -> dict[str, Any]:
        """The settings on screen, with what the job chose for those left open."""
        with self._output.turn(when=self._is_settled):
            return self._view.settings.values()

    def set(self, **settings: Any) -> None:
        """Change settings, as the sidebar does."""
        with self._output.turn():
            _propose(self._view, settings)

    def close(self) -> None:
        """Stop its work for good."""
        with self._output.turn():
            self._view.hide()
            for status in self._view.main.select(Status):
                status.param.trigger("cancel")
            self._view.close()

    def _is_settled(self) -> bool:
        """A view may have a second runner, which refines a preview."""
        working = any(status.working for status in self._view.main.select(Status))
        return not (working or self._view.runner.busy)

    def _open(self, job: str, settings: Mapping[str, Any]) -> None:
        token = DELIVER.set(self._output.call)
        try:
            view = view_class(job)(self._library, self._look)
        finally:
            DELIVER.reset(token)
        _propose(view, settings)
        if job == "data":
            view.param.watch(lambda event: self._go_on(event.new, _chosen(view)), "onward")
        if job == "compare":
            view.param.watch(lambda event: self._go_on("replay", event.new), "replay")
        self._view: View = view
        self._paper[:] = [view]
        view.open({})

    def _go_on(self, job: str, settings: Mapping[str, Any]) -> None:
        # Closing the Data view forgets its corrections, which the next view needs.
        corrected = dict(self._library.private)
        self._view.close()
        self._library.private = corrected
        self._open(job, settings)


def _chosen(view: View) -> dict[str, Any]:
    source = view.shown.source
    return {"dataset": source.key, "target": None if source.entry else view.settings.variable}


def _propose(view: View, given: Mapping[str, Any]) -> None:
    settings, status = view.settings, view.runner.status
    for name in given:
        if name not in settings.names:
            raise unknown(f"{view.job} setting", name, settings.names)
    status.notice = ""
    if not settings.propose(**{k: _plain(settings.param[k], v) for k, v in given.items()}):
        refusal, status.notice = status.notice, ""
        raise InputError(refusal)


def _plain(about: param.Parameter, value: Any) -> Any:
    """A value as its setting holds it: `time=1990` is text, and `inputs="depth"` a list."""
    if value is None:
        return None
    if isinstance(about, param.List):
        return np.atleast_1d(value).tolist()
    if isinstance(about, param.String | param.Selector):
        return str(value)
    return value.item() if isinstance(value, np.generic) else value
