"""Sharing one interpreter among the jobs of all browser tabs.

Jobs take turns, and change over where they report progress. The job that a user has just asked for
goes first, and the others stand aside for it. Lowering their threads' priority would not do: a
thread that the system puts off while it holds the GIL stops every other.
"""

import os
import time
from collections import deque
from collections.abc import Hashable
from threading import Condition

AT_ONCE = max(2, (os.cpu_count() or 1) // 2)
TURN_SECONDS = 0.05
LEASE_SECONDS = 0.5
"""A job that has been silent this long, in a download say, no longer keeps others waiting."""
HURRY_SECONDS = 0.3
_POLL_SECONDS = 0.05


class Turns:
    """Lets `at_once` jobs run, in the order in which they ask."""

    def __init__(self, at_once: int = AT_ONCE) -> None:
        self._at_once, self._changed = at_once, Condition()
        self._queue: deque[Hashable] = deque()
        self._running: dict[Hashable, float] = {}
        self._hurried: dict[Hashable, float] = {}

    def hurry(self, who: Hashable) -> None:
        """Let `who` go first, until it leaves or `HURRY_SECONDS` have passed."""
        with self._changed:
            self._hurried[who] = time.monotonic()
            self._changed.notify_all()

    def take(self, who: Hashable) -> None:
        """Return when `who` may go on. Call it again between pieces of work."""
        with self._changed:
            asked, hurried = time.monotonic(), _recent(self._hurried, HURRY_SECONDS)
            if who in hurried or (not hurried and who in _recent(self._running, TURN_SECONDS)):
                return
            self._running.pop(who, None)
            self._queue.append(who)
            self._changed.notify_all()
            while not self._is_next(who, asked):
                self._changed.wait(_POLL_SECONDS)
            self._queue.remove(who)
            self._running[who] = time.monotonic()
            self._changed.notify_all()

    def leave(self, who: Hashable, *, answered: bool = True) -> None:
        """End a turn, and the hurry too if the user has been `answered`."""
        with self._changed:
            self._running.pop(who, None)
            if answered:
                self._hurried.pop(who, None)
            self._changed.notify_all()

    def _is_next(self, who: Hashable, asked: float) -> bool:
        hurried = _recent(self._hurried, HURRY_SECONDS)
        if who in hurried:
            return True
        # A slider that is dragged without end slows the other jobs, but does not stop them.
        if hurried and time.monotonic() - asked < HURRY_SECONDS:
            return False
        return self._queue[0] == who and len(_recent(self._running, LEASE_SECONDS)) < self._at_once


def _recent(since: dict[Hashable, float], seconds: float) -> list[Hashable]:
    now = time.monotonic()
    return [who for who, then in since.items() if now - then < seconds]
