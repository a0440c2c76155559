"""Tasks on a `dask.distributed` client. Dask places them, and redoes those of a lost worker."""

import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any
from uuid import uuid4
from weakref import WeakSet

import distributed
from distributed.client import ClosedClientError, FutureCancelledError
from distributed.comm import CommClosedError

from isopleth.errors import InputError
from isopleth.tasks import POLL_SECONDS, Abandoned, Pool, Task, run_task

_ASK_SECONDS = 0.5
"""The scheduler is asked this often for its workers, and whether a job is still wanted."""


def active_client() -> distributed.Client | None:
    """The user's client. A worker has none: it would wait for tasks that wait for its thread."""
    with suppress(ValueError):
        distributed.get_worker()
        return None
    with suppress(ValueError):
        return distributed.default_client()
    return None


class _Workers:
    def __init__(self, client: distributed.Client, function: Task[Any, Any]) -> None:
        self._client, self._name = client, f"isopleth-{uuid4().hex}"
        self._count, self._size, self._asked = 0, 0, -_ASK_SECONDS
        self._futures: WeakSet[distributed.Future] = WeakSet()
        # As a task, the function can be made again if its worker dies; scattered data could not.
        self._function = self._submit(partial(_itself, function), key=f"shared-{self._name}")

    @property
    def size(self) -> int:
        if time.monotonic() - self._asked > _ASK_SECONDS:
            self._size, self._asked = sum(self._client.nthreads().values()), time.monotonic()
        return self._size

    def submit(self, item: Any) -> distributed.Future:
        self._count += 1
        task = partial(_run, self._name, item)  # in a partial, Dask does not search the item
        future = self._submit(task, self._function, key=(self._name, self._count))
        self._futures.add(future)
        return future

    def finished(self, future: distributed.Future) -> bool:
        with suppress(TimeoutError):
            distributed.wait(future, POLL_SECONDS)
        return future.done()

    def abandon(self) -> None:
        """Drop the tasks that wait, and tell those that run."""
        if self._client.status == "running":
            distributed.Event(self._name, self._client).set()
            self._client.cancel([*self._futures, self._function])

    def _submit(self, *task: Any, key: Any) -> distributed.Future:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(*task, key=key, priority=-self._count)


@contextmanager
def pool(client: distributed.Client, function: Task[Any, Any]) -> Iterator[Pool]:
    """The cluster's workers, ready to run `function`."""
    workers = _Workers(client, function)
    try:
        yield workers
    except distributed.KilledWorker as error:
        raise InputError(
            "One task was running on each of several Dask workers when they died. They probably "
            "ran out of memory: raise `dask worker --memory-limit`, or use smaller chunks."
        ) from error
    except (ClosedClientError, CommClosedError, FutureCancelledError) as error:
        raise InputError("The Dask scheduler has gone. Start it and run the job again.") from error
    except BaseException:
        workers.abandon()
        raise


def _itself(function: Task[Any, Any]) -> Task[Any, Any]:
    return function


def _run(job: str, item: Any, function: Task[Any, Any]) -> Any:
    asked = time.monotonic()

    def check(fraction: float, step: str) -> None:
        nonlocal asked
        if time.monotonic() - asked > _ASK_SECONDS:
            if distributed.Event(job).is_set():
                raise Abandoned
            asked = time.monotonic()

    return run_task(function, item, check)
