"""Reads a PagerDuty v3 webhook event."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from incident_memory.errors import InvalidInputError
from incident_memory.model.imports import Reading
from incident_memory.model.incident import TimelineEntry
from incident_memory.model.triage import NOTE_HEADING
from incident_memory.sources.records.pagerduty import key_of, read_incident
from incident_memory.sources.webhooks.fields import line, moment, part, text

MAX_NOTE = 100_000
_NOTES = {"incident_note": "content", "incident_status_update": "message"}


@dataclass(frozen=True)
class IncidentEvent:
    """The incident as it is after the event."""

    key: str
    data: dict[str, Any]
    at: datetime | None

    def reading(self, known_title: str | None = None) -> Reading | None:
        """None when neither the event nor an earlier one gave it a title."""
        title = line(self.data.get("title")) or known_title
        if not title:
            return None
        # PagerDuty switches a subscription off after three refusals, so a time that cannot be read is left out.
        start = moment(self.data.get("created_at"))
        times = {"created_at": start and min(start, self.at or start).isoformat(), "resolved_at": None}
        back = moment(self.data.get("reopened_at"))
        timeline = [TimelineEntry(at=back, text="Reopened in PagerDuty")] if back else []
        return read_incident(self.data | times | {"title": title}, occurred_at=self.at, timeline=timeline)


@dataclass(frozen=True)
class NoteEvent:
    key: str
    entry: TimelineEntry


@dataclass(frozen=True)
class UnusedEvent:
    reason: str


def read_event(body: dict[str, Any]) -> IncidentEvent | NoteEvent | UnusedEvent:
    if not isinstance(event := body.get("event"), dict):
        older = "this is a v1 or v2 webhook; " if "messages" in body else ""
        raise InvalidInputError(f"event: is missing; {older}send a v3 webhook subscription here")
    data, at = part(event.get("data")), moment(event.get("occurred_at"))
    kind = text(data.get("type"))
    if kind == "incident" and line(data.get("id")):
        return IncidentEvent(key_of(line(data["id"])), data | {"id": line(data["id"])}, at)
    about = line(part(data.get("incident")).get("id"))
    if kind in _NOTES and about and (content := text(data.get(_NOTES[kind]))):
        if content.startswith(NOTE_HEADING):
            return UnusedEvent("the note is our own one-pager")
        return NoteEvent(key_of(about), TimelineEntry(at=at, text=content[:MAX_NOTE]))
    return UnusedEvent(f"the event {line(event.get('event_type'))[:80] or 'of no type'} adds nothing to the history")
