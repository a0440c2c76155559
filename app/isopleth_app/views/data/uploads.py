"""One browser tab's uploads. They go to disk a piece at a time, and are removed with the tab."""

import atexit
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from isopleth.errors import InputError
from isopleth_app.library import title_of

PREFIX = "upload:"
"""Starts an upload's key, so that a link can tell that it needs a file."""
MOST_FILES, MOST_UPLOADS = 1000, 20
_LONGEST_NAME_BYTES = 200


class Uploads:
    """Takes one upload at a time: `begin`, `write` until nothing is `wanted`, then `finish`."""

    def __init__(self, limit_mb: float) -> None:
        self.limit_mb = limit_mb
        self.files: dict[str, list[Path]] = {}
        """The files of each whole upload, by key."""
        self._folders: list[Path] = []
        self._arriving: dict[Path, int] = {}

    def begin(self, files: Sequence[tuple[str, int]]) -> None:
        """Accept or refuse files by their names and sizes, before any of their content is sent."""
        self.abandon()
        self._check(files)
        folder = Path(tempfile.mkdtemp(prefix="isopleth-upload-"))
        self._folders.append(folder)
        atexit.register(shutil.rmtree, folder, ignore_errors=True)  # if the server stops first
        self._arriving = {folder / _plain(name): size for name, size in files}
        for path in self._arriving:
            path.touch()

    def _check(self, files: Sequence[tuple[str, int]]) -> None:
        if not 0 < len(files) <= MOST_FILES:
            raise InputError(f"Drop from 1 to {MOST_FILES:,} files, or zip them first.")
        if empty := [name for name, size in files if size <= 0]:
            raise InputError(f"{_plain(empty[0])} is empty. Save it again, or leave it out.")
        if (megabytes := sum(size for _, size in files) / 1e6) > self.limit_mb:
            raise InputError(
                f"That is {megabytes:,.1f} MB, and an upload may hold {self.limit_mb:,g} MB. Name "
                "the files when you start Isopleth, or start it with a larger --max-upload-mb."
            )
        if len({_plain(name).casefold() for name, _ in files}) < len(files):
            raise InputError("Two of these files have the same name. Rename one.")
        if len(self._folders) >= MOST_UPLOADS:
            raise InputError(f"A page holds {MOST_UPLOADS} uploads. Reload it to start afresh.")

    @property
    def wanted(self) -> tuple[int, int] | None:
        """The index of the file, and the place in it, that the next piece must start at."""
        for index, (path, size) in enumerate(self._arriving.items()):
            if (have := path.stat().st_size) < size:
                return index, have
        return None

    def write(self, piece: bytes) -> None:
        """Add the piece that was wanted. No file may outgrow the size that was accepted."""
        if wanted := self.wanted:
            path, size = list(self._arriving.items())[wanted[0]]
            if 0 < len(piece) <= size - wanted[1]:
                with path.open("ab") as stream:
                    stream.write(piece)
                return
        raise InputError("The file changed while it was being sent. Drop it again.")

    def finish(self) -> str:
        """The key of the upload. It replaces an earlier one of the same name."""
        paths, self._arriving = sorted(self._arriving), {}
        key = PREFIX + title_of([path.name for path in paths])
        self.files[key] = paths
        return key

    def abandon(self) -> None:
        """Forget an upload that is not whole."""
        if self._arriving:
            self._arriving = {}
            shutil.rmtree(self._folders.pop(), ignore_errors=True)

    def close(self) -> None:
        """Remove every file."""
        self._arriving, self.files = {}, {}
        while self._folders:
            shutil.rmtree(self._folders.pop(), ignore_errors=True)


def _plain(name: str) -> str:
    """A name that stays inside its folder on any system.

    >>> _plain("../a.csv")
    '_a.csv'
    """
    short = name.encode(errors="replace")[-_LONGEST_NAME_BYTES:].decode(errors="ignore")
    return re.sub(r"[/\\:\x00-\x1f]", "_", short).strip(". ") or "upload"
