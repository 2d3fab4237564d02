"""Reads a store's history as questions with known answers. No label comes from the search itself."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sqlmodel import Session, col, select

from incident_memory.incidents.records import get_incidents
from incident_memory.model.incident import Incident
from incident_memory.model.runbook import Result
from incident_memory.model.search import Mark, Query
from incident_memory.model.service import service_key
from incident_memory.search.marks import all_marks
from incident_memory.search.ranking.question import alert_of
from incident_memory.search.text.document import searchable_text
from incident_memory.search.text.signature import comparable
from incident_memory.search.text.wording import wording
from incident_memory.store.tables.incidents import IncidentRow
from incident_memory.store.tables.runbooks import OutcomeRow, RetractionRow

MARKS = "responders' marks"
NAMED = "its text calls it a repeat of an earlier incident"
SIGNATURE = "the same recorded error signature"
RUNBOOK = "the same runbook worked on the same service"
FIRST = "the first with its error signature"
_NAMES_A_REPEAT = re.compile(
    r"\b(?:duplicate of|dup of|same as|repeat of|recurrence of)\W{1,3}(\w[\w-]{0,40}\d)", re.IGNORECASE
)


@dataclass
class LabelledQuery:
    query: Query
    basis: str | None = None
    """None when nothing says whether it had a precedent."""
    precedents: set[str] = field(default_factory=set)


def marked_cases(session: Session) -> list[LabelledQuery]:
    """One for each search that was marked, oldest first. With only "not the same" on it, it had no precedent."""
    marks: defaultdict[str, list[Mark]] = defaultdict(list)
    for mark in all_marks(session):
        marks[mark.incident_id or wording(mark.text)].append(mark)
    started = dict(session.exec(select(IncidentRow.id, IncidentRow.started_at)).all()) if marks else {}
    cases = []
    for on_one_query in marks.values():
        first, words = on_one_query[0], {mark.precedent_id: mark.same for mark in on_one_query}
        asked_at = started.get(first.incident_id or "") or first.marked_at
        earlier = {each for each, same in words.items() if same and _is_before(started.get(each), asked_at)}
        if earlier or not any(words.values()):
            query = Query(text=first.text, service=first.service, before=asked_at, exclude=first.incident_id)
            cases.append(LabelledQuery(query, MARKS, earlier))
    return sorted(cases, key=lambda case: case.query.before or 0)


def history_cases(
    session: Session, most: int, since: datetime | None = None, among: Container[str] | None = None
) -> list[LabelledQuery]:
    """The marked searches, and the latest `most` dated incidents (of `among`), each asked as of its start."""
    marked = marked_cases(session)
    covered = {case.query.exclude for case in marked}
    kin = _Kin(session)
    dated = [each for each, at in kin.started.items() if each not in covered and not (since and at < since)]
    latest = [each for each in dated if among is None or each in among][-most:]
    recent = [case for case in marked if not since or (case.query.before or since) >= since][-most:]
    return [*recent, *(kin.case(incident) for incident in _loaded(session, latest))]


class _Kin:
    """Which incidents share a signature, or a runbook that worked."""

    def __init__(self, session: Session) -> None:
        names = ("id", "started_at", "external_id", "service", "error_signature")
        dated = select(*(getattr(IncidentRow, name) for name in names)).where(col(IncidentRow.started_at).is_not(None))
        rows = session.exec(dated.order_by(col(IncidentRow.started_at))).all()
        self.started: dict[str, datetime] = {row.id: row.started_at for row in rows}
        self._ids = {name.upper(): row.id for row in rows for name in (row.id, row.external_id) if name}
        self._keys: defaultdict[str, set[tuple[str, ...]]] = defaultdict(set)
        self._holders: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)
        for row in rows:
            if row.error_signature:
                self._note(row.id, SIGNATURE, comparable(row.error_signature))
        services = {row.id: service_key(row.service) for row in rows}
        worked = select(OutcomeRow.incident_id, OutcomeRow.runbook_id).outerjoin(RetractionRow)
        standing = worked.where(OutcomeRow.outcome == Result.WORKED, col(RetractionRow.outcome_id).is_(None))
        for incident_id, runbook_id in session.exec(standing):
            if incident_id and services.get(incident_id):
                self._note(incident_id, RUNBOOK, runbook_id, services[incident_id])

    def case(self, incident: Incident) -> LabelledQuery:
        """The recorded signature is a label, so it stays out of the question."""
        context = incident.model_dump(include={"service", "severity"})
        query = Query(text=alert_of(incident), before=incident.started_at, exclude=incident.id, **context)
        named = {self._ids.get(name.upper(), "") for name in _NAMES_A_REPEAT.findall(searchable_text(incident))}
        related = {NAMED: named - {""}, SIGNATURE: set[str](), RUNBOOK: set[str]()}
        for key in self._keys[incident.id]:
            related[key[0]] |= self._holders[key]
        start = self.started[incident.id]
        earlier = {basis: {each for each in ids if self.started[each] < start} for basis, ids in related.items()}
        basis = next((basis for basis, ids in earlier.items() if ids), FIRST if incident.error_signature else None)
        return LabelledQuery(query, basis, set[str]().union(*earlier.values()))

    def _note(self, incident_id: str, *key: str) -> None:
        self._keys[incident_id].add(key)
        self._holders[key].add(incident_id)


def _loaded(session: Session, incident_ids: Sequence[str]) -> Iterator[Incident]:
    for start in range(0, len(incident_ids), 500):
        found = get_incidents(session, incident_ids[start : start + 500])
        yield from (found[each] for each in incident_ids[start : start + 500] if each in found)


def _is_before(started: datetime | None, asked_at: datetime) -> bool:
    """The search shows an undated incident to every question."""
    return started is None or started < asked_at
