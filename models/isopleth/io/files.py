"""From what a user names to plain local files: folders, patterns, URLs and archives."""

import atexit
import bz2
import glob
import gzip
import hashlib
import lzma
import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any
from urllib.parse import urlsplit

from isopleth.errors import InputError
from isopleth.io import habits
from isopleth.io.download import download
from isopleth.io.options import ReadOptions

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

# Kinds are told by content, so a misleading suffix cannot pick the parser.
_SIGNATURES = {
    "netcdf": (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF"),
    "hdf4": (b"\x0e\x03\x13\x01",),
    "tiff": (b"II*\x00", b"MM\x00*", b"II+\x00", b"MM\x00+"),
    "parquet": (b"PAR1",),
    "excel": (b"\xd0\xcf\x11\xe0",),
    "zip": (b"PK\x03\x04", b"PK\x05\x06"),
    "gzip": (b"\x1f\x8b",),
    "bzip2": (b"BZh9",),
    "xz": (b"\xfd7zXZ",),
}
DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    "gzip": gzip.open,
    "bzip2": bz2.open,
    "xz": lzma.open,
}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_ZARR_MARKS = ("zarr.json", ".zgroup")
_MOST_NESTED = 3
_MOST_MEMBERS = 100_000
_MOST_HASHED_BYTES = 2e9


@dataclass(frozen=True)
class File:
    path: Path
    name: str  # for messages: no folders, which on a server are nobody's business
    kind: str
    packing: str = ""  # how a text that was left compressed is so


@dataclass
class Files:
    """The files of one read. Whatever had to be fetched or unpacked lies in a scratch folder."""

    options: ReadOptions
    originals: list[Path] = field(default_factory=list)
    members: list[File] = field(default_factory=list)
    scratch: Path | None = None
    keep: bool = False  # set by a lazy reader, whose files must outlive the call
    streamed: bool = False  # compressed text is left as it is, to be unpacked while it is read
    unpacked_bytes: int = 0

    @property
    def name(self) -> str:
        names = [path.name for path in self.originals]
        return ", ".join(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1} more"

    def provenance(self) -> dict[str, str]:
        """The attributes that name the input and its hash."""
        digests = [_digest(path) for path in self.originals]
        if len(digests) > 1:
            prefix = "listing:" if any(":" in digest for digest in digests) else ""
            digests = [prefix + hashlib.sha256("".join(digests).encode()).hexdigest()]
        return {"source": self.name, "source_sha256": digests[0]}

    def new_folder(self) -> Path:
        if self.scratch is None:
            # Beside an upload, so that deleting the upload's folder frees everything.
            beside = self.originals[0].parent if self.options.untrusted else None
            self.scratch = Path(tempfile.mkdtemp(prefix=".isopleth-", dir=beside))
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def spend(self, size: int) -> None:
        self.unpacked_bytes += size
        if self.unpacked_bytes > self.options.max_unpacked_mb * 1e6:
            raise InputError(
                f"It unpacks to more than {self.options.max_unpacked_mb:,g} MB. Unpack it first, "
                "or raise max_unpacked_mb."
            )


@contextmanager
def gather(source: Paths, options: ReadOptions, streamed: bool = False) -> Iterator[Files]:
    """The files that `source` stands for, fetched and unpacked."""
    files = Files(options, streamed=streamed)
    try:
        for each in [source] if isinstance(source, str | os.PathLike) else source:
            if not isinstance(each, str | os.PathLike):
                raise InputError(
                    f"Cannot read this {type(source).__name__}. Give paths, one Dataset or "
                    "DataArray with coordinates, or for observations one DataFrame. Join several "
                    "with concat."
                )
            files.originals += _located(os.fspath(each), files)
        if not files.originals:
            raise InputError("No file was given. Name a file, a folder or a data set.")
        for path in files.originals:
            with blamed(path.name):
                files.members += _unpacked(path, path.name, files, depth=0)
        yield files
    finally:
        if files.scratch and files.keep:
            atexit.register(shutil.rmtree, files.scratch, ignore_errors=True)
        elif files.scratch:
            shutil.rmtree(files.scratch, ignore_errors=True)


