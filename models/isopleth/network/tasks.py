"""The one place where independent pieces of work are run.

Components, windows, resamples and blocks of nodes are all pure functions of an item.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

from isopleth.progress import Progress, part

Item = TypeVar("Item")
Result = TypeVar("Result")


def run_each(
    function: Callable[[Item, Progress], Result],
    items: Sequence[Item],
    progress: Progress,
    step: str,
) -> list[Result]:
    """`function(item, progress)` for each item, in order, reported under the name `step`."""

    def named(fraction: float, _: str) -> None:
        progress(fraction, step)

    results = []
    for done, item in enumerate(items):
        share = part(named, done / len(items), (done + 1) / len(items))
        share(0.0, step)
        results.append(function(item, share))
    return results
