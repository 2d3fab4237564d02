"""The index at one revision of the store: a large block, a small one of recent changes, and which rows still live.

A change gives a new `Index` that shares the large block, so a running search never sees half of one.
"""

import math
from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incident_memory.search.index.arrays import Floats, Ints, Mask, Ragged, best_rows, joined
from incident_memory.search.index.segment import Segment, build_segment, merge_segments
from incident_memory.search.text.document import RecordNames

PRIOR_RECORDS = 20
"""Statistics are taken as if the store had this many more records, which keeps them sane in a tiny one."""


def idf(spread: Ints, size: int) -> Floats:
    return np.log((size + PRIOR_RECORDS) / (np.minimum(spread, size) + 0.5))


@dataclass(eq=False)
class Index:
    base: Segment
    recent: Segment
    alive: Mask
    revision: int

    @classmethod
    def of(cls, base: Segment, revision: int) -> "Index":
        return cls(base, build_segment([]), np.ones(len(base), bool), revision)

    def changed(self, added: Sequence[Segment], removed: Collection[str], revision: int) -> "Index":
        """A record among the added replaces its earlier self."""
        if not added and not removed:
            unchanged = copy(self)  # Keeps the cached columns.
            unchanged.revision = revision
            return unchanged
        gone = np.concatenate([np.array(list(removed), "S16"), *(segment.facts["id"] for segment in added)])
        alive = self.alive & ~_among(self.ids, gone)
        whole = [np.ones(len(segment), bool) for segment in added]
        recent = merge_segments([self.recent, *added], [alive[len(self.base) :], *whole])
        return Index(self.base, recent, np.concatenate([alive[: len(self.base)], np.ones(len(recent), bool)]), revision)

    def compacted(self) -> "Index":
        if not len(self.base):
            return Index.of(self.recent, self.revision)
        return Index.of(merge_segments([self.base, self.recent], np.split(self.alive, [len(self.base)])), self.revision)

    @property
    def churn(self) -> int:
        """How many rows compacting would move or drop."""
        return len(self.recent) + len(self.alive) - self.size

    @cached_property
    def size(self) -> int:
        return int(self.alive.sum())

    @cached_property
    def ids(self) -> NDArray[np.bytes_]:
        return self._column("id")

    @cached_property
    def started(self) -> Floats:
        return self._column("started")

    @cached_property
    def lengths(self) -> Floats:
        return self._column("length")

    @cached_property
    def has_cause(self) -> Mask:
        return self._column("cause")

    @cached_property
    def has_fix(self) -> Mask:
        return self._column("fix")

    @cached_property
    def is_long(self) -> Mask:
        return self._column("long")

    @cached_property
    def read_at(self) -> Ints:
        """The store's revision when each row was read. A record that is written is read again."""
        return self._column("read_at")

    @cached_property
    def fold_keys(self) -> Ints:
        return self._column("fold")

    @cached_property
    def repeated(self) -> Ints:
        """The rows whose fold key stands more than once, by key and then oldest first."""
        order = np.argsort(self.fold_keys)
        same = self.fold_keys[order[1:]] == self.fold_keys[order[:-1]]
        rows = np.union1d(order[1:][same], order[:-1][same])
        return rows[np.lexsort((self.started[rows], self.fold_keys[rows]))]

    @cached_property
    def unembedded(self) -> Mask:
        return np.asarray(self.alive & ~self._column("embedded"))

    @cached_property
    def unembedded_rows(self) -> Ints:
        return np.flatnonzero(self.unembedded)

    @cached_property
    def gist_sum(self) -> Floats:
        dead = self.base.gists[~self.alive[: len(self.base)]].sum(axis=0)
        return np.sum([part for part in (self.base.gist_sum - dead, self.recent.gist_sum) if len(part)], axis=0)  # type: ignore[no-any-return]

    def id_at(self, row: int) -> str:
        return str(self.ids[row].decode())

    def ids_at(self, rows: Ints) -> list[str]:
        return list(map(bytes.decode, self.ids[rows].tolist()))

    def rows_of(self, record_ids: Collection[str]) -> Ints:
        if not record_ids:
            return np.zeros(0, int)
        wanted = np.array([record_id.encode() for record_id in record_ids], "S16")
        return np.flatnonzero(self.alive & _among(self.ids, wanted))

    def names(self, rows: Ints) -> list[RecordNames]:
        sorted_rows = np.sort(rows)
        starts, stored = joined([segment.names.taken(own) for segment, own in self._by_block(sorted_rows)])
        text, places = stored.tobytes(), sorted_rows.searchsorted(rows)
        spans = zip(starts[places].tolist(), starts[places + 1].tolist(), strict=True)
        return [_names_in(text[start:end]) for start, end in spans]

    def named_by(self, reference: int) -> Ints:
        """The rows that have this id or link."""
        blocks = ((0, self.base.references), (len(self.base), self.recent.references))
        found = [first + each.owners(np.flatnonzero(each.values == reference)) for first, each in blocks]
        rows = np.concatenate(found)
        return np.asarray(rows[self.alive[rows]])

    def locate(self, row: int) -> tuple[Segment, int]:
        first_recent = len(self.base.facts)
        return (self.base, row) if row < first_recent else (self.recent, row - first_recent)

    def titles(self, sorted_rows: Ints) -> Ragged:
        return joined([segment.titles.taken(rows) for segment, rows in self._by_block(sorted_rows)])

    def accounts(self, sorted_rows: Ints) -> Ragged:
        return joined([segment.accounts_of(rows) for segment, rows in self._by_block(sorted_rows)])

    def passages(self, sorted_rows: Ints) -> Ragged:
        return joined([segment.passages.taken(rows) for segment, rows in self._by_block(sorted_rows)])

    def gists(self, sorted_rows: Ints) -> Floats:
        return np.concatenate([segment.gists[rows] for segment, rows in self._by_block(sorted_rows)])

    def look_up(self, terms: Ints) -> list[tuple[Ints, Floats]]:
        """For each term the rows that hold it, in order, and how often. Dead rows are among them."""
        found: list[tuple[Ints, Floats]] = [
            (old["row"].astype(np.intp), old["count"]) for old in self.base.look_up(terms)
        ]
        for at, new in enumerate(self.recent.look_up(terms) if len(self.recent) else ()):
            if len(new):
                rows, counts = found[at]
                found[at] = np.append(rows, new["row"] + len(self.base)), np.append(counts, new["count"])
        return found

    def spread(self, terms: Ints) -> Ints:
        """In about how many records each term stands; quicker than `look_up`, because it counts dead rows too."""
        return self.base.spread(terms) + (self.recent.spread(terms) if len(self.recent) else 0)

    def nearest(self, vector: Floats, among: Mask, count: int) -> Ints:
        """The rows whose gists are nearest, in no order."""
        first_recent = len(self.base)
        rows, nearness = self.base.scan(vector, among[:first_recent])
        if len(self.recent):
            new_rows, new_nearness = self.recent.scan(vector, among[first_recent:])
            rows, nearness = np.concatenate([rows, new_rows + first_recent]), np.concatenate([nearness, new_nearness])
        return rows[best_rows(nearness, np.ones(len(rows), bool), count)]

    @cached_property
    def whole_view(self) -> "VisibleRows":
        """What most questions see."""
        return _view_of(self, self.alive.copy())

    def _by_block(self, sorted_rows: Ints) -> list[tuple[Segment, Ints]]:
        if not len(self.recent):
            return [(self.base, sorted_rows)]
        cut = sorted_rows.searchsorted(len(self.base))
        blocks = [(self.base, sorted_rows[:cut]), (self.recent, sorted_rows[cut:] - len(self.base))]
        return [(segment, rows) for segment, rows in blocks if len(rows)] or blocks[:1]

    def _column(self, name: str) -> NDArray[Any]:
        return np.concatenate([self.base.facts[name], self.recent.facts[name]])


