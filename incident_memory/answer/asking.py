"""Builds the answer to a paste, or about a stored incident."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from sqlmodel import Session

from incident_memory.answer.this_time import how_often, ongoing_among
from incident_memory.incidents.records import get_incident, get_incidents
from incident_memory.model.incident import Incident, Status
from incident_memory.model.search import Answer, Caution, Match, Mode, Query, Verdict
from incident_memory.recurrence.groups import RecurrenceGroups
from incident_memory.runbooks.outcomes import runbooks_used
from incident_memory.runbooks.recommendation import recommend
from incident_memory.search.engine import Engine, Recall
from incident_memory.search.ranking.explanation import look_alike_warning
from incident_memory.search.ranking.matches import match_of
from incident_memory.search.ranking.question import Question, alert_of
from incident_memory.search.text.terms import count_terms
from incident_memory.store.database import Database

_CAUSES_COMPARED = 3
_AT_ONCE = 2
_MOST_WAIT_SECONDS = 5
_NO_WORDS = "Its title and description have no word to search by, so the history was not searched."


class Answers:
    def __init__(self, database: Database, engine: Engine, groups: RecurrenceGroups) -> None:
        self._database = database
        self._engine = engine
        self._groups = groups
        self._turns = threading.Semaphore(_AT_ONCE)

    def ask(self, query: Query) -> Answer:
        if query.exclude:
            with self._database.read() as session:
                query = query.model_copy(update={"exclude": get_incident(session, query.exclude).id})
        return self._answer(self._engine.question(query), None)

    def ask_about(self, incident: Incident) -> Answer:
        """Only what began before it is a precedent. One that is over is answered as of its start."""
        if not count_terms(text := alert_of(incident)):
            nothing = {"verdict": Verdict.NO_PRECEDENT, "confidence": 0, "matches": [], "runbooks": []}
            return Answer(**nothing, mode=Mode.LEXICAL, warnings=[_NO_WORDS], cautions=[Caution(text=_NO_WORDS)])
        before = incident.started_at if incident.status is Status.RESOLVED else None
        context = incident.model_dump(include={"service", "severity", "error_signature"})
        question = self._engine.question(Query(text=text, exclude=incident.id, before=before, **context))
        return self._answer(replace(question, began_before=incident.started_at, about=incident), incident)

    def _answer(self, question: Question, about: Incident | None) -> Answer:
        with self._in_turn():
            recall = self._engine.recall(question)
            is_current = bool(about or recall.sure) and self._groups.catch_up_if_quick()
            with self._database.read() as session:
                matches, ongoing = _matches(session, question, recall), ongoing_among(session, question, recall)
                advice = recommend(session, question, recall)
                recurrence = how_often(session, question, recall, about, ongoing, is_current=is_current)
        look_alikes = look_alike_warning(matches[:_CAUSES_COMPARED], question)
        cautions = [Caution(text=look_alikes), *advice.cautions] if look_alikes else advice.cautions
        return Answer(
            verdict=recall.verdict,
            confidence=recall.confidence,
            mode=recall.mode,
            matches=matches[: question.query.limit],
            runbooks=advice.runbooks,
            recurrence=recurrence,
            ongoing=ongoing,
            warnings=[caution.text for caution in cautions],
            cautions=cautions,
            notices=recall.notices,
            error_signature=question.signature,
            used_lines=question.used_lines,
        )

    @contextmanager
    def _in_turn(self) -> Iterator[None]:
        """Many searches at once only fight for the interpreter, and hold up the writes. A stuck one stops nobody."""
        has_turn = self._turns.acquire(timeout=_MOST_WAIT_SECONDS)
        try:
            yield
        finally:
            if has_turn:
                self._turns.release()


def _matches(session: Session, question: Question, recall: Recall) -> list[Match]:
    hits = recall.hits[: max(question.query.limit, _CAUSES_COMPARED)]
    incidents = get_incidents(session, [hit.id for hit in hits])
    used = runbooks_used(session, [each for hit in hits for each in (*hit.twins, hit.id)], question.before)
    precedents, sure = ({hit.id for hit in some} for some in (recall.precedents, recall.sure))
    return [
        match_of(
            hit,
            incidents[hit.id],
            question,
            is_precedent=hit.id in precedents,
            is_sure=hit.id in sure,
            runbooks_used=[use for each in (*hit.twins, hit.id) for use in used[each]],
        )
        for hit in hits
        if hit.id in incidents
    ]
