"""One kind of record, indexed and embedded: decides whether a question can be ranked by meaning, and looks it up."""

import math
import os
import time
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from incident_memory.errors import StoreError
from incident_memory.model.base import Progress, no_progress
from incident_memory.search.embedding.model import Embedder
from incident_memory.search.embedding.vectors import embed_documents
from incident_memory.search.index.arrays import Ints, best_rows
from incident_memory.search.index.feed import Feed
from incident_memory.search.index.follower import Follower
from incident_memory.search.index.inverted import Index, visible_rows
from incident_memory.search.ranking.lookup import Lookup
from incident_memory.search.ranking.question import Question
from incident_memory.search.text.document import reference_key
from incident_memory.search.text.terms import WORD, split_word
from incident_memory.search.text.wording import without_ids
from incident_memory.store.database import Database, batched

URGENT_RECORDS = 10
URGENT_SECONDS = 2.0
MOST_READ_FOR_A_PHRASE = 200
_BATCH, _MOST_THREADS = 10, 8


class RecordIndex:
    def __init__(self, database: Database, feed: Feed, model: str | None, file: Path) -> None:
        self.feed = feed
        self.follower = Follower(database, feed, model, file)
        self._database = database

    def latest(self, progress: Progress = no_progress) -> Index:
        return self.follower.current(self._database.revision(), progress)

    def look_up(
        self,
        question: Question,
        revision: int,
        embedder: Embedder | None,
        *,
        hidden: Collection[str] = (),
        well_spelt: Collection[int] = (),
    ) -> tuple[Lookup, bool]:
        """Also says whether the vectors are complete enough to rank by. The few that matter most are computed now."""
        lookup = self._with_phrases(look_up(self.follower.current(revision), question, hidden, well_spelt))
        if not embedder:
            return lookup, False
        if len(urgent := _urgent(lookup)) and not _mostly_waiting(lookup):
            deadline = time.monotonic() + URGENT_SECONDS
            with suppress(StoreError):  # A store that cannot be written can still be searched.
                for row in urgent.tolist():
                    if time.monotonic() < deadline:
                        self._embed(embedder, [lookup.index.id_at(row)], patient=False)
            lookup = self._with_phrases(look_up(self.latest(), question, hidden, well_spelt))
        return lookup, not len(_urgent(lookup)) and not _mostly_waiting(lookup)

    def embed_all(self, embedder: Embedder, progress: Progress) -> None:
        """Each batch is stored as it is done, so an interrupted run resumes where it stopped."""
        index = self.latest()
        waiting = index.ids_at(_waiting(index))
        if not waiting:
            return
        progress(task := f"Embedding {self.feed.noun}s", 0, len(waiting))
        # A thread takes a whole batch, so that one reads and stores while the others run the model.
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
        try:
            for done, _ in enumerate(pool.map(partial(self._embed, embedder), batched(waiting, _BATCH)), 1):
                progress(task, min(done * _BATCH, len(waiting)), len(waiting))
        finally:
            pool.shutdown(cancel_futures=True)

    def embed_some(self, embedder: Embedder) -> bool:
        """A little ahead of an import at work on the same store. True if there was anything to do."""
        index = self.latest()
        waiting = index.ids_at(_waiting(index)[: 2 * _MOST_THREADS * _BATCH][-_BATCH:])
        if waiting:
            self._embed(embedder, waiting)
        return bool(waiting)

    def _with_phrases(self, lookup: Lookup) -> Lookup:
        """Hides the records that lack a quoted phrase. Those that hold all its words are read to find out."""
        if not (phrases := lookup.question.phrases):
            return lookup
        index, possible = lookup.index, lookup.view.rows.copy()
        for word in WORD.findall(without_ids(" ".join(phrases))):
            parts, wholes = split_word(word)
            for holders, _ in index.look_up(np.array(wholes[-1:] or parts, np.int64)):
                possible &= np.bincount(holders, minlength=len(possible)) > 0
        ids = index.ids_at(best_rows(lookup.text_similarity, possible, MOST_READ_FOR_A_PHRASE))
        with self._database.read() as session:
            holding = [each.id for each in self.feed.documents(session, ids) if all(map(each.holds, phrases))]
        return lookup.among(index.rows_of(holding))

    def _embed(self, embedder: Embedder, record_ids: list[str], *, patient: bool = True) -> None:
        with self._database.read() as session:
            documents = self.feed.documents(session, record_ids, text_only=True)
        embed_documents(self._database, embedder, documents, patient=patient)


def look_up(index: Index, question: Question, hidden: Collection[str] = (), well_spelt: Collection[int] = ()) -> Lookup:
    before = latest.timestamp() if (latest := question.began_before or question.before) else math.inf
    hidden = [*hidden, *filter(None, [question.exclude])]
    return Lookup(index, visible_rows(index, before, index.rows_of(hidden) if hidden else None), question, well_spelt)


def named_rows(lookup: Lookup) -> list[int]:
    """Those that the question names. A link that several records have, such as a dashboard's, names none."""
    found = (lookup.index.named_by(reference_key(each)) for each in lookup.question.references)
    return [int(rows[0]) for rows in found if len(rows) == 1 and lookup.view.reaches(int(rows[0]))]


def _waiting(index: Index) -> Ints:
    """The rows without vectors: those with a cause or a fix first, and the newest first."""
    rows = index.unembedded_rows
    return rows[np.lexsort((rows, index.started[rows], (index.has_cause | index.has_fix)[rows]))[::-1]]


def _urgent(lookup: Lookup) -> Ints:
    if len(rows := lookup.index.unembedded_rows) <= URGENT_RECORDS:
        return rows[lookup.view.rows[rows]]
    best = lookup.best(URGENT_RECORDS)
    return best[lookup.index.unembedded[best]]


def _mostly_waiting(lookup: Lookup) -> bool:
    return len(lookup.index.unembedded_rows) > max(URGENT_RECORDS, lookup.index.size // 2)
