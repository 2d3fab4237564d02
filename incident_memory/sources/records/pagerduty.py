"""PagerDuty: incidents from its REST API, its webhooks and its CSV reports, and their logs."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from incident_memory.documents.context import Context
from incident_memory.errors import InvalidInputError
from incident_memory.model.imports import Reading
from incident_memory.model.incident import Incident, NewIncident, TimelineEntry, TimelineKind
from incident_memory.sources.records.general import Fields, reading_of
from incident_memory.sources.records.moments import Moments
from incident_memory.sources.records.values import Record, first, inside, items, record_of, text

PREFIX = "pagerduty:"
_LOGGED = {
    "trigger": TimelineKind.DETECTION,
    "acknowledge": TimelineKind.INVESTIGATION,
    "resolve": TimelineKind.RESOLUTION,
    "annotate": TimelineKind.NOTE,
    "escalate": TimelineKind.NOTE,
}


def key_of(incident_id: str) -> str:
    return PREFIX + incident_id


def pagerduty_id(incident: Incident) -> str | None:
    return next((label.removeprefix(PREFIX) for label in incident.labels if label.startswith(PREFIX)), None)


def recognises(record: Record) -> bool:
    marks = ("urgency", "secondstoresolve", "escalationpolicy", "escalationpolicyname")
    is_full = "id" in record and "incidentnumber" in record and any(mark in record for mark in marks)
    return is_full or {"number", "openedon", "escalations"} <= record.keys()


def fields_of(record: Record) -> Fields:
    """Urgency says who is woken, not how bad it is, so it is no severity."""
    if not (own_id := text(record.get("id")).strip()):
        return {"title": f"{text(record.get('service'))} incident #{text(record.get('number'))}"}
    title = text(first(record, "title", "description"))
    status = text(record.get("status"))
    end = first(record, "resolvedat", "resolvedon") or (
        record.get("laststatuschangeat") if status == "resolved" else None
    )
    merged_into = inside(record.get("resolvereason"), "incident")
    note = {"at": end, "kind": "note", "text": f"Merged into {text(inside(merged_into, 'id'))}: {text(merged_into)}"}
    return {
        "key": key_of(own_id),
        "partial": True,
        "external_id": own_id,
        "title": title,
        "description": description_of(record),
        "service": [first(record, "service", "servicename")],
        "severity": first(record, "priority", "priorityname"),
        "status": status or ("resolved" if end or text(record.get("secondstoresolve")) else "open"),
        "started_at": first(record, "createdat", "createdon"),
        "resolved_at": end,
        "updated_at": first(record, "updatedat", "laststatuschangeat") or end,
        "source": record.get("htmlurl"),
        "timeline": [note] if merged_into else [],
        "labels": [key_of(own_id)],
    }


def description_of(record: Record) -> str:
    """PagerDuty repeats the title as the description, and keeps the alert's own text apart."""
    trigger, written = inside(record.get("firsttriggerlogentry"), "channel"), text(record.get("description"))
    if written and written != text(first(record, "title", "description")):
        return written
    return _details(inside(trigger, "details") or inside(record.get("body"), "details"))


def read_incident(
    data: Mapping[str, Any], *, occurred_at: datetime | str | None = None, timeline: Iterable[TimelineEntry] = ()
) -> Reading:
    """A REST incident, or a webhook's `data`. That has no end of its own, so it takes the time of its event."""
    record = record_of(data.items())
    if not (text(record.get("id")).strip() and text(record.get("title")).strip()):
        raise InvalidInputError("a PagerDuty incident needs an id and a title")
    if occurred_at:
        record |= {"laststatuschangeat": occurred_at, "updatedat": occurred_at}
    reading = reading_of(fields_of(record), Moments(Context()))
    incident = reading.incident.model_copy(update={"timeline": [*reading.incident.timeline, *timeline]})
    return reading.model_copy(update={"incident": incident})


def read_log(entries: Iterable[Any]) -> list[TimelineEntry]:
    """The entries that tell what happened, oldest first. Who was notified or assigned is left out."""
    timeline = []
    for entry in entries:
        event = text(inside(entry, "type")).partition("_log_entry")[0]
        note = text(inside(entry, "channel", "summary")) if event == "annotate" else ""
        if event in _LOGGED and (words := note or text(entry.get("summary"))) and entry.get("created_at"):
            timeline.append(TimelineEntry.checked(at=entry["created_at"], kind=_LOGGED[event], text=words))
    return sorted(timeline, key=lambda entry: entry.at.timestamp() if entry.at else 0)


def read_saved_log(entries: Any, place: str) -> list[Reading]:
    """A saved reply of `log_entries`, which adds to incidents that are already here."""
    logs: dict[str, list[Any]] = {}
    for entry in items(entries):
        logs.setdefault(text(inside(entry, "incident", "id")), []).append(entry)
    return [
        Reading(
            incident=NewIncident.checked(title=text(inside(log[0], "incident")) or own_id, timeline=read_log(log)),
            key=key_of(own_id),
            place=place,
            where=place,
            partial=True,
            supplement=True,
        )
        for own_id, log in logs.items()
        if own_id
    ]


def _details(details: Any) -> str:
    if isinstance(details, dict):
        return "\n".join(f"{name}: {text(value)}" for name, value in details.items() if text(value))
    return text(details)
