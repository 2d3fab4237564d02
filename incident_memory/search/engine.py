"""The search as a whole: both indexes, the embedding model and the weights in force."""

import logging
import threading
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from incident_memory.model.base import Progress, no_progress, utc_now
from incident_memory.model.operations import SearchStatus
from incident_memory.model.phrasing import counted
from incident_memory.model.search import Mode, Profile, Query, Verdict
from incident_memory.search.embedding.model import Embedder, ModelSource
from incident_memory.search.index.arrays import Floats, Ints
from incident_memory.search.index.feed import INCIDENTS, RUNBOOKS, Feed
from incident_memory.search.index.inverted import Index
from incident_memory.search.index.saved_files import remove_records, saved_indexes
from incident_memory.search.ranking.candidates import candidates_of
from incident_memory.search.ranking.hits import Judgement, best_hits, judgement_of
from incident_memory.search.ranking.lookup import Lookup
from incident_memory.search.ranking.question import Hit, Question
from incident_memory.search.ranking.ranker import Cutoffs, rankers_in_force, shipped_rankers
from incident_memory.search.record_index import RecordIndex, named_rows
from incident_memory.search.text.passages import query_passage
from incident_memory.search.text.wording import key_of
from incident_memory.settings import Settings
from incident_memory.store.database import Database

if TYPE_CHECKING:
    from incident_memory.search.likeness.corpus import Corpus
    from incident_memory.search.ranking.classic import ClassicIndex

INDEX_FORMAT = 10
"""Raise it when terms, documents or segments change, so that saved indexes are built anew."""
MOST_CHURN = 500
PRECEDENT_HITS = 20
"""How many hits may count as precedents, whatever the limit on those shown."""
CLASSIC_CUTOFFS = Cutoffs(seen_before=0.5, possibly=0.25)
_NEAR_THE_BEST = 0.7
_DECIDING = 3
"""So many hits give the verdict."""
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recall:
    hits: list[Hit]
    cutoffs: Cutoffs
    mode: Mode
    store_is_empty: bool
    runbook_hits: list[Hit]
    revision: int
    notices: list[str] = field(default_factory=list)

    @cached_property
    def failures(self) -> list[Hit]:
        return [hit for hit in self.hits if hit.may_be_precedent]

    @cached_property
    def precedents(self) -> list[Hit]:
        """The hits that are likely enough, and not far behind the best.

        In a crowd many just reach `possibly`. Past the first few, that is no reason to put one before better matches.
        """
        best = max((hit.evidence for hit in self.failures if hit.marked_same is not False), default=0)
        near = [hit for hit in self.failures if hit.marked_same or hit.evidence >= _NEAR_THE_BEST * best]
        first = {hit.id for hit in self.failures[:_DECIDING]}
        later = min(2 * self.cutoffs.possibly, self.cutoffs.seen_before)
        return [hit for hit in near if hit.confidence >= (self.cutoffs.possibly if hit.id in first else later)]

    @cached_property
    def sure(self) -> list[Hit]:
        """The precedents that would each make the verdict `seen_before`."""
        return [hit for hit in self.precedents if hit.confidence >= self.cutoffs.seen_before]

    @property
    def confidence(self) -> float:
        return max((hit.confidence for hit in self.failures[:_DECIDING]), default=0.0)

    @property
    def verdict(self) -> Verdict:
        return Verdict.EMPTY if self.store_is_empty else self.cutoffs.verdict(self.confidence)


