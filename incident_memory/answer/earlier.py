"""What the search recalls of earlier events: this one's own records set apart, marks applied, write-ups first."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

from sqlalchemy import bindparam
from sqlmodel import Session, col, func, select

from incident_memory.answer.this_time import ongoing_among
from incident_memory.incidents.records import get_incidents
from incident_memory.model.incident import Incident
from incident_memory.model.search import Mark, Profile, Verdict
from incident_memory.runbooks.outcomes import runbooks_used
from incident_memory.search.engine import PRECEDENT_HITS, Engine, Recall
from incident_memory.search.index.arrays import Floats
from incident_memory.search.marks import marks_for
from incident_memory.search.ranking.question import Hit, Question
from incident_memory.search.text.document import LONGEST_ALERT
from incident_memory.store.database import Database, has_rows
from incident_memory.store.tables.incidents import IncidentRow
from incident_memory.store.tables.live import AlertRow

_MOST_PASSES = 4
_DEEPER = 100
_WAS_SENT = select(AlertRow.uid).where(AlertRow.incident_id == IncidentRow.id).exists()
_IS_ALERT = (func.length(IncidentRow.description) <= LONGEST_ALERT) | _WAS_SENT
_EFFORT = select(IncidentRow.id, IncidentRow.root_causes, IncidentRow.fix, _IS_ALERT).where(
    col(IncidentRow.id).in_(bindparam("ids"))
)


@dataclass(frozen=True)
class EarlierEvents(Recall):
    keeps_order: bool = False
    """For the classic profile, whose order is the published formula's."""
    written_up: frozenset[str] = frozenset()
    unworked: frozenset[str] = frozenset()
    """Alerts that nobody worked on. They count, and teach nothing."""
    ongoing: list[Incident] = field(default_factory=list)
    ongoing_hits: list[Hit] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)

    @cached_property
    def precedents(self) -> list[Hit]:
        """A write-up is judged as if the bare alerts, whose words are the question's own, were not there."""
        if self.verdict is Verdict.NO_PRECEDENT:
            return []
        worked_on = [hit for hit in self.hits if hit.id not in self.unworked]
        ids = {hit.id for hit in self._precedents_among(self.hits)}
        ids |= {hit.id for hit in self._precedents_among(worked_on)} & self.written_up
        found = [hit for hit in self.hits if hit.id in ids]
        end = max((at + 1 for at, hit in enumerate(found) if hit.id in self.written_up), default=0)
        return [*sorted(found[:end], key=lambda hit: hit.id in self.unworked), *found[end:]]

    @cached_property
    def in_order(self) -> list[Hit]:
        """The precedents, then this very event, then what is merely nearest."""
        if self.keeps_order:
            return self.hits
        ids = {hit.id for hit in self.precedents}
        return [*self.precedents, *self.ongoing_hits, *(hit for hit in self.hits if hit.id not in ids)]

    def _precedents_among(self, hits: list[Hit]) -> list[Hit]:
        return Recall(hits, self.cutoffs, self.mode, self.store_is_empty, [], self.revision).precedents


@contextmanager
def earlier_events(
    database: Database, engine: Engine, question: Question, vector: Floats | None
) -> Iterator[tuple[EarlierEvents, Session]]:
    """With a session in which they can be read."""
    # At first without marks: one on an earlier page would also hide the identical page that is open now.
    first = engine.recall(question, vector, {})
    with database.read(first.revision) as session:
        yield _set_apart(session, engine, question, vector, first), session


def _set_apart(
    session: Session, engine: Engine, question: Question, vector: Floats | None, recall: Recall
) -> EarlierEvents:
    """Each open record that turns out to be this event is hidden, and the search is run again without it."""
    ongoing: dict[str, tuple[Incident, Hit]] = {}
    words: dict[str, bool] = {}
    own = list(get_incidents(session, [question.exclude]).values()) if question.exclude else []
    marks = marks_for(session, question, own)
    for _ in range(_MOST_PASSES):
        if found := _new_ongoing(session, question, recall, marks):
            ongoing |= found
            marks = marks_for(session, question, [*own, *(incident for incident, _ in ongoing.values())])
        elif len(words) == len(marks):
            break
        words = {each: mark.same for each, mark in marks.items()}
        session.rollback()  # The next hits may be newer than this snapshot.
        recall = engine.recall(question, vector, words, recall, hidden=ongoing)
    is_classic = question.query.profile is Profile.CLASSIC
    written_up, unworked = _by_effort(session, recall)
    teach_nothing = unworked | {hit.id for hit in recall.hits if not hit.may_be_precedent}
    if not is_classic and len(teach_nothing) >= PRECEDENT_HITS and question.query.limit < _DEEPER:
        session.rollback()
        recall = engine.recall(question, vector, words, recall, hidden=ongoing, least_hits=_DEEPER)
        written_up, unworked = _by_effort(session, recall)
    return EarlierEvents(
        **{name: getattr(recall, name) for name in Recall.__dataclass_fields__},
        keeps_order=is_classic,
        written_up=written_up,
        unworked=unworked,
        ongoing=[incident for incident, _ in ongoing.values()],
        ongoing_hits=[hit for _, hit in ongoing.values()],
        marks=list(marks.values()),
    )


def _new_ongoing(
    session: Session, question: Question, recall: Recall, marks: dict[str, Mark]
) -> dict[str, tuple[Incident, Hit]]:
    hits = {each: hit for hit in recall.hits for each in (*hit.twins, hit.id)}
    return {
        each.id: (each, replace(hits[each.id], id=each.id, count=1, twins=[], read_at=None))
        for each in ongoing_among(session, question, recall)
        if each.id not in marks or marks[each.id].same
    }


def _by_effort(session: Session, recall: Recall) -> tuple[frozenset[str], frozenset[str]]:
    """Of the likely hits, those with a cause or a fix, and the alerts with neither and no runbook tried.

    Both are left empty where no write-up could be displaced.
    """
    likely = {hit.id: hit for hit in recall.failures if hit.confidence >= recall.cutoffs.possibly}
    may_be_alerts = [hit for hit in likely.values() if not hit.is_long or has_rows(session, AlertRow)]
    fill_the_hits = len(may_be_alerts) + len(recall.hits) - len(recall.failures) >= PRECEDENT_HITS
    if len(likely) < 2 or not (fill_the_hits or any(hit.has_cause or hit.may_have_fix for hit in likely.values())):
        return frozenset(), frozenset()
    if all(hit.has_cause for hit in likely.values()):
        return frozenset(likely), frozenset()
    rows = session.connection().execute(_EFFORT, {"ids": list(likely)}).all()
    written_up = frozenset(each for each, causes, fix, _ in rows if causes or fix)
    pages = [likely[each] for each, _, _, is_alert in rows if is_alert and each not in written_up]
    used = runbooks_used(session, [each for hit in pages for each in (hit.id, *hit.twins)])
    unchosen = (hit for hit in pages if not (hit.marked_same or hit.is_named))
    untouched = (hit for hit in unchosen if not (any(used[each] for each in (hit.id, *hit.twins))))
    return written_up, frozenset(hit.id for hit in untouched)
