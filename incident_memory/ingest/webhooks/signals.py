"""A sender's word that an incident has ended or is back. It is a fact of the record, and moves no procedure."""

from datetime import datetime

from sqlmodel import Session

from incident_memory.ledger.chains import Pen, append
from incident_memory.model.incident import Incident, Status
from incident_memory.model.ledger import EntryKind


def enter_signal(session: Session, pen: Pen, incident: Incident, status: Status, at: datetime | None) -> None:
    said = "resolved" if status is Status.RESOLVED else "firing again"
    append(session, pen, incident.uid, incident.id, EntryKind.SIGNAL, {"said": said, "at": at})
