"""Gathers the review of one period."""

import math
from collections import ChainMap, Counter
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, func
from sqlmodel import Session, col, select

from incident_memory.alert_history.lookup import noisiest_alerts
from incident_memory.incidents.action_items import follow_up_of, has_state, item_rows
from incident_memory.model.incident import ActionState, Category, Status
from incident_memory.model.phrasing import counted, spoken_duration
from incident_memory.model.review import HitRate, MissingPostmortem, RecurringFailure, Report, Times
from incident_memory.model.runbook import Label
from incident_memory.model.severity import Severity
from incident_memory.recurrence.facts import Facts, imported_documents
from incident_memory.review.extent import Extent
from incident_memory.review.failures import Repeat, failure_of, repeats_of
from incident_memory.review.history import History
from incident_memory.review.period import Period
from incident_memory.review.priorities import priorities_of
from incident_memory.review.remedies import Remedies
from incident_memory.review.times import times_by_severity, times_of, weeks_of
from incident_memory.store.tables.incidents import ActionItemRow
from incident_memory.store.tables.postmortems import DraftRow

MOST_WORST = 5
_NOISE = (Category.ALERT, Category.FALSE_ALARM)
Found = TypeVar("Found")


def report_of(
    session: Session, history: History, period: Period, limit: int, search: HitRate, extent: Extent
) -> Report:
    def top(found: Sequence[Found], described: Callable[[Found], object] = lambda each: each) -> dict[str, object]:
        return {"total": len(found), "items": [described(each) for each in found[:limit]]}

    def failure(repeat: Repeat) -> RecurringFailure:
        if repeat.group_id not in failures:
            failures[repeat.group_id] = failure_of(session, repeat, history, period, remedies)
        return failures[repeat.group_id]

    failures: dict[str, RecurringFailure] = {}
    during, previous = history.during, period.previous()
    remedies, repeats, drafts = Remedies(session, period), repeats_of(history, period), _drafts(session)
    repeated = {each.id for repeat in repeats for each in repeat.during if each.id != repeat.group_id}
    helped = set(map(history.group_of, remedies.helped(history.facts)))
    overdue, times = _overdue(session, history, period, repeats), times_of(during, history)
    report = Report(
        since=period.since,
        until=period.until,
        service=period.service,
        summary=_summary(times, len(repeated), len(overdue)),
        repeat_incidents=len(repeated),
        worst=[each.occurrence() for each in history.events(sorted(during, key=_gravity))[:MOST_WORST]],
        priorities=[],
        unknown_items=len(_owed(session, history, period, ActionState.UNKNOWN)),
        repeats=top(repeats, failure),
        overdue=top(overdue, lambda each: follow_up_of(each, period.today)),
        ownerless=top(_ownerless(session, history, period), lambda each: follow_up_of(each, period.today)),
        without_postmortem=top(
            _without_postmortem(during, history, drafts, imported_documents(session, (each.id for each in during))),
            lambda each: MissingPostmortem(**dict(each.occurrence()), drafted=each.id in drafts),
        ),
        failing_runbooks=top(remedies.labelled(Label.FAILING, history.facts)),
        stale_runbooks=top(remedies.labelled(Label.STALE, history.facts)),
        without_runbook=top([each for each in repeats if each.group_id not in helped], failure),
        times=times,
        previous_times=times_of([each for each in history.facts.values() if previous.holds(each)], history),
        times_by_severity=times_by_severity(during, history),
        weeks=weeks_of(during, repeated, period, min(extent.days)) if extent.days else [],
        search=search,
        noisiest_alerts=top(noisiest_alerts(session, period.since, period.until, period.is_about)),
        services=extent.services,
        notices=_notices(history, period, times, extent),
    )
    return report.model_copy(update={"priorities": priorities_of(report)})


