"""What passes between a profile and the answer: the question as understood, and the records it hit."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from incident_memory.errors import InvalidInputError
from incident_memory.model.incident import Incident
from incident_memory.model.search import MAX_QUERY, Fingerprint, Query
from incident_memory.model.severity import Severity, read_severity
from incident_memory.search.text.signature import extract_signature
from incident_memory.search.text.terms import QueryTerm, query_terms
from incident_memory.search.text.wording import wording

_WORDS_COMPARED = 4_000


@dataclass(frozen=True)
class Question:
    query: Query
    severity: Severity | None
    now: datetime
    began_before: datetime | None = None
    """Hides what started later, without standing in for now."""

    @classmethod
    def of(cls, query: Query, *, now: datetime, severity_words: Mapping[str, Severity]) -> "Question":
        question = cls(query, read_severity(query.severity, severity_words), query.before or now)
        if not question.terms:
            raise InvalidInputError.about(
                "text", "has only common words, ids or times; add the error, the alert's name or the symptom"
            )
        return question

    @property
    def before(self) -> datetime | None:
        return self.query.before

    @property
    def exclude(self) -> str | None:
        return self.query.exclude

    @cached_property
    def text(self) -> str:
        """A signature that is given apart is searched for as words too."""
        text, signature = self.query.text, self.query.error_signature
        return f"{signature} {text}" if signature and signature.casefold() not in text.casefold() else text

    @cached_property
    def terms(self) -> dict[int, QueryTerm]:
        return query_terms(self.text)

    @cached_property
    def signature(self) -> str | None:
        return self.query.error_signature or extract_signature(self.query.text)

    @cached_property
    def wording(self) -> str:
        """Its bare words with a space at each end, to find a signature in."""
        return f" {wording(self.text[:_WORDS_COMPARED])} "


@dataclass(frozen=True)
class Hit:
    id: str
    score: float
    evidence: float
    """The score without its context: what the symptoms alone say."""
    confidence: float
    fingerprint: Fingerprint
    matched_terms: list[str] = field(default_factory=list)
    missing_terms: list[str] = field(default_factory=list)
    term_weights: dict[int, float] = field(default_factory=dict)
    """The share of the question that each matched term stands for."""
    best_passage: int | None = None
    count: int = 1
    twins: list[str] = field(default_factory=list)
    """The newest of the identical pages that it stands for."""
    marked_same: bool | None = None


def alert_of(incident: Incident) -> str:
    """What a responder would have pasted: the symptoms, without the cause or the fix."""
    return f"{incident.title}\n{incident.description}"[:MAX_QUERY]
