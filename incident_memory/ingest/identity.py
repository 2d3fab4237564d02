"""Decides whether a record is one that was read before, perhaps from another place or with other words."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import Path

from incident_memory.incidents.three_way import FieldDigests
from incident_memory.ingest.origins import Origin
from incident_memory.store.tables.imports import DOCUMENT

SAME_TEXT = 0.6
SAME_TITLE = 0.8


@dataclass
class Run:
    """What one import knows beyond the batch at hand."""

    files: set[str] = field(default_factory=set)
    """Every file that it reads."""
    claimed: set[str] = field(default_factory=set)
    """The origins that its records have matched."""

    def read_elsewhere(self, origin: Origin, place: str) -> str | None:
        """Another file of this import that the origin came from, and so still belongs to."""
        return None if place in origin.places else next((p for p in origin.places if p in self.files), None)


def is_gone(place: str | None) -> bool:
    """Whether it is a path that no longer leads to a file. A member of a zip lasts as long as the zip."""
    path = Path(place or "")
    try:
        return path.is_absolute() and not any(part.is_file() for part in (path, *path.parents))
    except OSError:
        return False


def same_place(origin: Origin, place: str) -> bool:
    """An upload has only a name, and many files are called export.csv."""
    return place in origin.places and Path(place).is_absolute()


def same_numbered(origin: Origin, place: str, digests: FieldDigests, own_id: str) -> bool:
    """Two teams' files both have an incident 7, so an id alone does not settle it."""
    if (
        same_place(origin, place)
        or agree(origin.digests, digests, "title")
        or agree(origin.digests, digests, "started_at")
    ):
        return True
    return not own_id.isdigit() and not ("started_at" in digests and "started_at" in origin.digests)


def same_document(origin: Origin, place: str, digests: FieldDigests, text: str, stored_text: str) -> bool:
    """For a document that shares its file name or its title with one read before, but not its whole text."""
    if same_place(origin, place):
        return True
    same_title, alike = agree(origin.digests, digests, "title"), _overlap(text, stored_text) >= SAME_TEXT
    if digests.get("started_at") != origin.digests.get("started_at") and "started_at" in origin.digests:
        return False
    if place in origin.places or all(map(is_gone, origin.places)):
        same_name = Path(place).name in {Path(earlier).name for earlier in origin.places}
        return alike or (same_title and same_name)
    return alike and same_title


def same_as_deleted(origin: Origin, place: str, digests: FieldDigests) -> bool:
    """Its text went with the incident, so only its place and the digests of its title and start can tell."""
    title, start = (agree(origin.digests, digests, name) for name in ("title", "started_at"))
    same_name = Path(place).name in {Path(earlier).name for earlier in origin.places}
    if origin.source_kind == DOCUMENT:
        return same_place(origin, place) or sum((same_name, title, start)) >= 2
    return same_name and (title or start)


def same_row(origin: Origin, place: str, title: str, stored_title: str) -> bool:
    """For a row with no id that starts at the same moment as one read before: a corrected title is the same row."""
    alike = SequenceMatcher(None, title, stored_title).ratio() >= SAME_TITLE
    return place in origin.places and alike and re.findall(r"\d+", title) == re.findall(r"\d+", stored_title)


def agree(one: FieldDigests, other: FieldDigests, name: str) -> bool:
    return name in one and one[name] == other.get(name)


def own_place_first(origins: Iterable[Origin], place: str) -> list[Origin]:
    return sorted(origins, key=lambda origin: place not in origin.places)


def _overlap(text: str, other: str) -> float:
    """The share of the shorter text's word pairs that the longer one has too."""
    pairs = [set(zip(words, words[1:], strict=False)) for words in (text.lower().split(), other.lower().split())]  # noqa: RUF007
    return len(pairs[0] & pairs[1]) / max(min(map(len, pairs)), 1)
