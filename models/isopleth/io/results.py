"""Save a job's result. The suffix chooses the format, and docs/outputs.md describes each."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import xarray as xr

from isopleth.errors import InputError, unknown
from isopleth.io import graphs, writers

_WRITERS = {
    ".nc": writers.write_netcdf,
    ".csv": writers.write_csv,
    ".tif": writers.write_geotiff,
    ".tiff": writers.write_geotiff,
}
_NETWORK_WRITERS = {
    ".nc": lambda network, path: writers.write_netcdf(network.to_dataset(), path),
    ".csv": lambda network, path: writers.write_table(network.edges, path),
    ".graphml": graphs.write_graphml,
    ".geojson": graphs.write_geojson,
}
SUFFIXES = {
    "replay": (".nc", ".csv"),
    "field": tuple(_WRITERS),
    "network": tuple(_NETWORK_WRITERS),
}


def save(
    result: xr.Dataset | graphs.Network, path: str | os.PathLike[str], overwrite: bool = False
) -> Path:
    """Write a result whole or not at all, and replace a file only if `overwrite` says so.

    Any result saves as .nc or .csv, a gridded field as .tif, a network as .graphml or .geojson.
    """
    if isinstance(result, xr.Dataset):
        target = check_output(path, overwrite, job="field")
        with atomic(target, overwrite) as partial:
            _WRITERS[target.suffix.lower()](result, partial)
    else:
        target = check_output(path, overwrite, job="network")
        with atomic(target, overwrite) as partial:
            _NETWORK_WRITERS[target.suffix.lower()](result, partial)
    return target


def check_output(
    path: str | os.PathLike[str], overwrite: bool = False, job: str | None = None
) -> Path:
    """Refuse, before a long job, a path that `save` would refuse after it."""
    target = Path(path).expanduser()
    suffixes = SUFFIXES[job] if job else tuple(_WRITERS | _NETWORK_WRITERS)
    if target.suffix.lower() not in suffixes:
        raise InputError(f"{target.name}: {unknown('output format', target.suffix, suffixes)}")
    if target.is_dir():
        raise InputError(f"{target} is a folder. Name a file.")
    if target.exists() and not overwrite:
        raise _exists(target)
    if not target.parent.is_dir():
        raise InputError(f"There is no folder {target.parent}. Create it, or choose another.")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"You may not write in {target.parent}. Choose another folder.")
    return target


@contextmanager
def atomic(target: Path, overwrite: bool = False) -> Iterator[Path]:
    """A hidden path to write to, which takes the name `target` only if the block succeeds."""
    target = target.resolve()
    partial = target.with_name(f".{secrets.token_hex(6)}.partial{target.suffix}")
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        if not overwrite:
            _claim(target, partial)
        partial.replace(target)
    except OSError as error:
        cause = error.strerror or error
        raise InputError(
            f"{target} could not be written ({cause}). Choose another place."
        ) from error
    finally:
        partial.unlink(missing_ok=True)


def _claim(target: Path, partial: Path) -> None:
    """Take the name in one step, since another program may have taken it during the write."""
    try:
        target.hardlink_to(partial)
    except OSError:  # the name is taken, or this file system has no links
        if target.exists():
            raise _exists(target) from None


def _exists(target: Path) -> InputError:
    return InputError(f"{target} already exists. Choose another name, or pass --overwrite.")
