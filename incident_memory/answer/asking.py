"""Builds the answer to a paste, or about a stored incident."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from sqlmodel import Session

from incident_memory.answer.circumstances import circumstances_of
from incident_memory.answer.earlier import EarlierEvents, earlier_events
from incident_memory.answer.this_time import how_often
from incident_memory.errors import InvalidInputError
from incident_memory.incidents.records import get_incident, get_incidents
from incident_memory.model.base import utc_now
from incident_memory.model.incident import Category, Incident, IncidentBrief, Status
from incident_memory.model.masking import masked_uncounted
from incident_memory.model.search import Answer, Caution, Lead, Mark, MarkedMatch, Match, Mode, NewMark, Query, Verdict
from incident_memory.recurrence.groups import RecurrenceGroups
from incident_memory.runbooks.outcomes import runbooks_used
from incident_memory.runbooks.recommendation import recommend
from incident_memory.runbooks.track_records import TrackRecords
from incident_memory.search.engine import Engine
from incident_memory.search.marks import record_mark
from incident_memory.search.ranking.explanation import look_alike_warning
from incident_memory.search.ranking.matches import ShownRecords, match_of
from incident_memory.search.ranking.question import Question, alert_of
from incident_memory.search.text.terms import count_terms
from incident_memory.settings import Settings
from incident_memory.store.database import Database

_CAUSES_COMPARED = 3
_AT_ONCE, _AT_ONCE_OVER_A_NETWORK = 1, 3
_MOST_WAIT_SECONDS = 2
_NO_WORDS = "Its title and description have no word to search by, so the history was not searched."


class Answers:
    def __init__(self, database: Database, engine: Engine, groups: RecurrenceGroups, settings: Settings) -> None:
        self._settings = settings
        self._database = database
        self._engine = engine
        self._groups = groups
        self._shown = ShownRecords()
        self._records = TrackRecords()
        self._turns = threading.Semaphore(_AT_ONCE if database.is_a_file else _AT_ONCE_OVER_A_NETWORK)

    def read_ahead(self) -> None:
        """For a server, whose first searches should be as quick as its later ones."""
        index = self._engine.incidents.latest()
        with self._database.read() as session:
            self._shown.read_ahead(session, index)

    def drop_outdated(self) -> float:
        """For a server's background. Returns the pause before the next time."""
        self._shown.drop_outdated(self._engine.incidents.latest())
        return 30

    def ask(self, query: Query) -> Answer:
        """It is masked first, since the answer quotes it and may be posted."""
        query = masked_uncounted(query)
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

    def mark(self, new: NewMark, actor: str | None) -> Mark:
        """A mark on a search is also given on the incident that is open for it."""
        if new.text and not new.incident_id:
            with suppress(InvalidInputError):  # Words that cannot be searched for have no such incident.
                new = new.model_copy(update={"incident_id": self._open_for(new.text, new)})
        with self._database.write() as session:
            return record_mark(session, new, now=utc_now(), actor=actor)

    def _open_for(self, text: str, new: NewMark) -> str | None:
        """Only a sure one, since nobody is asked. None if the mark is about that record itself."""
        question = self._engine.question(Query(text=text, service=new.service))
        vector = self._engine.vector_of(question)
        with earlier_events(self._database, self._engine, question, vector) as (recall, session):
            sure = [hit.id for hit in recall.ongoing_hits if hit.confidence >= recall.cutoffs.seen_before]
            return sure[0] if sure and get_incident(session, new.precedent_id).id not in sure else None

    def _answer(self, question: Question, about: Incident | None) -> Answer:
        vector = self._engine.vector_of(question)  # The model needs no interpreter, so it runs beside another's turn.
        with self._in_turn(), earlier_events(self._database, self._engine, question, vector) as (recall, session):
            is_current = self._groups.are_current_at(recall.revision)
            if (about or recall.sure) and not is_current:
                session.rollback()  # The groups that are stored now are newer than this snapshot.
                is_current = self._groups.catch_up_if_quick()
            matches, marks = _matches(session, question, recall, self._shown), _marked(session, recall.marks)
            advice = recommend(session, question, recall, [*filter(None, [about]), *recall.ongoing], self._records)
            lone = self._groups.lone_at(recall.revision)
            recurrence = how_often(session, question, recall, about, recall.ongoing, is_current=is_current, lone=lone)
            circumstances = circumstances_of(session, question, recall.ongoing, self._settings)
        look_alikes = look_alike_warning(matches[:_CAUSES_COMPARED], question)
        cautions = [*(Caution(text=text) for text in (look_alikes, _no_failure(recall)) if text), *advice.cautions]
        answer = Answer(
            verdict=recall.verdict,
            confidence=recall.confidence,
            changes=circumstances.changes,
            alert_history=circumstances.alert_history,
            mode=recall.mode,
            matches=matches[: question.query.limit],
            runbooks=advice.runbooks,
            recurrence=recurrence,
            ongoing=list(map(IncidentBrief.of, recall.ongoing)),
            marks=marks,
            warnings=[caution.text for caution in cautions],
            cautions=cautions,
            notices=recall.notices,
            error_signature=question.signature,
            used_lines=question.used_lines,
        )
        return answer.model_copy(update={"lead": _lead(answer)})

    @contextmanager
    def _in_turn(self) -> Iterator[None]:
        """Many searches at once only fight for the interpreter, and hold up the writes. A stuck one stops nobody."""
        has_turn = self._turns.acquire(timeout=_MOST_WAIT_SECONDS)
        try:
            yield
        finally:
            if has_turn:
                self._turns.release()


def _no_failure(recall: EarlierEvents) -> str | None:
    """No precedent, and yet worth knowing."""
    sure = (hit for hit in recall.hits[:_CAUSES_COMPARED] if hit.confidence >= recall.cutoffs.seen_before)
    if not (hit := next((hit for hit in sure if hit.no_failure), None)):
        return None
    was = "a false alarm" if hit.no_failure == Category.FALSE_ALARM else "planned maintenance"
    return f"{hit.id} looked like this, and was {was}."


def _lead(answer: Answer) -> Lead | None:
    """The first precedent that has something to teach."""
    if not answer.precedents:
        return None
    best = min(answer.precedents, key=lambda match: not (match.incident.root_causes or match.incident.fix))
    past, runbook = best.incident, answer.runbook_to_try
    cause = " ".join(past.root_causes) or None
    return Lead(
        incident_id=past.id, cause=cause, fix=past.fix, basis=past.basis, runbook_id=runbook.id if runbook else None
    )


def _marked(session: Session, marks: list[Mark]) -> list[MarkedMatch]:
    incidents = get_incidents(session, [mark.precedent_id for mark in marks]) if marks else {}
    return [
        MarkedMatch(uid=mark.uid, same=mark.same, incident=IncidentBrief.of(past), actor=mark.actor)
        for mark in marks
        if (past := incidents.get(mark.precedent_id))
    ]


def _matches(session: Session, question: Question, recall: EarlierEvents, shown: ShownRecords) -> list[Match]:
    hits = recall.in_order[: max(question.query.limit, _CAUSES_COMPARED)]
    records = shown.of(session, hits)
    used = runbooks_used(session, [each for hit in hits for each in (*hit.twins, hit.id)], question.before)
    precedents, sure = ({hit.id for hit in some} for some in (recall.precedents, recall.sure))
    return [
        match_of(
            hit,
            records[hit.id],
            question,
            is_precedent=hit.id in precedents,
            is_sure=hit.id in sure,
            runbooks_used=[use for each in (*hit.twins, hit.id) for use in used[each]],
        )
        for hit in hits
        if hit.id in records
    ]
