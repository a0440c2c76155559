"""The one place where independent pieces of work run: on threads, or on the active Dask client.

A task is a pure function of one item, and returns what it makes. On a cluster the function travels
once, with all that it holds, and each item travels alone. So bind what tasks share to the function
with `functools.partial`, and put what only one needs in its item. Results come back in order, so
sums do not depend on where they were computed. Tasks started by a task run in its own thread.
"""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any, Protocol, TypeVar

from dask.local import get_sync
from joblib import effective_n_jobs

from isopleth.errors import InputError
from isopleth.progress import Progress, part
from isopleth.threads import single_threaded

Item = TypeVar("Item")
Result = TypeVar("Result")
Task = Callable[[Item, Progress], Result]

POLL_SECONDS = 0.1
"""While tasks run, progress is reported this often, so that the caller can cancel."""

_thread = threading.local()


class Abandoned(Exception):
    """Raised inside a task whose job has ended."""


class Pool(Protocol):
    """Where one function's tasks run."""

    @property
    def size(self) -> int:
        """How many can run at once."""

    def submit(self, item: Any) -> Any:
        """Start a task, and return its future."""

    def finished(self, future: Any) -> bool:
        """Whether the task has ended, or ends within `POLL_SECONDS`."""


def in_order(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    progress: Progress,
    step: str,
    *,
    n_jobs: int = -1,
    local: bool = False,
) -> Iterator[Result]:
    """Yield `function(item)` for each item. Few run ahead, so memory is bounded.

    `n_jobs` counts threads, as in scikit-learn. `local` keeps the work off a cluster.
    """
    progress(0.0, step)
    with single_threaded():
        yield from one_by_one(partial(_unwatched, function), items, progress, step, n_jobs, local)
    progress(1.0, step)


def one_by_one(
    function: Task[Item, Result],
    items: Sequence[Item],
    progress: Progress,
    step: str,
    n_jobs: int = -1,
    local: bool = False,
) -> Iterator[Result]:
    """Yield `function(item, progress)` for each item: for long tasks, which stop when cancelled."""

    def named(fraction: float, _: str) -> None:
        progress(fraction, step)

    if opened := _pool(function, len(items), n_jobs, local):
        with opened as pool:
            yield from _ahead(pool, items, progress, step)
        return
    for done, item in enumerate(items):
        share = part(named, done / len(items), (done + 1) / len(items))
        share(0.0, step)
        yield function(item, share)


def run_each(
    function: Task[Item, Result],
    items: Sequence[Item],
    progress: Progress,
    step: str,
    *,
    n_jobs: int = -1,
    local: bool = False,
) -> list[Result]:
    """All the results of `one_by_one`."""
    return list(one_by_one(function, items, progress, step, n_jobs, local))


def load(lazy: Any) -> Any:
    """Compute a piece of a chunked array or Dataset in this thread, as a task must."""
    return lazy.compute(scheduler=get_sync)  # by name, Dask would import distributed


def connect(address: str) -> Any:
    """A client of the Dask scheduler at `address`. Jobs use it until it is closed."""
    try:
        import distributed
    except ImportError as error:
        raise InputError(
            "A scheduler needs the distributed extra: pip install '.[distributed]'"
        ) from error
    try:
        return distributed.Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give "
            "the address that it prints, such as tcp://127.0.0.1:8786."
        ) from error


def run_task(function: Task[Item, Result], item: Item, progress: Progress) -> Result:
    """Run one task in a pool's thread."""
    _thread.in_task = True
    try:
        with single_threaded():
            return function(item, progress)
    finally:
        _thread.in_task = False


def _unwatched(function: Callable[[Item], Result], item: Item, _: Progress) -> Result:
    return function(item)


def _pool(
    function: Task[Any, Any], n_items: int, n_jobs: int, local: bool
) -> AbstractContextManager[Pool] | None:
    if n_items < 2 or getattr(_thread, "in_task", False):
        return None
    if not local and "distributed" in sys.modules:  # no client exists before its import
        from isopleth import cluster

        if client := cluster.active_client():
            return cluster.pool(client, function)
    size = min(effective_n_jobs(n_jobs), n_items)
    return _threads(function, size) if size > 1 else None


def _ahead(pool: Pool, items: Sequence[Any], progress: Progress, step: str) -> Iterator[Any]:
    pending: deque[Any] = deque()
    done = 0
    while done < len(items):
        size = pool.size
        progress(done / len(items), step if size else "Waiting for a Dask worker")
        while len(pending) <= 2 * size and done + len(pending) < len(items):
            pending.append(pool.submit(items[done + len(pending)]))
        if pool.finished(pending[0]):
            done += 1
            yield pending.popleft().result()


class _Threads:
    def __init__(self, function: Task[Any, Any], size: int) -> None:
        self.size, self.ended = size, threading.Event()
        self.executor, self._function = futures.ThreadPoolExecutor(size, "isopleth-task"), function

    def submit(self, item: Any) -> futures.Future[Any]:
        return self.executor.submit(run_task, self._function, item, self._check)

    def finished(self, future: futures.Future[Any]) -> bool:
        return bool(futures.wait([future], POLL_SECONDS).done)

    def _check(self, fraction: float, step: str) -> None:
        if self.ended.is_set():
            raise Abandoned


@contextmanager
def _threads(function: Task[Any, Any], size: int) -> Iterator[Pool]:
    pool = _Threads(function, size)
    try:
        with single_threaded():
            yield pool
    finally:
        pool.ended.set()
        pool.executor.shutdown(cancel_futures=True)
