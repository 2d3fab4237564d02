"""What passes between a profile and the answer: the question as understood, and the records it hit."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from incident_memory.errors import InvalidInputError
from incident_memory.model.incident import Incident
from incident_memory.model.search import MAX_QUERY, Query
from incident_memory.model.severity import Severity, read_severity
from incident_memory.search.text.paste import Paste, Symptom, quoted_phrases, read_paste, references
from incident_memory.search.text.query_terms import QueryTerm, weighted_terms
from incident_memory.search.text.signature import comparable, extract_signature
from incident_memory.search.text.terms import count_terms
from incident_memory.search.text.wording import wording

_WORDS_COMPARED = 4_000
_WRITE_UP_WORDS, _WRITE_UP_WORDS_WITH_A_CAUSE = 150, 50


@dataclass(frozen=True)
class Question:
    query: Query
    severity: Severity | None
    now: datetime
    began_before: datetime | None = None
    """Hides what started later, without standing in for now."""
    about: Incident | None = None
    """The stored incident whose words these are."""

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
    def paste(self) -> Paste:
        """A signature that is given apart is searched for as words too."""
        text, signature = self.query.text, self.query.error_signature
        return read_paste(f"{signature}\n{text}" if signature and signature.casefold() not in text.casefold() else text)

    @cached_property
    def text(self) -> str:
        return "\n".join(symptom.text for symptom in self.symptoms)

    @cached_property
    def symptoms(self) -> list[Symptom]:
        """Labels or a link alone still find the nearest records."""
        return self.paste.symptoms if self.says_what_is_wrong else [Symptom(self.query.text[:_WORDS_COMPARED], 1)]

    @cached_property
    def says_what_is_wrong(self) -> bool:
        return any(count_terms(symptom.text) for symptom in self.paste.symptoms)

    @cached_property
    def terms(self) -> dict[int, QueryTerm]:
        return weighted_terms(self.symptoms)

    @cached_property
    def signature(self) -> str | None:
        """In a log, that of its gravest lines, and not of the first exception that happens to be in it."""
        if self.query.error_signature:
            return self.query.error_signature
        found, gravest = extract_signature(self.query.text), self.paste.gravest
        logged = [symptom.text for symptom in self.symptoms if symptom.is_logged]
        if not logged or (found and set(comparable(found).split()) <= set(wording(gravest).split())):
            return found or self.paste.alert_name
        return extract_signature(gravest) or self.paste.alert_name or extract_signature(f"ERROR {logged[0]}")

    @cached_property
    def codes(self) -> list[str]:
        return self.paste.codes

    @property
    def used_lines(self) -> list[str]:
        """What was searched for, where that is not simply the text."""
        return [] if self.text.split() == self.query.text.split() else self.text.splitlines()

    @property
    def phrases(self) -> list[str]:
        return [] if self.about else quoted_phrases(self.query.text)

    @property
    def references(self) -> list[str]:
        return [] if self.about else references(self.query.text)

    @property
    def is_write_up(self) -> bool:
        """An account of what happened is compared as a whole. An alert or a first report is a paste like any other."""
        if not self.about:
            return False
        least = _WRITE_UP_WORDS_WITH_A_CAUSE if self.about.root_causes or self.about.fix else _WRITE_UP_WORDS
        return sum(len(each.text.split()) for each in self.symptoms if not each.is_logged) > least

    def is_another_alert_than(self, name: str) -> bool:
        return bool(name and self.paste.alert_name) and name.casefold() != (self.paste.alert_name or "").casefold()

    @cached_property
    def wording(self) -> str:
        """Its bare words with a space at each end, to find a signature in."""
        return f" {wording(self.text[:_WORDS_COMPARED])} "


@dataclass(frozen=True)
class Resemblance:
    """In what a record is like the question."""

    parts: Mapping[str, float]
    """Those of a `Fingerprint`."""
    matched_terms: list[str] = field(default_factory=list)
    missing_terms: list[str] = field(default_factory=list)
    term_weights: dict[int, float] = field(default_factory=dict)
    """The share of the question that each matched term stands for."""
    best_passage: int | None = None


@dataclass
class Hit:
    id: str
    score: float
    evidence: float
    """The score without its context: what the symptoms alone say."""
    confidence: float
    explain: Callable[[], Resemblance] = field(compare=False, repr=False)
    """Most hits are only counted, so this is worked out for those that are shown."""
    count: int = 1
    twins: list[str] = field(default_factory=list)
    """The newest of the identical pages that it stands for."""
    marked_same: bool | None = None
    is_named: bool = False
    """The question gives its id or its link."""
    has_cause: bool = False
    """False too where the profile does not say."""
    may_have_fix: bool = True
    is_long: bool = False
    """As its document says. False too where the profile does not say."""
    started: float = math.inf
    """The timestamp of its newest copy's start; infinite where the profile does not say."""
    read_at: int | None = None
    """Where it is given, it stays the same only while the record is unchanged."""
    alert_name: str = ""
    no_failure: str = ""
    """Its category, if that is a false alarm or maintenance."""

    @cached_property
    def resemblance(self) -> Resemblance:
        return self.explain()

    @property
    def may_be_precedent(self) -> bool:
        return not self.no_failure or self.is_named or bool(self.marked_same)


def alert_of(incident: Incident) -> str:
    """What a responder would have pasted: the symptoms, without the cause or the fix."""
    return f"{incident.title}\n{incident.description}"[:MAX_QUERY]
