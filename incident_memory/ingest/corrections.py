"""Finds the rows without an id whose title or date was corrected since their file was last read.

Such a row looks new, and so does a failure that happened again. It counts as corrected only if the earlier row has
left the file, which is not known before the file's end. So the rows in doubt wait until then.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sqlmodel import Session, select

from incident_memory.incidents.three_way import FieldDigests
from incident_memory.ingest.identity import agree
from incident_memory.model.imports import Reading
from incident_memory.store.tables.imports import ROW, OriginRow

_CORRECTED = ("title", "started_at")
_FREE = {*_CORRECTED, "resolved_at", "duration_minutes", "timeline", "status", "source"}
"""What may differ between a row and its correction."""


class _EarlierRow(NamedTuple):
    uid: str
    digests: FieldDigests


@dataclass
class Corrections:
    """For one import."""

    origins: dict[str, str] = field(default_factory=dict)
    """By a corrected row's `where`, the uid of its origin."""
    _earlier: dict[str, list[_EarlierRow]] | None = None
    _values: set[tuple[str, str]] = field(default_factory=set)
    _waiting: dict[str, list[tuple[Reading, FieldDigests]]] = field(default_factory=lambda: defaultdict(list))
    _is_settled: bool = False

    def hold_back(self, session: Session, reading: Reading, digests: FieldDigests) -> bool:
        """For a row that no origin was found for. True if it now waits."""
        if self._is_settled or reading.kind != ROW:
            return False
        if self._earlier is None:
            self._earlier = self._loaded(session)
        if is_in_doubt := any((reading.place, digests.get(name)) in self._values for name in _CORRECTED):
            self._waiting[reading.place].append((reading, digests))
        return is_in_doubt

    def settled(self, claimed: Collection[str]) -> list[Reading]:
        """The rows that waited. `claimed` are the origins that other rows have matched."""
        self._is_settled = True
        for place, waiting in self._waiting.items():
            earlier = (self._earlier or {})[place]
            gone = [row for row in earlier if row.uid not in claimed]
            pairs = list(_pairs(gone, waiting))
            # Rows that left without a successor show a window that has moved on, where a repeat is a new incident.
            is_same_table = len(pairs) == len(gone) and (Path(place).is_absolute() or len(earlier) > 1)
            for row, reading, digests in pairs:
                if is_same_table or any(agree(row.digests, digests, name) for name in ("root_causes", "fix")):
                    self.origins[reading.where] = row.uid
        return [reading for waiting in self._waiting.values() for reading, _ in waiting]

    def _loaded(self, session: Session) -> dict[str, list[_EarlierRow]]:
        by_place = defaultdict(list)
        rows = select(OriginRow.uid, OriginRow.said, OriginRow.places).where(OriginRow.source_kind == ROW)
        for uid, digests, places in session.exec(rows):
            for place in places:
                by_place[place].append(_EarlierRow(uid, dict(digests)))
                self._values.update((place, digests[name]) for name in _CORRECTED if name in digests)
        return by_place


def _pairs(
    gone: list[_EarlierRow], waiting: list[tuple[Reading, FieldDigests]]
) -> Iterator[tuple[_EarlierRow, Reading, FieldDigests]]:
    """Those that alone share a title, or else a start, and that differ in nothing but these."""
    taken: set[str] = set()
    for name in _CORRECTED:
        before = Counter(row.digests.get(name) for row in gone)
        now = Counter(digests.get(name) for _, digests in waiting)
        alone = {value: row for row in gone if (value := row.digests.get(name)) and before[value] == now[value] == 1}
        for reading, digests in waiting:
            row = alone.get(digests.get(name))
            if row and taken.isdisjoint((row.uid, reading.where)) and _is_otherwise_same(row.digests, digests):
                taken |= {row.uid, reading.where}
                yield row, reading, digests


def _is_otherwise_same(one: FieldDigests, other: FieldDigests) -> bool:
    return all(one[name] == other[name] for name in one.keys() & other.keys() - _FREE)
