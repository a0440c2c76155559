"""The data that a browser may reach: the catalogue, and the files named at launch.

A browser names one by its key. It never supplies a path or a URL.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import Any

import xarray as xr

from isopleth import datasets
from isopleth.errors import unknown
from isopleth.io.sources import read_any
from isopleth.progress import Progress, silent


@dataclass(eq=False)
class Source:
    """One data set. It is read once, and then shared, read-only, by every browser tab."""

    key: str
    title: str
    jobs: tuple[str, ...]
    read: Callable[[Progress], xr.Dataset]
    entry: datasets.Entry | None = None
    _data: xr.Dataset | None = None
    _reading: Lock = field(default_factory=Lock)

    def data(self, progress: Progress = silent) -> xr.Dataset:
        """The data, downloaded and read if this is its first use."""
        while not self._reading.acquire(timeout=0.1):
            progress(0.0, "Waiting for the data")
        try:
            if self._data is None:
                progress(0.0, "Reading the data")
                self._data = self.read(progress)
            return self._data
        finally:
            self._reading.release()

    @property
    def label(self) -> str:
        """Its name in a menu."""
        if self.entry and not datasets.on_disk(self.key):
            return f"{self.title} (download, {self.entry.size_mb:g} MB)"
        return self.title


def own_source(title: str, data: xr.Dataset) -> Source:
    """A source for the user's own data, already read."""
    jobs: tuple[str, ...] = ("field", "network") if data.sizes.get("time", 0) > 1 else ("field",)
    if "obs" in data.dims and "time" in data.coords:
        jobs = ("replay", "field", "network")
    return Source(title, title, jobs, lambda _: data)


def _catalogued(name: str, entry: datasets.Entry) -> Source:
    def read(progress: Progress) -> xr.Dataset:
        return datasets.load(name, progress=progress)

    return Source(name, entry.title, entry.jobs, read, entry)


_CATALOGUE = [_catalogued(name, entry) for name, entry in datasets.CATALOGUE.items()]


class Library:
    """The user's own sources, then the catalogue."""

    def __init__(self, own: Sequence[Source] = ()) -> None:
        self.own = list(own)

    @classmethod
    def of_files(cls, names: Sequence[str], options: Mapping[str, Any] | None = None) -> "Library":
        """Read what was named at launch, as one data set, as the other commands do."""
        if not names:
            return cls()
        if len(names) == 1 and not options and not Path(names[0]).is_file():
            named = [source for source in _CATALOGUE if source.key == names[0]]
            if named:
                return cls(named)
        more = f" and {len(names) - 1} more" * (len(names) > 1)
        return cls([own_source(Path(names[0]).name + more, read_any(list(names), **options or {}))])

    def offered(self, job: str) -> dict[str, Source]:
        """The sources that suit a job, by key."""
        sources: dict[str, Source] = {}
        for source in (*self.own, *_CATALOGUE):
            if job in source.jobs:
                sources.setdefault(source.key, source)
        return sources

    def find(self, key: str, job: str) -> Source:
        """The source with this key."""
        if key not in (offered := self.offered(job)):
            raise unknown(f"{job} data set", key, offered)
        return offered[key]

    def opening(self, job: str, preferred: Sequence[str]) -> str:
        """The key to open on: the user's own data, or else the first that needs no download."""
        own = (source.key for source in self.own if job in source.jobs)
        return next(own, None) or next(filter(datasets.on_disk, preferred))
