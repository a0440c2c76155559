"""A text file as UTF-8, in blocks that hold whole rows."""

import codecs
import re
from collections.abc import Iterable, Iterator
from typing import IO

import charset_normalizer

from isopleth.errors import InputError
from isopleth.io.header import SPACES

WHOLE = -1
"""As a size in bytes: everything at once."""
_LONGEST_ROW = 20_000_000  # bytes
_PADDING = b"\x1a\x00"  # DOS ends a file with Ctrl-Z, and loggers pad theirs with zeros


def utf8_chunks(stream: IO[bytes], size: int) -> Iterator[bytes]:
    """About `size` bytes at a time. The first chunk that is not ASCII settles the encoding."""
    decoder = None
    while chunk := stream.read(size):
        if decoder is None and not chunk.isascii():
            chunk += stream.readline(_LONGEST_ROW)  # so as not to end inside a character...
            chunk += stream.read(len(chunk) % 2 if _is_utf16(chunk) else 0)  # ...or a pair of bytes
            decoder = codecs.getincrementaldecoder(_encoding(chunk))()
        try:
            chunk = decoder.decode(chunk).encode() if decoder else chunk
        except UnicodeDecodeError as error:
            raise InputError("It changes its encoding part way. Save it all as UTF-8.") from error
        yield chunk


def _is_utf16(chunk: bytes) -> bool:
    return chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def _encoding(chunk: bytes) -> str:
    match = charset_normalizer.from_bytes(chunk, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None:
        raise InputError("It is not a table or a grid that Isopleth reads. Save it as UTF-8 CSV.")
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


def row_blocks(chunks: Iterable[bytes], separator: str, size: int) -> Iterator[bytes]:
    """The same text, cut between rows about every `size` bytes."""
    rest = b""
    for chunk in chunks:
        if size == WHOLE:
            rest += chunk
            continue
        for start in range(0, len(chunk), size):
            rest += chunk[start : start + size]
            if end := end_of_rows(rest, separator):
                yield rest[:end]
                rest = rest[end:]
            elif len(rest) > _LONGEST_ROW:
                raise InputError(f"A quotation mark is never closed, in {rest[:80]!r}. Mend it.")
    yield rest.rstrip(_PADDING)


def end_of_rows(text: bytes, separator: str) -> int:
    """Where the last complete row ends. A quotation mark counts only at the start of a cell.

    >>> end_of_rows(b'54d 30",a\\n55,"b\\nc', ",")
    10
    """
    if b'"' not in text:
        return max(text.rfind(b"\n"), text.rfind(b"\r", 0, -1)) + 1
    marks = " \t" if separator == SPACES else re.escape(separator)
    cell = rf' *+(?:"[^"]*+")*+(?!")[^{marks}\r\n]*+'
    rows = re.match(rf"(?:{cell}(?:[{marks}]{cell})*+(?:\r?\n|\r(?=.)))*+".encode(), text)
    return rows.end() if rows else 0
