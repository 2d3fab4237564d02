"""Merges what a source says now into an incident, given what it said before.

What the source changed is taken, unless it was changed here too. What it no longer says is kept.
"""

import re
from datetime import datetime
from typing import Any, NamedTuple

from incident_memory.model.base import MAX_TEXT
from incident_memory.model.imports import digest_of
from incident_memory.model.incident import ActionItem, NewIncident, Status

FieldDigests = dict[str, Any]
"""A digest for each field that was given. For a list, each item's digest under the digest of its identity."""


class Merged(NamedTuple):
    incident: NewIncident
    kept: list[str]
    """Fields that the source changed, and whose value here stays."""


def field_digests(incoming: NewIncident) -> FieldDigests:
    return {name: _remembered(name, value) for name, value in incoming if value}


def remembered(before: FieldDigests, now: FieldDigests, *, partial: bool) -> FieldDigests:
    grown = {name: before.get(name, {}) | items for name, items in now.items() if partial and isinstance(items, dict)}
    reopened = now.get("status") == digest_of(Status.OPEN)
    return {name: value for name, value in (before | now | grown).items() if not (reopened and name == "resolved_at")}


def merged(current: NewIncident, before: FieldDigests, incoming: NewIncident, *, partial: bool) -> Merged:
    fields, kept = dict(current), []
    for name, theirs in incoming:
        ours = fields[name]
        if not theirs or name == "status" or _remembered(name, theirs) == before.get(name):
            continue
        if isinstance(theirs, list):
            fields[name] = _in_order(_merged_list(ours, before.get(name, {}), theirs, partial=partial))
        elif name == "description" and (text := _merged_text(ours, before.get(name), theirs)) is not None:
            fields[name] = text
        elif (_remembered(name, ours) if ours else None) == before.get(name):
            fields[name] = theirs
        elif name in before and ours != theirs:
            kept.append(name)
    return Merged(NewIncident.checked(**fields | _ending(current, before, incoming, fields)), kept)


def joined_text(ours: str, theirs: str) -> str:
    return ours if theirs in ours else theirs if ours in theirs else f"{ours}\n\n{theirs}"[:MAX_TEXT]


def united(ours: list[Any], theirs: list[Any]) -> list[Any]:
    return _in_order(_merged_list(ours, {}, theirs, partial=True))


def _in_order(items: list[Any]) -> list[Any]:
    return sorted(items, key=lambda item: item.at) if all(getattr(item, "at", None) for item in items) else items


def _ending(
    current: NewIncident, before: FieldDigests, incoming: NewIncident, fields: dict[str, Any]
) -> dict[str, Any]:
    """The status and the two times, which must agree with each other whichever side each came from."""
    status, start, end = current.status, fields["started_at"], fields["resolved_at"]
    if incoming.status is Status.RESOLVED and before.get("status") != digest_of(Status.RESOLVED):
        status = Status.RESOLVED
    elif incoming.status is Status.OPEN and before.get("status") == digest_of(Status.RESOLVED):
        ended_by_source = not end or _remembered("resolved_at", end) == before.get("resolved_at")
        status = Status.OPEN if ended_by_source else status
    if start and end and end < start:
        start, end = current.started_at, current.resolved_at
    return {"status": status, "started_at": start, "resolved_at": None if status is Status.OPEN else end}


def _merged_text(ours: str, before: str | None, theirs: str) -> str | None:
    """A description may hold several sources' texts and notes made here. Each source replaces only its own."""
    if before is None:
        return joined_text(ours, theirs)
    length = int(before.partition(":")[0])
    for start in (0, *(gap.end() for gap in re.finditer(r"\n\n", ours[: max(len(ours) - length, 0)]))):
        if _remembered("description", ours[start : start + length]) == before:
            return (ours[:start] + theirs + ours[start + length :])[:MAX_TEXT]
    return None


def _merged_list(ours: list[Any], before: dict[str, str], theirs: list[Any], *, partial: bool) -> list[Any]:
    offered = {_identity(item): item for item in theirs}
    if not partial and {_identity(item): _whole(item) for item in ours} == before:
        return theirs
    result = []
    for item in ours:
        identity = _identity(item)
        untouched = before.get(identity) == _whole(item)
        if identity in offered:
            update = offered.pop(identity)
            is_news = before.get(identity) != _whole(update)
            result.append(update if untouched else _filled(item, update) if is_news else item)
        elif partial or not untouched:
            result.append(item)
    return result + [item for identity, item in offered.items() if identity not in before]


def _filled(ours: Any, theirs: Any) -> Any:
    if not isinstance(ours, ActionItem):
        return ours
    return ours.model_copy(update={name: value for name, value in theirs if not getattr(ours, name)})


def _remembered(name: str, value: Any) -> Any:
    if isinstance(value, list):
        return {_identity(item): _whole(item) for item in value}
    digest = digest_of(value.isoformat() if isinstance(value, datetime) else value)
    return f"{len(value)}:{digest}" if name == "description" else digest


def _identity(item: Any) -> str:
    """Two sources give one event to different fractions of a second, and may judge its kind differently."""
    if isinstance(item, str):
        return digest_of(item)
    at = getattr(item, "at", None)
    words = getattr(item, "text", None) or getattr(item, "name", "")
    return digest_of(f"{at and int(at.timestamp())} {getattr(item, 'author', '')} {words}")


def _whole(item: Any) -> str:
    return "" if isinstance(item, str) else digest_of(item.model_dump_json(exclude_defaults=True))
