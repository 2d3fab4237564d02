"""Stores a PagerDuty event, by the path and the key that a pull of its REST API uses. Needs the writer's turn."""

from datetime import timedelta

from sqlmodel import Session, col, delete, select

from incident_memory.incidents.changes import appended
from incident_memory.incidents.records import get_incident, rewrite_incident
from incident_memory.ingest.masking import masked
from incident_memory.ingest.storing import incident_of_key, store_reading
from incident_memory.ingest.webhooks.signals import enter_signal
from incident_memory.ledger.chains import Pen
from incident_memory.model.imports import digest_of
from incident_memory.model.incident import Incident, IncidentChanges, Status, TimelineEntry
from incident_memory.model.webhooks import Receipt
from incident_memory.settings import Settings
from incident_memory.sources.webhooks.pagerduty import Change, Note, Unused
from incident_memory.store.tables.live import HeldNoteRow

NOTES_HELD_FOR = timedelta(days=3)
"""PagerDuty gives up on a delivery after two."""


def store_event(session: Session, event: Change | Note | Unused, pen: Pen, settings: Settings) -> Receipt:
    if isinstance(event, Unused):
        return Receipt(ignored=[event.reason])
    known = incident_of_key(session, event.key)
    before = get_incident(session, known) if known else None
    if isinstance(event, Change):
        return _store_change(session, event, before, pen, settings)
    entry = masked(event.entry)[0]
    if not before:
        _hold(session, event.key, entry, pen)
        return Receipt(ignored=["the note's incident is not known here; the note is held in case it follows"])
    return Receipt(updated=[before.id] if _noted(session, before, [entry], pen, settings) != before else [])


def _store_change(session: Session, event: Change, before: Incident | None, pen: Pen, settings: Settings) -> Receipt:
    if not (reading := event.reading(before.title if before else None)):
        return Receipt(ignored=["the incident has no title, and is not known here"])
    if not (stored := store_reading(session, reading, now=pen.now, severity_words=settings.severity_words)):
        return Receipt(ignored=["its incident was deleted here"])
    after = _noted(session, get_incident(session, stored.incident_id), _released(session, event.key), pen, settings)
    if after.status is not (before.status if before else Status.OPEN):
        enter_signal(session, pen, after, after.status, event.at)
    return Receipt(updated=[after.id] if after != before else []) if before else Receipt(created=[after.id])


def _noted(session: Session, incident: Incident, notes: list[TimelineEntry], pen: Pen, settings: Settings) -> Incident:
    held = {_identity(entry) for entry in incident.timeline}
    told = appended(incident, IncidentChanges(timeline=[note for note in notes if _identity(note) not in held]))
    return rewrite_incident(session, incident, told, now=pen.now, severity_words=settings.severity_words)


def _identity(entry: TimelineEntry) -> str:
    """A pull gives the same note without the fraction of its second."""
    return f"{entry.at and int(entry.at.timestamp())} {entry.text}"


def _hold(session: Session, key: str, entry: TimelineEntry, pen: Pen) -> None:
    session.exec(delete(HeldNoteRow).where(col(HeldNoteRow.heard_at) < pen.now - NOTES_HELD_FOR))
    uid = digest_of(f"{key} {_identity(entry)}")
    session.merge(HeldNoteRow(uid=uid, source_key=digest_of(key), at=entry.at, text=entry.text, heard_at=pen.now))


def _released(session: Session, key: str) -> list[TimelineEntry]:
    rows = session.exec(select(HeldNoteRow).where(HeldNoteRow.source_key == digest_of(key))).all()
    for row in rows:
        session.delete(row)
    return [TimelineEntry(at=row.at, text=row.text) for row in rows]
