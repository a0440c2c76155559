"""The job runner: slow work leaves the event loop, shows progress, and the newest request wins."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import partial
from typing import TypeVar

import panel as pn
from numba.core import event

from isopleth.errors import InputError
from isopleth.progress import Progress
from isopleth_app.parts.status import Status
from isopleth_app.turns import Turns

T = TypeVar("T")

GRACE_SECONDS = 0.12
"""A job this young finishes in spite of a newer request, so a dragged slider keeps drawing."""
REPORT_SECONDS = 0.1
SILENCE_SECONDS = 0.3
"""A job that has said nothing for this long, while Numba compiles, is held up by that."""
COMPILING = "Compiling the model for this machine, on its first use only"

DELIVER: ContextVar[Callable[[Callable[[], None]], None]] = ContextVar("deliver")
"""What calls back for the runners made now, where no server's event loop does: in a notebook."""

log = logging.getLogger(__name__)
_turns = Turns()


class Cancelled(Exception):
    """Raised inside a job, from its progress callback."""


class _Compiler(event.Listener):
    """Tells every running job when Numba compiles, since each may be waiting for its one lock."""

    def __init__(self) -> None:
        self.listeners: set[Callable[[], None]] = set()

    def on_start(self, _: event.Event) -> None:
        for listener in list(self.listeners):
            listener()

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _compiler := _Compiler())


class Runner:
    """Runs one view's jobs on a thread, one at a time, so they may share state without locks."""

    def __init__(self) -> None:
        self.status = Status()
        self.status.param.watch(lambda _: self.cancel(), "cancel")
        self.status.param.watch(lambda _: self._again(), "retry")
        self._document = pn.state.curdoc
        self._deliver = DELIVER.get(lambda callback: callback())
        self._thread = ThreadPoolExecutor(1, "isopleth-job")
        self._newest = self._cancelled = self._settled = 0
        self._again: Callable[[], None] = lambda: None
        self._closed = False
        session = self._document and self._document.session_context
        served = session and session.server_context
        self._loop = served.application_context.io_loop if served else None
        # Changes sent while the browser is still building the page can be lost, so they wait.
        self._waiting: list[Callable[[], None]] | None = [] if served else None
        if served:
            pn.state.onload(self._loaded)

    @property
    def busy(self) -> bool:
        """Whether the newest request is still to be answered."""
        return max(self._settled, self._cancelled) < self._newest

    @property
    def answered(self) -> bool:
        """Whether the newest request has its result: it neither failed nor was cancelled."""
        return not self.busy and not self.status.problem

    def submit(
        self, work: Callable[[Progress], T], done: Callable[[T], None], *, quiet: bool = False
    ) -> None:
        """Run `work` on the thread, then `done` with its result on the event loop.

        `work` must not touch the page. A `quiet` job shows progress only if it turns out slow.
        """
        if self._closed:
            return
        self._newest += 1
        self._again = partial(self.submit, work, done)
        if not quiet:
            self.status.work(0.0, "Working")
        self._thread.submit(self._run, self._newest, work, done)

    def hurry(self) -> None:
        """A user is waiting for the next request, so other tabs' jobs stand aside for a moment."""
        _turns.hurry(self)

    def meanwhile(self, callback: Callable[[], None]) -> None:
        """From inside a job, run `callback` on the event loop without waiting for it."""
        self._on_loop(callback)

    def cancel(self) -> None:
        """Stop at the job's next report of progress, and leave the last result on screen."""
        if self.busy:
            self._cancelled = self._newest
            self.status.stop("Cancelled. What you see is from earlier settings.")

    def close(self) -> None:
        """Stop for good, and let the thread go."""
        self._closed, self._cancelled, self._again = True, self._newest, lambda: None
        self._thread.shutdown(wait=False, cancel_futures=True)
        self._waiting = None
        _turns.leave(self)

    def _run(self, ticket: int, work: Callable[[Progress], T], done: Callable[[T], None]) -> None:
        if ticket < self._newest or ticket <= self._cancelled:
            return
        _turns.take(self)
        started = reported = time.monotonic()
        last_step = ""

        def report(fraction: float, step: str) -> None:
            nonlocal reported, last_step
            reported, last_step = time.monotonic(), step
            self._on_loop(partial(self._report, ticket, fraction, step))

        def progress(fraction: float, step: str) -> None:
            _turns.take(self)
            now = time.monotonic()
            superseded = ticket < self._newest and now - started > GRACE_SECONDS
            if superseded or ticket <= self._cancelled:
                raise Cancelled
            if now - reported > REPORT_SECONDS or (step != last_step and self.status.working):
                report(fraction, step)

        def compiling() -> None:
            if last_step != COMPILING and time.monotonic() - reported > SILENCE_SECONDS:
                report(0.0, COMPILING)

        _compiler.listeners.add(compiling)
        try:
            result = work(progress)
        except Cancelled:
            return
        except Exception as error:
            self._on_loop(partial(self._fail, ticket, _sentence(error)))
        else:
            self._on_loop(partial(self._finish, ticket, partial(done, result)))
        finally:
            _compiler.listeners.remove(compiling)
            _turns.leave(self, answered=self._closed)

    def _on_loop(self, callback: Callable[[], None]) -> None:
        if self._loop:
            self._loop.add_callback(self._on_next_tick, callback)
        else:
            self._deliver(callback)

    def _on_next_tick(self, callback: Callable[[], None]) -> None:
        if self._waiting is not None:
            self._waiting.append(callback)
        elif self._document.session_context and not self._closed:
            self._document.add_next_tick_callback(callback)

    def _loaded(self) -> None:
        waiting, self._waiting = self._waiting or [], None
        for callback in waiting:
            self._on_loop(callback)

    def _report(self, ticket: int, fraction: float, step: str) -> None:
        if ticket == self._newest and self.busy:
            self.status.work(fraction, step)

    def _fail(self, ticket: int, message: str) -> None:
        self._settled = ticket
        if ticket == self._newest:
            self.status.stop(message)

    def _finish(self, ticket: int, show: Callable[[], None]) -> None:
        if ticket <= self._cancelled:
            return
        self._settled = ticket
        with pn.io.hold(self._document):
            if not self.busy:
                self.status.rest()
            try:
                show()
            except Exception as error:
                self.status.stop(_sentence(error))
        if not self.busy:
            _turns.leave(self)


def _sentence(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    log.error("A job failed", exc_info=error)
    return f"Isopleth met a fault of its own ({type(error).__name__}). The server's log has more."
