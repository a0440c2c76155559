"""Lets a refit skip the steps that a changed setting does not reach."""

from collections import Counter, defaultdict
from collections.abc import Callable
from threading import Lock
from typing import Any, TypeVar

import joblib

Result = TypeVar("Result")

_KEPT_PER_STEP = 4


class StepCache:
    """The latest results of each step of a fit, keyed by a hash of all that the step depends on.

    `computed` counts how often each step really ran.
    """

    def __init__(self) -> None:
        self.computed: Counter[str] = Counter()
        self._results: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        self._lock = Lock()

    def get(self, step: str, depends_on: object, compute: Callable[[], Result]) -> Result:
        """The step's result, computed unless it is held. Callers must not change it."""
        key, held = joblib.hash(depends_on), self._results[step]
        result = held.get(key)
        if result is None:
            result = compute()
            self.computed[step] += 1
        with self._lock:
            held.pop(key, None)
            held[key] = result
            if len(held) > _KEPT_PER_STEP:
                del held[next(iter(held))]
        return result


def cached(
    cache: StepCache | None, step: str, depends_on: object, compute: Callable[[], Result]
) -> Result:
    """Run a step through the cache, if there is one."""
    return compute() if cache is None else cache.get(step, depends_on, compute)
