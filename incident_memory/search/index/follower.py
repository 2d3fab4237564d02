"""Keeps one index in step with the store, whichever process writes to it."""

import threading
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sqlmodel import Session

from incident_memory.model.base import Progress, no_progress
from incident_memory.search.embedding.vectors import stored_vectors
from incident_memory.search.index.feed import BATCH, Feed
from incident_memory.search.index.inverted import Index
from incident_memory.search.index.segment import build_segment
from incident_memory.search.index.snapshot import Snapshot, load_snapshot, save_snapshot
from incident_memory.store.database import Database, batched, latest_revision, revision_witness
from incident_memory.store.engines import file_identity

_FEW_IN = 10
"""If no more than one in so many records has new vectors, those are read again and the rest is left alone."""


class Follower:
    def __init__(self, database: Database, feed: Feed, model: str | None, file: Path) -> None:
        self.feed = feed
        self._database = database
        self._model = model
        self._file = file
        self._index: Index | None = None
        self._file_read: tuple[int, int] | None = None
        self._lock = threading.Lock()

    def current(self, revision: int, progress: Progress = no_progress) -> Index:
        """The index at that revision or a later one. Only the records that changed are read."""
        index = self._index
        if index is None or index.revision < revision:
            with self._lock, self._database.read() as session:
                known = self._index or self._saved(session) or Index.of(build_segment([]), 0)
                index = self._index = self._caught_up(session, known, progress)
        return index

    def tidy(self, most_churn: int) -> None:
        """Fold recent changes into the large block and save it. Searches go on meanwhile."""
        index = self._index
        if index is None or index.churn <= most_churn:
            return
        compact = index.compacted()
        with self._lock:
            # Changes that came in meanwhile are simply read again.
            self._index = compact
        with self._database.read() as session:
            witness = revision_witness(session, compact.revision)
        save_snapshot(self._file, Snapshot(compact.base, compact.revision, witness))

    def adopt_saved(self) -> None:
        """Move to the file if it has been saved anew, here or elsewhere. All who map it share one copy in memory."""
        if file_identity(str(self._file)) == self._file_read:
            return
        with self._database.read() as session:
            saved = self._saved(session)
            index = saved and self._caught_up(session, saved, no_progress)
        with self._lock:
            self._index = index or self._index

    def _saved(self, session: Session) -> Index | None:
        self._file_read = file_identity(str(self._file))
        saved = load_snapshot(self._file)
        if saved and saved.witness == revision_witness(session, saved.revision):
            return Index.of(saved.segment, saved.revision)
        return None

    def _caught_up(self, session: Session, index: Index, progress: Progress) -> Index:
        # Read first: whatever commits during the reads below is at worst read once more.
        revision = latest_revision(session)
        written, embedded = self.feed.written_ids(session, index.revision), set[str]()
        if self._model and index.revision:
            embedded = self.feed.embedded_ids(session, index.revision, self._model) - written
            if len(embedded) > max(BATCH, index.size // _FEW_IN):
                index, embedded = _with_stored_vectors(session, index, self._model), set()
        changed = sorted(written | embedded, key=lambda record_id: (len(record_id), record_id))
        deleted = self.feed.deleted_ids(session, index.revision)
        added, left_out = [], set(changed)
        for entries in self.feed.entries(session, changed, self._model):
            added.append(build_segment(entries, revision))
            left_out -= {entry.document.id for entry in entries}
            progress(f"Indexing {self.feed.noun}s", min(len(added) * BATCH, len(changed)), len(changed))
        return index.changed(added, [*deleted, *left_out], revision)


def _with_stored_vectors(session: Session, index: Index, model: str) -> Index:
    """After an import's embedding, which would otherwise have every text analysed a second time."""
    whole = index.compacted().base
    digests = dict(zip(map(bytes.decode, whole.facts["id"].tolist()), whole.facts["digest"].tolist(), strict=True))
    found: dict[str, NDArray[np.int8]] = {}
    for some in batched(digests.items()):
        found |= stored_vectors(session, model, dict(some))
    embedded = whole.with_vectors([found.get(record_id) for record_id in digests])
    return Index.of(build_segment([]), index.revision).changed([embedded], [], index.revision)
