"""Refuse uploaded files that point outside themselves.

HDF5, HDF4, Zarr, GeoTIFF and a CRS can each tell their library to open another file or to run code.
"""

import json
import re
import struct
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from isopleth.errors import InputError

_PLAIN_CODECS = {
    *("blosc", "zlib", "gzip", "zstd", "lz4", "bz2", "lzma", "shuffle", "delta", "bytes", "crc32c"),
    *("fixedscaleoffset", "quantize", "bitround", "transpose", "sharding_indexed", "vlen-utf8"),
}
_HDF4_SPECIAL, _HDF4_EXTERNAL = 0x4000, b"\x00\x02"


def _refuse(what: str) -> InputError:
    return InputError(f"It {what}, which an upload may not. Save it as one self-contained file.")


def check_hdf5(path: Path) -> None:
    import h5py

    if not h5py.is_hdf5(path):
        return  # classic NetCDF has no links

    def points_outside(name: bytes, link: Any) -> bool | None:
        if link.type != h5py.h5l.TYPE_HARD:
            return True
        item = file[name]
        return (isinstance(item, h5py.Dataset) and bool(item.is_virtual or item.external)) or None

    with h5py.File(path, "r") as file:
        if file.id.links.visit(points_outside, info=True):
            raise _refuse("links to other data")


def check_crs(definition: str) -> None:
    if re.search(
        r"grids(?!=@null\b(?!,))|\binit\s*=(?!epsg:)|file\s*[=\[(]|\"file", definition, re.I
    ):
        raise _refuse("has a CRS that names other files")


def check_geotiff(raster: Any) -> None:
    if raster.tags(ns="OVERVIEWS"):
        raise _refuse("links to other data")


def workbook_cells(path: Path) -> int:
    """The rectangle that a workbook spans, all of which its parser allocates at once."""
    if not zipfile.is_zipfile(path):
        return 0  # the old format is small by design
    rows = columns = 1
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError("Only .xlsx and .xls workbooks can be uploaded. Save it as one.")
        for name in archive.namelist():
            with archive.open(name) as stream:
                while block := stream.read(1 << 22) + stream.readline(64):
                    for letters, row in re.findall(rb"\sr\s*=\s*[\"']([A-Za-z]*)(\d+)", block):
                        rows, columns = max(rows, int(row)), max(columns, _column_number(letters))
    return rows * columns


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**i for i, letter in enumerate(reversed(letters.upper())))


def check_hdf4(path: Path) -> None:
    """Walk the blocks of data descriptors, looking for an element stored in another file."""
    with path.open("rb") as stream:
        block, seen = 4, set()
        while block and block not in seen:
            seen.add(block)
            stream.seek(block)
            count, block = struct.unpack(">HI", stream.read(6))
            for tag, _, offset, _ in struct.iter_unpack(">HHII", stream.read(12 * count)):
                if tag & 0xC000 == _HDF4_SPECIAL:
                    stream.seek(offset)
                    if stream.read(2) == _HDF4_EXTERNAL:
                        raise _refuse("links to other data")


def check_zarr(folder: Path) -> None:
    """Allow only codecs that turn bytes into numbers: one of the others is pickle."""
    for name in (".zarray", ".zmetadata", "zarr.json"):
        for path in folder.rglob(name):
            for codec in _codecs(json.loads(path.read_bytes())):
                if codec.removeprefix("numcodecs.") not in _PLAIN_CODECS:
                    raise _refuse(f"uses the codec {codec[:30]!r}")


def _codecs(node: Any) -> Iterator[str]:
    for key, value in node.items() if isinstance(node, dict) else ():
        children = value if isinstance(value, list) else [value]
        if key in ("compressor", "filters", "codecs", "index_codecs"):
            for codec in filter(None, children):
                names = (
                    [codec[k] for k in ("id", "name") if k in codec]
                    if isinstance(codec, dict)
                    else []
                )
                yield from map(str, names or [codec])
        for child in children:
            yield from _codecs(child)
