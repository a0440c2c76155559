"""A notebook output that any thread may change.

A server gives each page one event loop. A kernel gives none: cells, the browser's messages and jobs
each have a thread. Panel would send their changes interleaved, send some before the browser can
take them, and drop those made to Bokeh's own models. So here the threads take turns, the document
stays on hold, and each turn's changes go as one message. This uses private hooks of Panel and
Bokeh, whose releases are pinned.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Condition
from typing import Any

import panel as pn
import param
from bokeh.document import Document
from panel.custom import JSComponent
from panel.io.model import diff
from panel.io.notebook import send

from isopleth_app.notebook import widgets


class Greeter(JSComponent):
    """Says when the browser has built the output, and which theme JupyterLab has."""

    heard = param.Boolean(False)
    dark = param.Boolean(False)

    _esm = "greeter.js"

    def _handle_msg(self, message: object) -> None:
        self.heard = True


class Output(pn.Column):
    """Change what is in it only during a `turn`."""

    def __init__(self, **params: Any) -> None:
        super().__init__(**params)
        self._turns, self._depth = Condition(), 0
        self._document: Any = None
        self._comm: Any = None
        self._known: set[Any] = set()
        """The Bokeh models that the browser has."""
        self.greeter = Greeter(width=0, height=0, margin=0)

    def fill(self, *parts: Any) -> None:
        """Show these in place of what was there."""
        self[:] = [*parts, self.greeter]

    @contextmanager
    def turn(self, when: Callable[[], bool] = lambda: True) -> Iterator[None]:
        """Keep other threads out, from the first moment between their turns that `when` holds."""
        with self._turns:
            self._turns.wait_for(when)
            self._depth += 1
            try:
                yield
            finally:
                self._depth -= 1
                if not self._depth:
                    self._turns.notify_all()
                    self._send()

    def call(self, callback: Callable[[], None]) -> None:
        """Run this as a turn."""
        with self.turn():
            callback()

    def _send(self) -> None:
        if not (self.greeter.heard and self._document.callbacks._held_events):
            return
        # Bokeh's own list of new models will not do: any message from the browser empties it.
        models, known = self._document.models, self._known
        with models.freeze():
            widgets.make_offline(set(models) - known)
        self._known = set(models)
        models._new_models = self._known - known
        held = self._document.callbacks._held_events
        # A model that the browser lacks goes whole, with the change that adds it, or not at all.
        events = [event for event in held if not hasattr(event, "model") or event.model in known]
        self._document.callbacks._held_events = []
        # Each binary array would take two messages, and Jupyter drops messages in a flood.
        if message := diff(self._document, binary=False, events=events):
            send(self._comm, message)

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        with self.turn():
            # A Bokeh figure can be in one document only, so an earlier display is let go.
            if self._document:
                self._cleanup(self._document.roots[0])
            self.greeter.heard = False
            return super()._repr_mimebundle_(include, exclude)

    def _render_mimebundle(self, model: Any, doc: Document, comm: Any, *rest: Any) -> Any:
        model.tags = [*model.tags, "embedded"]  # Panel sends nothing for a root with this tag.
        widgets.make_offline(list(doc.models))
        bundle, metadata = super()._render_mimebundle(model, doc, comm, *rest)
        bundle["text/html"] = widgets.shared_html() + bundle["text/html"]
        doc.callbacks._held_events = []
        self._document, self._comm, self._known = doc, comm, set(doc.models)
        return bundle, metadata

    def _on_msg(self, ref: str, manager: Any, message: dict[str, Any]) -> None:
        with self.turn():
            if manager.document is not self._document:
                return
            manager.assemble(message).apply_to_document(self._document, self._comm.id)
            callbacks = self._document.callbacks
            theirs = [event for event in callbacks._held_events if event.setter == self._comm.id]
            callbacks._held_events = [e for e in callbacks._held_events if e not in theirs]
            for event in theirs:
                if event.callback_invoker:
                    event.callback_invoker()
