"""How often one failure has happened, and what was promised about it."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime, timedelta
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, bindparam, func, or_
from sqlmodel import Session, col, select

from incident_memory.incidents.action_items import MOST_SHOWN, open_follow_ups, with_promise
from incident_memory.model.clock import local_date
from incident_memory.model.phrasing import ordinal, shortened, spoken_age
from incident_memory.model.review import RECENT_DAYS, Recurrence
from incident_memory.recurrence.events import LONGEST, event_ids
from incident_memory.recurrence.facts import FACTS, Facts
from incident_memory.store.database import has_rows
from incident_memory.store.masking import is_unscrubbed
from incident_memory.store.tables.incidents import ActionItemRow, GroupMemberRow, IncidentRow

_STARTED = col(IncidentRow.started_at)
_EVENT = col(GroupMemberRow.event_id)
_ITS_GROUP = select(GroupMemberRow.group_id).where(GroupMemberRow.incident_id == bindparam("member_id"))
_IN_ITS_GROUP = col(GroupMemberRow.group_id) == _ITS_GROUP.correlate(None).scalar_subquery()


def recurrence_of(
    session: Session,
    member_id: str,
    *,
    now: datetime,
    before: datetime | None,
    this_time: Collection[str],
    ongoing_id: str | None,
    is_complete: bool,
    lone: Mapping[str, Facts],
) -> Recurrence | None:
    """The events of that record's group are the earlier times, apart from that of `this_time`, which is one more.

    `lone` has records that are known to be alone in their groups.
    """
    own_events, fellows = _events_of(session, member_id, this_time) if this_time else (set(), [])
    queries = _queries(has_end=before is not None, has_own=bool(own_events))
    since = now - timedelta(days=RECENT_DAYS)
    given = {"member_id": member_id, "own_events": list(own_events), "before": before, "recent_since": since}
    if member_id in lone and not (own_events or before):
        newest: Iterable[Facts] = [lone[member_id]]
    else:
        newest = map(Facts.of, session.connection().execute(queries.newest, given))
    if not (latest := [each.occurrence(may_hold_secrets=is_unscrubbed(session)) for each in newest]):
        return None
    if len(latest) < MOST_SHOWN:
        count, recent = len(latest), sum(bool(each.started_at and each.started_at >= since) for each in latest)
    else:
        count, recent = session.connection().execute(queries.counts, given).one()
    owing = session.connection().scalars(queries.owing, given).all() if has_rows(session, ActionItemRow) else []
    follow_ups = open_follow_ups(session, owing, local_date(now))
    if recent:
        how_often = f"{ordinal(recent + 1)} time in {RECENT_DAYS} days"
    else:
        last = latest[0].started_at
        how_often = f"{ordinal(count + 1)} time" + (f", last {spoken_age(now - last)}" if last else "")
    if before and (began_earlier := [each.id for each in fellows if each.started_at and each.started_at < before]):
        # The answer may show them as precedents.
        how_often += f" (one outage with {shortened(', '.join(began_earlier), 60)})"
    return Recurrence(
        summary=with_promise(how_often if is_complete else f"At least the {how_often}", follow_ups),
        count=count + 1,
        recent_count=recent + 1,
        incidents=latest,
        open_follow_ups=follow_ups,
        ongoing_id=ongoing_id,
    )


class _Queries(NamedTuple):
    counts: Select[int, int]
    newest: Select[Any]
    owing: Select[Any]


@cache
def _queries(*, has_end: bool, has_own: bool) -> _Queries:
    """Built once, since building them takes longer than running them."""
    started = col(IncidentRow.started_at)
    is_member = [_IN_ITS_GROUP, col(GroupMemberRow.incident_id) == IncidentRow.id]
    is_member += [_EVENT.not_in(bindparam("own_events"))] * has_own
    in_time: list[ColumnElement[bool]] = [or_(started.is_(None), started < bindparam("before"))] if has_end else []
    earlier = [*is_member, col(GroupMemberRow.incident_id) == _EVENT, *in_time]
    has_items = col(IncidentRow.id).in_(select(ActionItemRow.incident_id))
    owing = select(IncidentRow.id).where(*is_member, has_items, *in_time)
    return _Queries(
        select(func.count(), func.count().filter(started >= bindparam("recent_since"))).where(*earlier),
        FACTS.where(*earlier).order_by(started.desc().nulls_last(), col(IncidentRow.id).desc()).limit(MOST_SHOWN),
        owing.order_by(started.nulls_first(), func.length(IncidentRow.id), col(IncidentRow.id)),
    )


def _events_of(session: Session, member_id: str, records: Collection[str]) -> tuple[set[str], list[Facts]]:
    """The group's events that these records are part of, and their other records. These need not be its members."""
    connection, is_own = session.connection(), col(IncidentRow.id).in_(records)
    own = [Facts.of(row) for row in connection.execute(FACTS.where(is_own))]
    starts = [each.started_at for each in own if each.started_at]
    is_near = or_(is_own, _STARTED.between(min(starts) - LONGEST, max(starts) + LONGEST)) if starts else is_own
    members = FACTS.add_columns(_EVENT).join(GroupMemberRow).where(_IN_ITS_GROUP)
    near = connection.execute(members.where(is_near), {"member_id": member_id}).all()
    events = event_ids({*own, *map(Facts.of, near)}, {})
    ours = {events[each.id] for each in own}
    same = [row for row in near if events[row.id] in ours]
    others = sorted((Facts.of(row) for row in same if row.id not in records), key=lambda each: each.age_order)
    return {row.event_id for row in same}, others
