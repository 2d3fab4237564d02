"""Creating, finding, changing and deleting incidents. Writes need a `Database.write` session."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any
from uuid import uuid4

from sqlmodel import Session, col, delete, select

from incident_memory.errors import InvalidInputError, NotFoundError
from incident_memory.model.base import storable
from incident_memory.model.incident import Incident, NewIncident, Status
from incident_memory.model.phrasing import shortened
from incident_memory.model.severity import Severity, read_severity
from incident_memory.store import bookkeeping
from incident_memory.store.database import writing_revision
from incident_memory.store.tables.bookkeeping import TombstoneRow
from incident_memory.store.tables.incidents import IncidentRow
from incident_memory.store.tables.search import EmbeddingRow

SERIES = "INC"


def create_incident(
    session: Session, new: NewIncident, *, now: datetime, severity_words: Mapping[str, Severity]
) -> Incident:
    """Store it as told. A source's own id of the form INC-12 is kept when it is free, so people need learn no other."""
    incident = Incident(
        **_settled(new, severity_words),
        id=free_id(session, new.external_id),
        uid=uuid4().hex,
        created_at=now,
        updated_at=now,
    )
    insert_incident(session, incident)
    return incident


def open_incident(
    session: Session, new: NewIncident, *, now: datetime, severity_words: Mapping[str, Severity]
) -> Incident:
    """As `create_incident`, for one entered here: if it is still going on and has no start, it starts now."""
    if not (new.started_at or new.resolved_at or new.status is Status.RESOLVED):
        new = new.model_copy(update={"started_at": now})
    return create_incident(session, new, now=now, severity_words=severity_words)


def draft_incident(new: NewIncident, *, now: datetime, severity_words: Mapping[str, Severity]) -> Incident:
    """The incident that a file describes, without storing it."""
    return Incident(**_settled(new, severity_words), id="FILE", uid="FILE", created_at=now, updated_at=now)


def rewrite_incident(
    session: Session, incident: Incident, new: NewIncident, *, now: datetime, severity_words: Mapping[str, Severity]
) -> Incident:
    """Replace everything but its identity. Nothing is written when nothing differs."""
    fields = _settled(new, severity_words)
    if fields["severity_raw"] == incident.severity_raw:
        # A word keeps the meaning it had when stored, also in a process that lacks that entry of `severity_words`.
        fields["severity"] = fields["severity"] or incident.severity
    changed = Incident(**dict(incident) | fields)
    if changed == incident:
        return incident
    changed = changed.model_copy(update={"updated_at": now})
    replace_incident(session, changed)
    return changed


def insert_incident(session: Session, incident: Incident) -> None:
    session.add(_row(session, incident))


def replace_incident(session: Session, incident: Incident) -> None:
    session.merge(_row(session, incident))


def delete_incident(session: Session, incident_id: str, *, merged_into: str | None = None) -> None:
    """Its drafts and marks go with it. Its outcomes stay, because they are the runbooks' history."""
    session.exec(delete(IncidentRow).where(col(IncidentRow.id) == incident_id))
    session.exec(delete(EmbeddingRow).where(col(EmbeddingRow.record_id) == incident_id))
    session.add(TombstoneRow(id=incident_id, merged_into=merged_into, revision=writing_revision(session)))


def get_incident(session: Session, reference: str) -> Incident:
    """By our id, following merges; failing that, by the id its source gave it."""
    reference = storable(reference).strip()
    own: str | None = reference.upper()
    while own:
        if row := session.get(IncidentRow, own):
            return incident_of(row)
        tombstone = session.get(TombstoneRow, own)
        own = tombstone.merged_into if tombstone else None
    rows = session.exec(select(IncidentRow).where(IncidentRow.external_id == reference).limit(5)).all()
    if len(rows) > 1:
        raise InvalidInputError(
            f'"{reference}" is the external id of {", ".join(r.id for r in rows)}; name one of those'
        )
    if not rows:
        raise NotFoundError(f'there is no incident "{shortened(reference, 80)}"; `incident list` shows the ids')
    return incident_of(rows[0])


def get_incidents(session: Session, incident_ids: Collection[str]) -> dict[str, Incident]:
    """Those of the ids that exist."""
    rows = session.exec(select(IncidentRow).where(col(IncidentRow.id).in_(incident_ids)))
    return {row.id: incident_of(row) for row in rows}


def incident_of(row: IncidentRow) -> Incident:
    return Incident(**{name: getattr(row, name) for name in Incident.model_fields})


def free_id(session: Session, wanted: str | None) -> str:
    """The wanted id if it is of our form and was never used here, otherwise the next one."""
    return bookkeeping.free_id(session, IncidentRow, SERIES, wanted)


def _settled(new: NewIncident, severity_words: Mapping[str, Severity]) -> dict[str, Any]:
    if new.status is Status.OPEN and new.resolved_at:
        raise InvalidInputError("status is open, but there is a resolved_at; leave one of them out")
    timeline = new.timeline
    if all(entry.at for entry in timeline):
        timeline = sorted(timeline, key=lambda entry: entry.at or datetime.min)  # noqa: DTZ901
    return dict(new) | {
        "severity": read_severity(new.severity, severity_words),
        "severity_raw": new.severity,
        "status": new.status or (Status.RESOLVED if new.resolved_at else Status.OPEN),
        "timeline": timeline,
    }


def _row(session: Session, incident: Incident) -> IncidentRow:
    times: dict[str, Any] = {name: value for name, value in incident if isinstance(value, datetime)}
    return IncidentRow(**incident.model_dump(mode="json") | times, revision=writing_revision(session))
