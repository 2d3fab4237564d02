"""The classic profile: the published five-part formula over the resolved incidents, kept as the baseline."""

import math
import threading
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sqlmodel import Session, col, select

from incident_memory.model.incident import Status
from incident_memory.model.service import service_key
from incident_memory.search.index.arrays import Floats, best_rows, faded
from incident_memory.search.index.feed import INCIDENTS
from incident_memory.search.ranking.question import Hit, Question, Resemblance
from incident_memory.settings.search import ClassicWeights
from incident_memory.store.database import latest_revision
from incident_memory.store.tables.incidents import IncidentRow

FEATURES = 2000
RECENCY_HALF_LIFE_DAYS = 180
"""The published formula leaves it open."""


class _ResolvedIncident(NamedTuple):
    text: str
    started: float
    labels: tuple[str, str, str]


class _Fitted(NamedTuple):
    ids: list[str]
    vectorizer: TfidfVectorizer
    matrix: Any
    """None when no incident has a word to count."""
    started: Floats
    labels: NDArray[np.object_]


class ClassicIndex:
    def __init__(self) -> None:
        self._resolved: dict[str, _ResolvedIncident] = {}
        self._fitted: _Fitted | None = None
        self._revision = 0
        self._lock = threading.Lock()

    def search(self, session: Session, question: Question, weights: ClassicWeights, count: int) -> list[Hit]:
        with self._lock:
            self._catch_up(session)
            if not self._resolved:
                return []
            fitted = self._fitted = self._fitted or _fit(self._resolved)
        parts = _parts(fitted, question)
        scores = np.sum([weight * parts[name] for name, weight in weights], axis=0)
        visible = fitted.started < (question.before.timestamp() if question.before else math.inf)
        if question.exclude in fitted.ids:
            visible[fitted.ids.index(question.exclude)] = False
        symptoms = _cosines(fitted, question.text) if question.query.service else parts["text_similarity"]
        hits = []
        for row in sorted(best_rows(scores, visible, count), key=lambda row: (-scores[row], row)):
            own = {name: float(part[row]) for name, part in parts.items()}
            # Not calibrated: the text and the signature alone, so that metadata makes no precedent here either.
            confidence = min(1.0, float(symptoms[row]) + 0.5 * own["error_signature_match"])
            explain = partial(Resemblance, own)
            hits.append(Hit(fitted.ids[row], float(scores[row]), confidence, confidence, explain))
        return hits

    def _catch_up(self, session: Session) -> None:
        revision = latest_revision(session)
        if revision <= self._revision:
            return
        known = dict(self._resolved)
        changed = select(IncidentRow).where(IncidentRow.revision > self._revision).order_by(col(IncidentRow.created_at))
        for row in session.exec(changed.execution_options(yield_per=500)):
            self._resolved.pop(row.id, None)
            if row.status == Status.RESOLVED:
                self._resolved[row.id] = _read(row)
        for deleted in INCIDENTS.deleted_ids(session, self._revision):
            self._resolved.pop(deleted, None)
        if self._resolved != known:
            self._fitted = None
        self._revision = revision


def _read(row: IncidentRow) -> _ResolvedIncident:
    return _ResolvedIncident(
        " ".join(filter(None, (row.title, row.description, row.error_signature, row.service, *row.root_causes))),
        row.started_at.timestamp() if row.started_at else -math.inf,
        _labels(row.service, row.error_signature, row.severity),
    )


def _fit(resolved: dict[str, _ResolvedIncident]) -> _Fitted:
    texts, started, labels = zip(*resolved.values(), strict=True)
    vectorizer = TfidfVectorizer(stop_words="english", max_features=FEATURES)
    matrix = vectorizer.fit_transform(texts).tocsc() if any(map(vectorizer.build_analyzer(), texts)) else None
    return _Fitted(list(resolved), vectorizer, matrix, np.array(started), np.array(labels, object))


def _parts(fitted: _Fitted, question: Question) -> dict[str, Floats]:
    query = question.query
    asked = _labels(query.service, query.error_signature, question.severity)
    same = (fitted.labels == [label or None for label in asked]).astype(float)
    return {
        "text_similarity": _cosines(fitted, " ".join(filter(None, (query.text, query.error_signature, query.service)))),
        "service_match": same[:, 0],
        "error_signature_match": same[:, 1],
        "severity_match": same[:, 2],
        "recency": faded(fitted.started, question.now, RECENCY_HALF_LIFE_DAYS),
    }


def _cosines(fitted: _Fitted, text: str) -> Floats:
    if fitted.matrix is None:
        return np.zeros(len(fitted.ids))
    vector = fitted.vectorizer.transform([text])
    return np.asarray(np.minimum(fitted.matrix[:, vector.indices] @ vector.data, 1))


def _labels(service: str | None, signature: str | None, severity: str | None) -> tuple[str, str, str]:
    return service_key(service), (signature or "").casefold(), severity or ""