@contextmanager
def blamed(name: str) -> Iterator[None]:
    """Put the file's name on an error, and turn a parser's complaint into one for the user."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except Exception as error:  # each format's library has its own errors for a damaged file
        cause = re.sub(
            r"(?:[A-Z]:)?[/\\]\S*[/\\]", "", str(getattr(error, "strerror", "") or error)
        )
        raise InputError(
            f"{name} could not be read ({cause[:200]}). If it is damaged or cut short, save or "
            "fetch it again."
        ) from error


def check_cells(cells: float, options: ReadOptions) -> None:
    if cells > options.max_cells:
        raise InputError(
            f"It has {cells:,.0f} cells, and the limit is {options.max_cells:,.0f}. Read a part "
            "of it, or raise max_cells."
        )


def _located(name: str, files: Files) -> list[Path]:
    if files.options.untrusted:
        if not Path(name).is_file() or Path(name).is_symlink():
            raise InputError(f"{Path(name).name!r} is not an uploaded file. Upload it again.")
        return [Path(name).absolute()]
    if name.lower().startswith(("http://", "https://")):
        path = files.new_folder() / (Path(urlsplit(name).path).name.strip(".") or "download")
        download(name, path, max_bytes=files.options.max_unpacked_mb * 1e6)
        return [path]
    path = Path(name).expanduser()
    matches = [path] if path.exists() else sorted(map(Path, glob.glob(str(path))))  # noqa: PTH207
    found = [each for match in matches for each in _data_files(match.absolute())]
    if not found:
        lack = "The folder {!r} holds no data files" if matches else "There is no file {!r}"
        raise InputError(f"{lack.format(name)}. Check the path.")
    return found


def is_zarr(path: Path) -> bool:
    """Whether this is the folder of a Zarr store."""
    return any((path / mark).exists() for mark in _ZARR_MARKS)


def _data_files(path: Path) -> list[Path]:
    if not path.is_dir() or is_zarr(path):
        return [path]
    inside = [each for each in sorted(path.iterdir()) if not habits.PAPERWORK.search(each.name)]
    return [file for each in inside for file in _data_files(each)]


def kind_of(path: Path) -> str:
    if path.is_dir():
        return "zarr"
    with path.open("rb") as stream:
        return _kind_of_content(stream)


def _kind_of_content(stream: IO[bytes]) -> str:
    start = stream.read(8)
    return next((kind for kind, marks in _SIGNATURES.items() if start.startswith(marks)), "text")


def _unpacked(path: Path, name: str, files: Files, depth: int) -> list[File]:
    kind = kind_of(path)
    if kind == "tiff" and files.options.untrusted:
        # GDAL opens a TIFF's neighbours (.aux.xml, .msk, .ovr) with any driver, so leave it none.
        path = Path(shutil.copy(path, files.new_folder()))
    if kind != "zip" and kind not in DECOMPRESSORS:
        return [File(path, name, kind)]
    if depth == _MOST_NESTED:
        raise InputError("It holds archives within archives. Unpack it first.")
    if kind in DECOMPRESSORS and files.streamed:
        with DECOMPRESSORS[kind](path) as stream:
            if _kind_of_content(stream) == "text":
                return [File(path, name, "text", packing=kind)]
    folder = files.new_folder()
    if kind in DECOMPRESSORS:
        with DECOMPRESSORS[kind](path) as stream:
            _copy(stream, folder / path.stem, files)
        return _unpacked(folder / path.stem, name, files, depth + 1)
    with zipfile.ZipFile(path) as archive:
        if len(archive.infolist()) > _MOST_MEMBERS:
            raise InputError(f"It holds more than {_MOST_MEMBERS:,} files. Unpack it first.")
        # zipfile stops at each member's declared size, keeps paths inside and makes no links.
        files.spend(sum(member.file_size for member in archive.infolist()))
        if _WORKBOOK_PARTS & set(archive.namelist()):
            return [File(path, name, "excel")]
        archive.extractall(folder)
    if not (inside := _data_files(folder)):
        raise InputError("It holds no data files.")
    names = [f"{name}/{each.name}" if len(inside) > 1 else name for each in inside]
    pairs = zip(inside, names, strict=True)
    return [file for each, label in pairs for file in _unpacked(each, label, files, depth + 1)]


def _copy(stream: IO[bytes], target: Path, files: Files) -> None:
    with target.open("wb") as out:
        while block := stream.read(1 << 20):
            files.spend(len(block))
            out.write(block)


def _digest(path: Path) -> str:
    """SHA-256 of the content; of names, sizes and dates where reading it all would be slow."""
    if path.is_file() and path.stat().st_size <= _MOST_HASHED_BYTES:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    parts = sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
    listing = [
        (p.relative_to(path).as_posix(), (s := p.stat()).st_size, s.st_mtime_ns) for p in parts
    ]
    return "listing:" + hashlib.sha256(repr(listing).encode()).hexdigest()
