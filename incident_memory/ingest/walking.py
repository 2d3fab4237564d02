"""Finds the files in folders and zips. A zip is read where it lies and never unpacked to disk."""

import io
import os
import sys
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from incident_memory.errors import InvalidInputError
from incident_memory.ingest.tally import Tally
from incident_memory.model.base import storable
from incident_memory.sources.files import MAX_WHOLE, MEGABYTE, SourceFile

MAX_UNPACKED = 2_000 * MEGABYTE
MAX_SWELLING = 200
"""Text packs to a tenth or so. Beyond this factor, and 50 MB, a zip is taken for a mistake or a trap."""
MAX_MEMBERS = 200_000
MAX_ZIP_DEPTH = 2
_CLUTTER = ("__MACOSX", "node_modules", "__pycache__", "Thumbs.db", "desktop.ini")


def files_at(paths: Iterable[str | os.PathLike[str]], tally: Tally) -> list[SourceFile]:
    """`-` is standard input. A path that leads nowhere is refused before anything is read."""
    found: dict[str, SourceFile] = {}
    for given in paths:
        path = Path(given).expanduser()
        exists = os.path.exists(path)  # noqa: PTH110 - unlike Path.exists, it never raises
        if str(given) == "-" or (exists and path.is_fifo()):
            with sys.stdin.buffer if str(given) == "-" else path.open("rb") as stream:
                found[str(given)] = upload_of("standard input", stream.read(MAX_WHOLE + 1))
            if not found[str(given)].size:
                raise InvalidInputError("standard input is empty; did the command before the pipe fail?")
            continue
        if not exists:
            raise InvalidInputError(f"{given}: there is no such file or folder")
        for file in _below(path.resolve(), tally) if path.is_dir() else [path.resolve()]:
            found[str(file)] = SourceFile(storable(str(file)), file.stat().st_size, partial(_open, file))
    return list(found.values())


def upload_of(name: str, content: bytes) -> SourceFile:
    """Its name loses any folder, so that it can never pass for a file on this machine."""
    name = storable(name).replace("\\", "/").rpartition("/")[2][-200:] or "upload"
    if len(content) > MAX_WHOLE:
        raise InvalidInputError(f"{name} is beyond the limit of {MAX_WHOLE // MEGABYTE} MB; import it by its path")
    return SourceFile(name, len(content), partial(io.BytesIO, content))


def unzipped(files: Iterable[SourceFile], closing: ExitStack, tally: Tally) -> list[SourceFile]:
    """The files, with each zip's members in its place."""
    found = []
    for file in files:
        with tally.skipping(file.name):
            found += _members(file, closing, depth=0)
    return found


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _below(folder: Path, tally: Tally) -> Iterator[Path]:
    def refused(error: OSError) -> None:
        tally.skip(str(error.filename), f"it cannot be read: {error.strerror}")

    for parent, folders, names in os.walk(folder, onerror=refused):
        folders[:] = sorted(name for name in folders if not _is_clutter(name))
        for link in filter(Path.is_symlink, (Path(parent, name) for name in folders)):
            if not link.resolve().is_relative_to(folder):
                tally.skip(str(link), "it is a link to a folder elsewhere; name it too, to import it", failed=False)
        for path in (Path(parent, name) for name in sorted(names) if not _is_clutter(name)):
            if path.is_file():
                yield path
            else:
                tally.skip(str(path), "it is not a file, or is a link that leads nowhere", failed=False)


def _is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name in _CLUTTER


def _members(file: SourceFile, closing: ExitStack, depth: int) -> list[SourceFile]:
    with file.open() as stream:
        if stream.read(4) not in (b"PK\x03\x04", b"PK\x05\x06"):
            return [file]
    with file.open() as stream, _opened(stream) as archive:
        entries = archive.infolist()
    _refuse_if_swollen(file, entries)
    if any(entry.filename in ("[Content_Types].xml", "mimetype") for entry in entries):
        return [file]  # A workbook, or another office document.
    if depth == MAX_ZIP_DEPTH:
        raise InvalidInputError(f"it holds zips nested beyond the limit of {MAX_ZIP_DEPTH}; unpack it first")
    archive = closing.enter_context(_opened(closing.enter_context(file.open())))
    found: list[SourceFile] = []
    unpacked = 0
    for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
        parts = [part for part in PurePosixPath(entry.filename.replace("\\", "/")).parts if part not in ("/", "..")]
        if not (entry.is_dir() or any(map(_is_clutter, parts))):
            member = SourceFile("/".join([file.name, *parts]), entry.file_size, partial(archive.open, entry))
            inner = _members(member, closing, depth + 1) if member.suffixes & {".zip", ".xlsx"} else [member]
            found += inner
            unpacked += sum(each.size for each in inner)
            _refuse_beyond(file, unpacked)
    return found


def _opened(stream: IO[bytes]) -> zipfile.ZipFile:
    # Slack writes names in UTF-8 without the flag that says so.
    try:
        return zipfile.ZipFile(stream, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(stream)


def _refuse_if_swollen(file: SourceFile, entries: list[zipfile.ZipInfo]) -> None:
    if len(entries) > MAX_MEMBERS:
        raise InvalidInputError(f"it holds more files than the limit of {MAX_MEMBERS:,}; split it")
    if any(entry.header_offset < 0 for entry in entries):
        raise zipfile.BadZipFile("its directory points outside the file")
    if any(entry.flag_bits & 1 for entry in entries):
        raise InvalidInputError("it is protected by a password; unpack it first")
    _refuse_beyond(file, sum(entry.file_size for entry in entries))


def _refuse_beyond(file: SourceFile, unpacked: int) -> None:
    if unpacked > (limit := min(MAX_UNPACKED, max(50 * MEGABYTE, MAX_SWELLING * file.size))):
        raise InvalidInputError(
            f"it unpacks to {unpacked // MEGABYTE:,} MB, beyond the limit of {limit // MEGABYTE:,} MB for this zip"
        )
