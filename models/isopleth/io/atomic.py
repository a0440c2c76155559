"""Write a file, or a Zarr store's folder, whole or not at all."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from isopleth.errors import InputError
from isopleth.io.files import is_zarr

_PROBE_BYTES = 8_000_000


def check_target(target: Path, overwrite: bool) -> None:
    """Refuse a name that is taken. The only folder ever replaced is a Zarr store, by another."""
    if target.is_dir() and target.suffix.lower() != ".zarr":
        raise InputError(f"{target} is a folder. Name a file.")
    if target.is_dir() and not is_zarr(target):
        raise InputError(f"{target} is a folder, but not a Zarr store. Choose another name.")
    if target.exists() and not overwrite:
        raise InputError(f"{target} already exists. Choose another name, or pass --overwrite.")


@contextmanager
def atomic(target: Path, overwrite: bool = False) -> Iterator[Path]:
    """A hidden path to write to, which takes the name `target` only if the block succeeds."""
    suffix, target = target.suffix, target.resolve()
    partial = target.with_name(f".{secrets.token_hex(6)}.partial{suffix}")
    try:
        yield partial
        for file in filter(Path.is_file, [partial, *partial.rglob("*")]):
            with file.open("rb+") as written:
                os.fsync(written.fileno())
        (_place_folder if partial.is_dir() else _place_file)(partial, target, overwrite)
    except InterruptedError:  # a caller's way to cancel, and no fault of the disk's
        raise
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            reason = "because the disk is full. Free some space, or choose another disk"
        else:
            reason = f"({error.strerror or error}). Choose another place"
        kept = " The earlier one is unchanged." if target.exists() else ""
        raise InputError(f"{target} could not be written {reason}.{kept}") from error
    finally:
        _remove(partial)


def cause_of_failure(partial: Path, complaint: object) -> OSError:
    """Why a library could not write a file. HDF5 and GDAL do not say, but writing on shows it."""
    try:
        with partial.open("ab") as stream:
            stream.write(bytes(_PROBE_BYTES))
    except OSError as error:
        return error
    return OSError(str(complaint))


def _place_file(partial: Path, target: Path, overwrite: bool) -> None:
    if not overwrite:
        # Take the name in one step, since another program may have taken it during the write.
        try:
            target.hardlink_to(partial)
        except OSError:  # the name is taken, or this file system has no links
            check_target(target, overwrite)
    partial.replace(target)


def _place_folder(partial: Path, target: Path, overwrite: bool) -> None:
    """A folder cannot replace another in one step, so the earlier one stands aside till it has."""
    check_target(target, overwrite)
    earlier = partial.with_suffix(".earlier")
    try:
        if target.exists():
            target.rename(earlier)
        partial.rename(target)
    finally:
        if earlier.exists() and not target.exists():
            earlier.rename(target)
    _remove(earlier)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
