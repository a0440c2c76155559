"""How a slow job tells its caller how far it has come."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Called between chunks with the fraction done and the current step. Raising cancels the job."""


def silent(fraction: float, step: str) -> None:
    """Report nothing."""


def part(progress: Progress, start: float, stop: float) -> Progress:
    """The progress of a step that fills `start` to `stop` of the whole."""
    return lambda fraction, step: progress(start + fraction * (stop - start), step)