@lru_cache(4_096)
def _names_in(stored: bytes) -> RecordNames:
    return RecordNames._make(stored.decode().split("\n"))


def _among(ids: NDArray[np.bytes_], wanted: NDArray[np.bytes_]) -> Mask:
    if not len(wanted):
        return np.zeros(len(ids), bool)
    # Comparing the two halves of each id as numbers is many times quicker than comparing strings.
    halves, wanted_halves = ids.view(np.int64).reshape(-1, 2), wanted.view(np.int64).reshape(-1, 2)
    found = np.isin(halves[:, 0], wanted_halves[:, 0])
    found[found] = np.isin(ids[found], wanted)
    return found


MOST_TWINS = 100
K1, B = 1.2, 0.9
_LONGEST = 4
"""A record counts as at most this many times the mean length, or nothing in a very long one could be found."""


class VisibleRows(NamedTuple):
    rows: Mask
    """One row for each distinct page."""
    repeated: Ints
    """The visible rows of pages that are stored more than once, by fold key and then oldest first."""
    keys: Ints
    """The fold key of each of those."""
    size: int
    damping: Floats
    """BM25's allowance for each row's length."""

    def reaches(self, row: int) -> bool:
        """Whether it is visible, itself or as an older copy of a page."""
        return bool(self.rows[row] or row in self.repeated)

    def copies(self, index: Index, rows: Ints) -> list[Ints]:
        """For each row, every visible row that is a copy of it, oldest first."""
        keys = index.fold_keys[rows]
        spans = zip(self.keys.searchsorted(keys).tolist(), self.keys.searchsorted(keys, "right").tolist(), strict=True)
        return [self.repeated[start:end] if start < end else rows[at : at + 1] for at, (start, end) in enumerate(spans)]


def visible_rows(index: Index, before: float = math.inf, hidden: Ints | None = None) -> VisibleRows:
    if before == math.inf and hidden is None:
        return index.whole_view
    visible = index.alive & (index.started < before)
    if hidden is not None:
        visible[hidden] = False
    return _view_of(index, visible)


def _view_of(index: Index, visible: Mask) -> VisibleRows:
    repeated = index.repeated[visible[index.repeated]]
    keys = index.fold_keys[repeated]
    visible[repeated[:-1][keys[:-1] == keys[1:]]] = False
    size = int(np.count_nonzero(visible))
    mean_length = max(float(index.lengths @ visible) / max(size, 1), 1.0)
    damping = K1 * (1 - B + B * np.minimum(index.lengths / mean_length, _LONGEST))
    return VisibleRows(visible, repeated, keys, size, damping.astype(np.float32))