class Engine:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings
        self.model = ModelSource(settings.embedding_model)
        self.incidents = self._record_index(INCIDENTS)
        self.runbooks = self._record_index(RUNBOOKS)
        self._classic: ClassicIndex | None = None
        self._corpus: Corpus | None = None
        self._lock = threading.Lock()

    def question(self, query: Query) -> Question:
        return Question.of(query, now=utc_now(), severity_words=self._settings.severity_words)

    def vector_of(self, question: Question) -> Floats | None:
        """None where the model is not used."""
        embedder, _ = self.embedder_for(question)
        return embedder.embed(query_passage(question.text)) if embedder else None

    def recall(
        self,
        question: Question,
        vector: Floats | None,
        marks: Mapping[str, bool],
        first: Recall | None = None,
        *,
        hidden: Collection[str] = (),
        least_hits: int = PRECEDENT_HITS,
    ) -> Recall:
        """`marks` is the responders' word on incidents: the same failure, or not.

        Asked again with other records `hidden`, it takes the runbooks from the `first` time.
        """
        revision = self._database.revision()
        rankers = self._database.until_a_write(revision, rankers_in_force)
        embedder, reason = self.embedder_for(question)
        embedder = None if vector is None else embedder  # The model may have arrived just now.
        count = max(question.query.limit, least_hits)
        lookup, by_meaning = self.incidents.look_up(question, revision, embedder, hidden=hidden)
        runbook_hits = first.runbook_hits if first else self._runbook_hits(lookup, revision, embedder, vector)
        index = lookup.index
        if question.query.profile is Profile.CLASSIC:
            hits = self.classic_hits(question, count)
            notices = [f"Lexical: {reason}."]
            return Recall(hits, CLASSIC_CUTOFFS, Mode.LEXICAL, not index.size, runbook_hits, index.revision, notices)
        mode = Mode.HYBRID if by_meaning else Mode.LEXICAL
        # A mark on one of several identical pages holds for the page that stands for them.
        rows = index.rows_of(marks)
        copies = zip(rows.tolist(), lookup.view.copies(index, rows) if marks else [], strict=True)
        marked = {int(own[-1]): marks[index.id_at(row)] for row, own in copies}
        named = named_rows(lookup)
        candidates = candidates_of(lookup, vector if by_meaning else None, count, np.array([*marked, *named], int))
        judgement = judgement_of(lookup, candidates, rankers[mode])
        if question.is_write_up:
            judgement = self._as_a_whole(lookup, candidates.rows, judgement)
        hits = best_hits(lookup, candidates, judgement, count, marked, named)
        if embedder and not by_meaning:
            reason = f"{counted(int(index.unembedded.sum()), 'incident')} still to embed (`incident-memory index`)"
        notices = [f"Lexical search only: {reason}."] if reason else []
        if question.phrases and not hits:
            notices.append("No incident holds the quoted words. Leave the quotation marks out to find what is near.")
        return Recall(hits, rankers[mode].cutoffs, mode, not index.size, runbook_hits, index.revision, notices)

    def corpus(self, index: Index | None = None) -> "Corpus":
        from incident_memory.search.likeness.corpus import Corpus

        index, known = index or self.incidents.latest(), self._corpus
        corpus = self._corpus = known if known and known.index is index else Corpus(index)
        return corpus

    def status(self) -> SearchStatus:
        incidents, runbooks = self.incidents.latest(), self.runbooks.latest()
        return SearchStatus(
            incidents=incidents.size,
            runbooks=runbooks.size,
            unembedded=int(incidents.unembedded.sum() + runbooks.unembedded.sum()),
            why_no_model=None if self.model.get() else self.model.why_missing(),
        )

    def content_stamp(self) -> Hashable:
        """Changes with the incidents' searchable text and their vectors, and with nothing else."""
        index = self.incidents.latest()
        return int(index.fold_keys[index.alive].sum()), int(index.unembedded.sum())

    def classic_hits(self, question: Question, count: int) -> list[Hit]:
        from incident_memory.search.ranking.classic import ClassicIndex

        with self._lock:
            classic = self._classic = self._classic or ClassicIndex()
        with self._database.read() as session:
            return classic.search(session, question, self._settings.classic_weights, count)

    def embedder_for(self, question: Question) -> tuple[Embedder | None, str | None]:
        """The model to rank this question by, or the reason why there is none."""
        if question.query.profile is Profile.CLASSIC:
            return None, "the classic profile uses no embeddings, and only resolved incidents"
        if not (embedder := self.model.get()):
            return None, self.model.why_missing()
        return (
            (embedder, None)
            if embedder.reads(question.text)
            else (None, "the embedding model does not read this script")
        )

    def catch_up(self, progress: Progress) -> list[str]:
        """Index and embed whatever is new, fetching the model if need be. Returns notices."""
        indexes = (self.incidents, self.runbooks)
        waiting = [records for records in indexes if self._indexed(records, progress)]
        if not self.model.name:
            return []
        if not (embedder := self.model.fetch(self._settings.model_wait_seconds)):
            return [f"Search is lexical only: {self.model.why_missing()}."]
        for records in waiting:
            records.embed_all(embedder, progress)
            self._indexed(records, progress)
        return []

    def tidy(self) -> None:
        for records in (self.incidents, self.runbooks):
            records.follower.tidy(MOST_CHURN)

    def save(self) -> None:
        for records in (self.incidents, self.runbooks):
            self._indexed(records, no_progress)

    @property
    def last_search_file(self) -> Path:
        return self._settings.cache_dir / f"last-search-{self._database.uid}.json"

    def forget(self, incident_ids: Collection[str] | None = None) -> None:
        """Take those incidents out of the cache folder; without any, all that it holds of this store."""
        with self._database.read() as session:
            files = saved_indexes(session, self._settings.cache_dir)
        in_use = {self._index_file(RUNBOOKS), self._index_file(INCIDENTS)} if incident_ids else set()
        try:
            for file in {*files, self.last_search_file} - in_use:
                file.unlink(missing_ok=True)
            if incident_ids:
                remove_records(self._index_file(INCIDENTS), incident_ids)
        except OSError as error:
            log.warning("The cache in %s may still hold the old text (%s); delete it.", self._settings.cache_dir, error)

    def _as_a_whole(self, lookup: Lookup, rows: Ints, as_a_paste: Judgement) -> Judgement:
        """A write-up's words are mostly its template and its timeline, so its likeness to each candidate decides."""
        from incident_memory.search.likeness.profiles import confidences_of, likeness_to

        own = lookup.index.rows_of([lookup.question.exclude or ""])
        if not (len(own) and len(rows)):
            return as_a_paste
        likeness = likeness_to(self.corpus(lookup.index), int(own[0]), rows)
        confidences = confidences_of(likeness)
        return Judgement((as_a_paste.scores + likeness * confidences) / 2, likeness, confidences)

    def _indexed(self, records: RecordIndex, progress: Progress) -> bool:
        """Bring its saved index up to date, and say whether any record lacks vectors."""
        index = records.latest(progress)
        records.follower.tidy(min(index.size // 100, MOST_CHURN))
        return bool(index.unembedded.any())

    def _runbook_hits(
        self, in_incidents: Lookup, revision: int, embedder: Embedder | None, vector: Floats | None
    ) -> list[Hit]:
        if not self.runbooks.follower.current(revision).size:
            return []
        question = in_incidents.question
        lookup, by_meaning = self.runbooks.look_up(question, revision, embedder, well_spelt=in_incidents.held_as_typed)
        candidates = candidates_of(lookup, vector if by_meaning else None, question.query.limit, np.zeros(0, int))
        ranker = shipped_rankers()[Mode.HYBRID if by_meaning else Mode.LEXICAL]
        return best_hits(lookup, candidates, judgement_of(lookup, candidates, ranker), question.query.limit + 2)

    def _record_index(self, feed: Feed) -> RecordIndex:
        return RecordIndex(self._database, feed, self.model.name, self._index_file(feed))

    def _index_file(self, feed: Feed) -> Path:
        name = key_of(f"{INDEX_FORMAT} {self._database.uid} {self.model.name}") % 16**12
        return self._settings.cache_dir / f"{feed.noun}s-{name:012x}.npz"
