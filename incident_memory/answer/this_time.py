"""Which open records are the very event that is asked about, and which time of its failure that is."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from functools import partial

from sqlalchemy import bindparam, or_
from sqlmodel import Session, col, select

from incident_memory.incidents.records import load_incidents
from incident_memory.model.incident import Incident, Status
from incident_memory.model.review import Recurrence
from incident_memory.model.service import is_among, services_of
from incident_memory.recurrence.counting import recurrence_of
from incident_memory.recurrence.facts import Facts
from incident_memory.recurrence.groups import group_ids_of
from incident_memory.search.engine import Recall
from incident_memory.search.ranking.question import Question
from incident_memory.store.database import has_rows
from incident_memory.store.tables.incidents import IncidentRow
from incident_memory.store.tables.live import AlertRow

STILL_THIS_ONE = timedelta(days=3)
"""A record that has been open for longer, with no alert firing, was more likely forgotten."""
_IS_AMONG = col(IncidentRow.id).in_(bindparam("ids"))
_IS_RECENT = col(IncidentRow.started_at) >= bindparam("since")
_IS_FIRING = select(AlertRow.uid).where(AlertRow.incident_id == IncidentRow.id, col(AlertRow.until).is_(None)).exists()
_STILL_OPEN = (
    select(IncidentRow)
    .where(
        _IS_AMONG,
        col(IncidentRow.status) == Status.OPEN,
        or_(_IS_RECENT, _IS_FIRING),
    )
    .order_by(col(IncidentRow.started_at).desc())
)
_SERVICES = select(IncidentRow.id, IncidentRow.service, IncidentRow.labels).where(_IS_AMONG)


def ongoing_among(session: Session, question: Question, recall: Recall) -> list[Incident]:
    """Whoever pastes an alert has often been paged for it, and that record is in the store already. Newest first."""
    # It is terse, and may be far behind the written-up precedents.
    hits = [*recall.precedents, *(hit for hit in recall.hits if hit.confidence >= recall.cutoffs.seen_before)]
    since = question.now - STILL_THIS_ONE
    if not hits or (max(hit.started for hit in hits) < since.timestamp() and not has_rows(session, AlertRow)):
        return []
    ids = list({each for hit in hits for each in (*hit.twins, hit.id)})
    found = load_incidents(session, _STILL_OPEN, ids=ids, since=since)
    return [each for each in found if _may_be_on(each.services, question)]


def how_often(
    session: Session,
    question: Question,
    recall: Recall,
    about: Incident | None,
    ongoing: Sequence[Incident],
    *,
    is_current: bool,
    lone: Mapping[str, Facts],
) -> Recurrence | None:
    """An incident counts its own group. A paste counts its best precedent's, as does an open incident that has none."""
    if not (about or recall.sure):
        return None
    anchors = [question.exclude] if question.exclude else []
    this_time = [*anchors, *(each.id for each in ongoing)]
    if not (about and about.status is Status.RESOLVED):
        anchors += _best_precedent(session, question, recall)
    alike = {each for hit in recall.sure for each in (hit.id, *hit.twins)}
    counted = partial(
        recurrence_of,
        session,
        now=question.now,
        before=question.began_before or question.before,
        this_time=this_time,
        ongoing_id=next((each.id for each in ongoing), None),
        is_complete=is_current or len(group_ids_of(session, alike)) == len(alike),
        lone=lone,
    )
    return next(filter(None, map(counted, _one_of_each_group(session, anchors))), None)


def _one_of_each_group(session: Session, ids: list[str]) -> Iterator[str]:
    """The first mostly settles the count, so the others' groups are looked up only after it."""
    yield from ids[:1]
    if len(ids) > 1:
        groups = group_ids_of(session, ids)
        tried = groups.get(ids[0])
        yield from {group: each for each in ids if (group := groups.get(each)) not in (None, tried)}.values()


def _best_precedent(session: Session, question: Question, recall: Recall) -> list[str]:
    """With its copies, newest first. The same trouble on another service is not this failure coming back."""
    ids = [hit.id for hit in recall.sure]
    named = session.connection().execute(_SERVICES, {"ids": ids}).all() if question.query.service else []
    services = {id: services_of(service, labels) for id, service, labels in named}
    for hit in recall.sure:
        if hit.marked_same or _may_be_on(services.get(hit.id, []), question):
            return [hit.id, *reversed(hit.twins)]
    return []


def _may_be_on(services: list[str], question: Question) -> bool:
    return not (services and question.query.service) or is_among(question.query.service, services)
