"""The classic profile: the published five-part formula, kept as the baseline.

Its text part equals scikit-learn's `TfidfVectorizer(stop_words="english", max_features=2000)` fitted on the resolved
incidents. Each incident's words are counted once; the vocabulary and IDF are derived from the counts after a change.
"""

import math
import threading
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sqlmodel import Session, col, select

from incident_memory.model.incident import Status
from incident_memory.model.search import Fingerprint
from incident_memory.search.index.arrays import Floats, Ints, best_rows, faded
from incident_memory.search.index.feed import INCIDENTS
from incident_memory.search.ranking.question import Hit, Question
from incident_memory.settings.search import ClassicWeights
from incident_memory.store.database import latest_revision
from incident_memory.store.tables.incidents import IncidentRow

FEATURES = 2000
RECENCY_HALF_LIFE_DAYS = 180
"""The published formula leaves it open."""
_analyse = TfidfVectorizer(stop_words="english").build_analyzer()


class _Counted(NamedTuple):
    words: Ints
    counts: Ints
    started: float
    labels: tuple[str, str, str]


class _Fitted(NamedTuple):
    ids: list[str]
    columns: dict[str, int]
    transformer: Any
    matrix: Any
    started: Floats
    labels: Ints
    label_codes: dict[str, int]


class ClassicIndex:
    def __init__(self) -> None:
        self._vocabulary: dict[str, int] = {}
        self._counted: dict[str, _Counted] = {}
        self._fitted: _Fitted | None = None
        self._revision = 0
        self._lock = threading.Lock()

    def search(self, session: Session, question: Question, weights: ClassicWeights, count: int) -> list[Hit]:
        with self._lock:
            self._catch_up(session)
            if not self._counted:
                return []
            fitted = self._fitted = self._fitted or self._fit()
        parts = _parts(fitted, question)
        scores = np.sum([weight * parts[name] for name, weight in weights], axis=0)
        visible = fitted.started < (question.before.timestamp() if question.before else math.inf)
        if question.exclude in fitted.ids:
            visible[fitted.ids.index(question.exclude)] = False
        symptoms = _cosines(fitted, question.text) if question.query.service else parts["text_similarity"]
        hits = []
        for row in sorted(best_rows(scores, visible, count), key=lambda row: (-scores[row], row)):
            fingerprint = Fingerprint(**{name: float(part[row]) for name, part in parts.items()})
            # Not calibrated: the text and the signature alone, so that metadata makes no precedent here either.
            confidence = min(1.0, float(symptoms[row]) + 0.5 * fingerprint.error_signature_match)
            hits.append(Hit(fitted.ids[row], float(scores[row]), confidence, confidence, fingerprint))
        return hits

    def _catch_up(self, session: Session) -> None:
        revision = latest_revision(session)
        if revision <= self._revision:
            return
        changed = select(IncidentRow).where(IncidentRow.revision > self._revision).order_by(col(IncidentRow.created_at))
        for row in session.exec(changed.execution_options(yield_per=500)):
            self._fitted = None
            self._counted.pop(row.id, None)
            if row.status == Status.RESOLVED:
                self._counted[row.id] = self._count(row)
        for deleted in INCIDENTS.deleted_ids(session, self._revision):
            self._fitted = None
            self._counted.pop(deleted, None)
        self._revision = revision

    def _count(self, row: IncidentRow) -> _Counted:
        text = " ".join(filter(None, (row.title, row.description, row.error_signature, row.service, *row.root_causes)))
        counts = Counter(self._vocabulary.setdefault(word, len(self._vocabulary)) for word in _analyse(text))
        return _Counted(
            np.array(list(counts), np.int32),
            np.array(list(counts.values()), np.int32),
            row.started_at.timestamp() if row.started_at else -math.inf,
            _labels(row.service, row.error_signature, row.severity),
        )

    def _fit(self) -> _Fitted:
        words, counts, started, labels = zip(*self._counted.values(), strict=True)
        starts = np.cumsum([0, *map(len, words)])
        shape = (len(words), len(self._vocabulary))
        matrix = sparse.csr_array((np.concatenate(counts, dtype=float), np.concatenate(words), starts), shape=shape)
        totals = matrix.sum(axis=0)
        # scikit-learn breaks ties for the last places by this very sort, over the words in alphabetical order.
        present = sorted(word for word, column in self._vocabulary.items() if totals[column])
        columns = np.array([self._vocabulary[word] for word in present], int)
        chosen = (-totals[columns]).argsort()[:FEATURES]
        transformer = TfidfTransformer()
        weighted = transformer.fit_transform(matrix[:, columns[chosen]]).tocsc() if len(chosen) else None
        codes: dict[str, int] = {}
        coded = np.array([[codes.setdefault(label, len(codes)) for label in three] for three in labels])
        chosen_words = {present[at]: column for column, at in enumerate(chosen)}
        return _Fitted(list(self._counted), chosen_words, transformer, weighted, np.array(started), coded, codes)


def _parts(fitted: _Fitted, question: Question) -> dict[str, Floats]:
    query = question.query
    asked = _labels(query.service, query.error_signature, question.severity)
    same = (fitted.labels == [fitted.label_codes.get(label, -1) if label else -1 for label in asked]).astype(float)
    return {
        "text_similarity": _cosines(fitted, " ".join(filter(None, (query.text, query.error_signature, query.service)))),
        "service_match": same[:, 0],
        "error_signature_match": same[:, 1],
        "severity_match": same[:, 2],
        "recency": faded(fitted.started, question.now, RECENCY_HALF_LIFE_DAYS),
    }


def _cosines(fitted: _Fitted, text: str) -> Floats:
    columns = [fitted.columns[word] for word in _analyse(text) if word in fitted.columns]
    if not columns:
        return np.zeros(len(fitted.ids))
    vector = fitted.transformer.transform(np.bincount(columns, minlength=len(fitted.columns))[None])
    return np.minimum(fitted.matrix[:, vector.indices] @ vector.data, 1)  # type: ignore[no-any-return]


def _labels(service: str | None, signature: str | None, severity: str | None) -> tuple[str, str, str]:
    return (service or "").casefold(), (signature or "").casefold(), severity or ""
