"""The data that a browser may reach: the catalogue, the files named at launch, and its uploads.

A browser names one by its key. It never supplies a path or a URL.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

import xarray as xr

from isopleth import datasets
from isopleth.errors import unknown
from isopleth.progress import Progress, silent

T = TypeVar("T")

UPLOAD_MB = 500.0
_MOST_CACHED = 4


@dataclass(eq=False)
class Source:
    """One data set. It is read once, and then shared, read-only, by every browser tab."""

    key: str
    title: str
    jobs: tuple[str, ...]
    read: Callable[[Progress], xr.Dataset]
    entry: datasets.Entry | None = None
    names: tuple[str, ...] = ()
    """What `read_any` takes to read it again."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """The reading options that go with `names`."""
    corrections: Mapping[str, Any] = field(default_factory=dict)
    """The Data tab's settings that gave some of those options, for the URL."""
    given: Any = None
    """The object in a notebook that was read, in place of `names`."""
    _data: xr.Dataset | None = None
    _reading: Lock = field(default_factory=Lock)
    _cache: dict[Hashable, Any] = field(default_factory=dict)
    _caching: Lock = field(default_factory=Lock)

    def __post_init__(self) -> None:
        if "replay" in self.jobs and "compare" not in self.jobs:
            self.jobs = (*self.jobs, "compare")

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

    def cached(self, key: Hashable, make: Callable[[], T]) -> T:
        """Something worked out from this data. Unlike a module's cache, it goes when that does."""
        with self._caching:
            found: T | None = self._cache.pop(key, None)
            if found is not None:
                self._cache[key] = found
                return found
        made = make()
        with self._caching:
            self._cache = dict([*self._cache.items(), (key, made)][-_MOST_CACHED:])
        return made

    @property
    def label(self) -> str:
        """Its name in a menu."""
        if self.entry and not datasets.on_disk(self.key):
            return f"{self.title} (download, {self.entry.size_mb:g} MB)"
        return self.title


def own_source(title: str, data: xr.Dataset, key: str = "", **about: Any) -> Source:
    """A source for the user's own data, already read."""
    jobs: tuple[str, ...] = ("field", "network") if data.sizes.get("time", 0) > 1 else ("field",)
    if "obs" in data.dims and "time" in data.coords:
        jobs = ("replay", "field", "network")
    return Source(key or title, title, jobs, lambda _: data, **about)


def _catalogued(name: str, entry: datasets.Entry) -> Source:
    def read(progress: Progress) -> xr.Dataset:
        return datasets.load(name, progress=progress)

    return Source(name, entry.title, entry.jobs, read, entry, names=(name,))


_CATALOGUE = [_catalogued(name, entry) for name, entry in datasets.CATALOGUE.items()]


class Library:
    """The user's own sources, then the catalogue."""

    def __init__(self, own: Sequence[Source] = (), upload_mb: float = UPLOAD_MB) -> None:
        self.own, self.upload_mb = list(own), upload_mb
        self.has_cluster = False
        """Whether tasks run on workers, which cannot see the files of an upload."""
        self.private: dict[str, Source] = {}
        """One browser tab's uploads and corrected readings, the newest first."""

    @classmethod
    def of_files(
        cls,
        names: Sequence[str],
        options: Mapping[str, Any] | None = None,
        upload_mb: float = UPLOAD_MB,
    ) -> "Library":
        """Read what was named at launch, as one data set, as the other commands do."""
        if not names:
            return cls((), upload_mb)
        if len(names) == 1 and not options and not Path(names[0]).is_file():
            named = [source for source in _CATALOGUE if source.key == names[0]]
            if named:
                return cls(named, upload_mb)
        from isopleth.io.sources import read_any

        data = read_any(list(names), **options or {})
        source = own_source(title_of(names), data, names=tuple(names), options=options or {})
        return cls([source], upload_mb)

    def for_one_tab(self) -> "Library":
        """The same sources, with room for ones that no other browser tab can reach."""
        library = copy(self)
        library.private = {}
        return library

    def shared(self) -> dict[str, Source]:
        """The sources that every browser tab has, by key."""
        return _first_of_each_key(*self.own, *_CATALOGUE)

    def offered(self, job: str) -> dict[str, Source]:
        """The sources that suit a job, by key."""
        sources = _first_of_each_key(*self.private.values(), *self.own, *_CATALOGUE)
        return {key: source for key, source in sources.items() if job in source.jobs}

    def find(self, key: str, job: str) -> Source:
        """The source with this key."""
        if key not in (offered := self.offered(job)):
            raise unknown(f"{job} data set", key, offered)
        return offered[key]

    def opening(self, job: str, preferred: Sequence[str]) -> str:
        """The key to open on: the user's own data, or else the first that needs no download."""
        own = (each.key for each in (*self.private.values(), *self.own) if job in each.jobs)
        return next(own, None) or next(filter(datasets.on_disk, preferred))


def title_of(names: Sequence[str]) -> str:
    """What to call files that are read as one data set."""
    return Path(names[0]).name + f" and {len(names) - 1} more" * (len(names) > 1)


def _first_of_each_key(*sources: Source) -> dict[str, Source]:
    by_key: dict[str, Source] = {}
    for source in sources:
        by_key.setdefault(source.key, source)
    return by_key
