"""A file as readers see it, wherever it lies, and how much of one they will read."""

import codecs
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath
from typing import IO

from incident_memory.errors import InvalidInputError

MEGABYTE = 1_000_000
MAX_DOCUMENT = 2 * MEGABYTE
MAX_WHOLE = 100 * MEGABYTE
"""For JSON and XLSX, which cannot be read a line at a time."""
MAX_STREAMED = 2_000 * MEGABYTE
MAX_LINE = 20 * MEGABYTE
_HEAD = 256_000
_CHUNK = 4 * MEGABYTE


class NotHistoryError(InvalidInputError):
    """A file or record that is left out on purpose, such as an image, a blank template or a drill."""


@dataclass(eq=False)
class SourceFile:
    name: str
    """Its whole path, through the zip if it lies in one."""
    size: int
    open: Callable[[], IO[bytes]]
    position: int = 0
    """How many bytes `lines` has read."""

    @property
    def suffixes(self) -> set[str]:
        return {suffix.lower() for suffix in PurePath(self.name).suffixes[-3:]}

    @property
    def start(self) -> bytes:
        with self.open() as stream:
            return stream.read(_HEAD) + stream.readline(MAX_LINE) if self.size > _HEAD else stream.read(_HEAD)

    @property
    def head(self) -> str:
        """Its first lines, to recognise it by."""
        return _head_of(self)

    def text(self, limit: int, kind: str) -> str:
        self.refuse_beyond(limit, kind)
        with self.open() as stream:
            return decoded(stream.read(limit))

    def lines(self) -> Iterator[str]:
        """With their line ends, a few megabytes at a time."""
        self.refuse_beyond(MAX_STREAMED, "table")
        if self.is_wide:
            yield from io.StringIO(self.text(MAX_WHOLE, "UTF-16 file"), newline="")
            return
        with self.open() as stream:
            while chunk := stream.read(_CHUNK):
                rest = stream.readline(MAX_LINE)
                if len(rest) == MAX_LINE:
                    raise InvalidInputError(f"a line is longer than the limit of {MAX_LINE // MEGABYTE} MB")
                self.position = stream.tell() - len(chunk) - len(rest)
                for line in io.StringIO(decoded(chunk + rest), newline=""):
                    self.position += len(line)
                    yield line

    def refuse_beyond(self, limit: int, kind: str) -> None:
        if self.size > limit:
            raise InvalidInputError(
                f"it is {self.size / MEGABYTE:,.1f} MB, and the limit for a {kind} is {limit // MEGABYTE:,} MB"
            )

    @property
    def is_wide(self) -> bool:
        """In UTF-16 a line does not end at the byte that ends it elsewhere."""
        return self.start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


@lru_cache(maxsize=1)
def _head_of(file: SourceFile) -> str:
    """Only the last is kept, or a folder of documents would be held in memory whole."""
    return decoded(file.start[:_HEAD] if file.is_wide else file.start)


def decoded(raw: bytes) -> str:
    """UTF-8 with or without a byte-order mark, UTF-16 with one, or Windows-1252."""
    from bs4 import UnicodeDammit

    return (UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"]).unicode_markup or "") if raw else ""
