"""Gathers the review of one period."""

from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from itertools import chain
from typing import TypeVar

from sqlalchemy import func
from sqlmodel import Session, col, select

from incident_memory.model.incident import Status
from incident_memory.model.phrasing import counted, spoken_duration
from incident_memory.model.review import HitRate, MissingPostmortem, RecurringFailure, Report, Times
from incident_memory.model.runbook import Label
from incident_memory.review.facts import Facts
from incident_memory.review.failures import Repeat, failure_of
from incident_memory.review.follow_ups import Promise, promises
from incident_memory.review.history import History
from incident_memory.review.period import Period
from incident_memory.review.remedies import Remedies
from incident_memory.review.times import times_by_severity, times_of, weeks_of
from incident_memory.store.tables.imports import DOCUMENT, OriginRow
from incident_memory.store.tables.postmortems import DraftRow

Found = TypeVar("Found")


def report_of(session: Session, history: History, period: Period, limit: int, search: HitRate) -> Report:
    def top(found: Sequence[Found], described: Callable[[Found], object] = lambda each: each) -> dict[str, object]:
        return {"total": len(found), "items": [described(each) for each in found[:limit]]}

    def failure(repeat: Repeat) -> RecurringFailure:
        return failure_of(session, repeat, period, remedies)

    everything, to_detect, previous = history.facts.values(), history.minutes_to_detect, period.previous()
    during = [each for each in everything if period.holds(each)]
    remedies, repeats, drafts = Remedies(session, period), _repeats(history, period), _drafts(session)
    repeated = {each.id for repeat in repeats for each in repeat.during if each is not repeat.known[0]}
    stored = chain(everything, history.planned.values())
    owed = promises((each for each in stored if period.knows(each) and period.is_about(each.service)), period.today)
    overdue, times = _overdue(owed, repeats), times_of(during, to_detect)
    days = [each.started_at.date() for each in everything if each.started_at]
    return Report(
        since=period.since,
        until=period.until,
        service=period.service,
        summary=_summary(times, len(repeated), len(overdue)),
        repeat_incidents=len(repeated),
        repeats=top(repeats, failure),
        overdue=top(overdue, lambda each: each.follow_up(period.today)),
        ownerless=top(_ownerless(owed), lambda each: each.follow_up(period.today)),
        without_postmortem=top(
            _without_postmortem(during, history, drafts, _imported_documents(session)),
            lambda each: MissingPostmortem(**dict(each.occurrence()), drafted=each.id in drafts),
        ),
        failing_runbooks=top(remedies.labelled(Label.FAILING, history.facts)),
        stale_runbooks=top(remedies.labelled(Label.STALE, history.facts)),
        without_runbook=top([each for each in repeats if not remedies.any_helped(each.known)], failure),
        times=times,
        previous_times=times_of([each for each in everything if previous.holds(each)], to_detect),
        times_by_severity=times_by_severity(during, to_detect),
        weeks=weeks_of(during, repeated, period, min(days)) if days else [],
        search=search,
        services=sorted(
            {each.service for each in everything if each.service}, key=lambda name: (name.casefold(), name)
        ),
        notices=_notices(history, period, times, days),
    )


def recurring_failure_of(
    session: Session, history: History, incident_id: str, now: datetime
) -> RecurringFailure | None:
    family = next((family for family in history.families if any(each.id == incident_id for each in family)), [])
    if not (starts := [each.started_at for each in family if each.started_at]):
        return None
    period = Period(starts[0], max(starts[-1], now) + timedelta.resolution, None, now)
    repeat = Repeat.of(family, period)
    return repeat and failure_of(session, repeat, period, Remedies(session, period))


def _repeats(history: History, period: Period) -> list[Repeat]:
    found = filter(None, (Repeat.of(family, period) for family in history.families))
    return sorted(found, key=lambda each: (each.minutes_lost, len(each.during), each.known[-1].age_order), reverse=True)


def _overdue(owed: Sequence[Promise], repeats: Sequence[Repeat]) -> list[Promise]:
    """First those whose failure came back in the period, in the order of what that cost."""
    places = {each.id: place for place, repeat in enumerate(repeats) for each in repeat.known}
    return sorted(
        (each for each in owed if each.days_overdue),
        key=lambda each: (places.get(each.incident.id, len(repeats)), -each.days_overdue, each.incident.age_order),
    )


def _ownerless(owed: Sequence[Promise]) -> list[Promise]:
    return sorted((each for each in owed if not each.owner), key=lambda each: each.incident.age_order, reverse=True)


def _drafts(session: Session) -> dict[str, int]:
    """For each incident that has drafts, how many were accepted."""
    accepted = select(DraftRow.incident_id, func.count(col(DraftRow.accepted_at))).group_by(col(DraftRow.incident_id))
    return dict(session.exec(accepted).all())


def _imported_documents(session: Session) -> set[str | None]:
    return set(session.exec(select(OriginRow.incident_id).where(OriginRow.source_kind == DOCUMENT)))


def _without_postmortem(
    incidents: Sequence[Facts], history: History, drafts: dict[str, int], imported: set[str | None]
) -> list[Facts]:
    over = (each for each in incidents if each.status == Status.RESOLVED and each.id not in imported)
    found = (each for each in over if not (history.written_up[each.id] or drafts.get(each.id)))
    return sorted(found, key=lambda each: (each.severity or "unknown", -(each.minutes or 0), each.age_order))


def _summary(times: Times, repeats: int, overdue: int) -> str:
    parts = [
        counted(times.incidents, "incident"),
        times.incidents and f"{repeats:,} seen before",
        times.minutes_lost and f"{spoken_duration(timedelta(minutes=times.minutes_lost))} lost",
        f"{counted(overdue, 'action item')} overdue",
    ]
    return ", ".join(part for part in parts if isinstance(part, str))


def _notices(history: History, period: Period, times: Times, days: Sequence[date]) -> list[str]:
    everything = [*history.facts.values(), *history.planned.values()]
    if not everything:
        return ["Nothing is stored yet. `incident-memory import PATH` brings in your history."]
    if not any(period.is_about(each.service) for each in everything):
        return [f'No incident has the service "{period.service}".']
    undated, untimed = len(history.facts) - len(days), times.incidents - times.to_resolve.count
    planned = sum(map(period.holds, history.planned.values()))
    found = [
        days
        and not times.incidents
        and f"Nothing started in this period. The history runs from {min(days)} to {max(days)}.",
        undated and f"No period holds the {counted(undated, 'incident')} without a start.",
        planned and f"Left out as planned maintenance: {counted(planned, 'incident')}.",
        untimed and f"Time lost leaves out {counted(untimed, 'incident')} without an end.",
    ]
    return [notice for notice in found if isinstance(notice, str)]