def _gravity(incident: Facts) -> tuple[object, ...]:
    """The worst first. One of unknown severity stands with the SEV3s, and one that is still going on is longest."""
    minutes = math.inf if incident.status == Status.OPEN else incident.minutes or 0
    return incident.severity or Severity.SEV3, -minutes, incident.age_order


def _owed(
    session: Session, history: History, period: Period, state: ActionState, *which: ColumnElement[bool]
) -> list[tuple[Facts, Any]]:
    """Those action items, each with its incident, that the period is about."""
    incidents = ChainMap(history.facts, history.others)
    found = ((incidents.get(item.incident_id), item) for item in item_rows(session, has_state(state), *which))
    return [(of, item) for of, item in found if of and period.knows(of) and period.is_about(*of.services)]


def _overdue(session: Session, history: History, period: Period, repeats: Sequence[Repeat]) -> list[Any]:
    """First those whose failure came back in the period, in the order of what that cost."""
    places = {repeat.group_id: place for place, repeat in enumerate(repeats)}
    late = _owed(session, history, period, ActionState.OPEN, col(ActionItemRow.due) < period.today)
    late.sort(key=lambda each: (places.get(history.group_of(each[0]), len(repeats)), each[1].due, each[0].age_order))
    return [item for _, item in late]


def _ownerless(session: Session, history: History, period: Period) -> list[Any]:
    found = _owed(session, history, period, ActionState.OPEN, col(ActionItemRow.owner).is_(None))
    return [item for _, item in sorted(found, key=lambda each: each[0].age_order, reverse=True)]


def _drafts(session: Session) -> dict[str, int]:
    """For each incident that has drafts, how many were accepted."""
    accepted = select(DraftRow.incident_id, func.count(col(DraftRow.accepted_at))).group_by(col(DraftRow.incident_id))
    return dict(session.exec(accepted).all())


def _without_postmortem(
    incidents: Sequence[Facts], history: History, drafts: dict[str, int], imported: set[str]
) -> list[Facts]:
    over = (each for each in incidents if each.status == Status.RESOLVED and each.id not in imported)
    found = (each for each in over if not (history.details[each.id].written_up or drafts.get(each.id)))
    return sorted(found, key=lambda each: (each.severity or "unknown", -(each.minutes or 0), each.age_order))


def _summary(times: Times, repeats: int, overdue: int) -> str:
    parts = [
        counted(times.incidents, "incident"),
        times.incidents and f"{repeats:,} seen before",
        times.minutes_lost and f"{spoken_duration(timedelta(minutes=times.minutes_lost))} lost",
        f"{counted(overdue, 'action item')} overdue",
    ]
    return ", ".join(part for part in parts if isinstance(part, str))


def _notices(history: History, period: Period, times: Times, extent: Extent) -> list[str]:
    if extent.is_empty:
        return ["Nothing is stored yet. `incident-memory import PATH` brings in your history."]
    if not period.is_about(*extent.all_services):
        return [f'No incident has the service "{period.service}".']
    days, undated, untimed = extent.days, extent.undated, times.incidents - times.to_resolve.count - times.inferred
    others = Counter(each.category for each in history.others.values() if period.holds(each))
    planned = others[Category.MAINTENANCE]
    noise = [counted(others[each], each.replace("_", " ")) for each in _NOISE if others[each]]
    found = [
        days
        and not times.incidents
        and f"Nothing started in this period. The history runs from {min(days)} to {max(days)}.",
        undated and f"No period holds the {counted(undated, 'incident')} without a start.",
        planned and f"Left out as planned maintenance: {counted(planned, 'incident')}.",
        noise and f"Not counted as incidents: {' and '.join(noise)}.",
        untimed and f"Time lost leaves out {counted(untimed, 'incident')} without an end.",
        times.inferred
        and f"Times leave out {counted(times.inferred, 'incident')} with an inferred start or end; "
        "see `incident confirm`.",
    ]
    return [notice for notice in found if isinstance(notice, str)]
