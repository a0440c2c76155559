"""One view for each tab of the page."""

from pkgutil import resolve_name
from threading import Lock
from typing import TYPE_CHECKING

from isopleth_app.memory import uncollected

if TYPE_CHECKING:
    from isopleth_app.views.base import View

JOBS = ("replay", "field", "network", "compare", "data")
"""The tabs, in order."""

imported: dict[str, "type[View]"] = {}
_importing = Lock()


def view_class(job: str) -> "type[View]":
    """A tab's view. It is imported on first use, since each brings its part of the engine."""
    if job not in imported:
        with _importing, uncollected():
            imported[job] = resolve_name(f"{__name__}.{job}.view:{job.title()}View")
    return imported[job]
