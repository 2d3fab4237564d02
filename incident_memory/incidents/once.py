"""Opening an incident from a form that may be sent twice."""

from collections.abc import Mapping
from datetime import datetime
from hashlib import blake2b

from sqlmodel import Session, select

from incident_memory.errors import ConflictError
from incident_memory.incidents.records import incident_of, open_incident
from incident_memory.ledger.chains import entries_of
from incident_memory.model.incident import Incident, NewIncident
from incident_memory.model.severity import Severity
from incident_memory.store.tables.incidents import IncidentRow


def open_once(
    session: Session, new: NewIncident, key: str, *, now: datetime, severity_words: Mapping[str, Severity]
) -> Incident:
    """Its uid follows from the key and what was told, so a second sending finds it on any server."""
    uid = blake2b(f"{key} {new.model_dump_json()}".encode(), digest_size=16).hexdigest()
    if row := session.exec(select(IncidentRow).where(IncidentRow.uid == uid)).first():
        return incident_of(row)
    if entries_of(session, uid):
        raise ConflictError("the incident that this page opened has since been deleted or merged; reload the page")
    row = session.get_one(IncidentRow, open_incident(session, new, now=now, severity_words=severity_words).id)
    row.uid = uid
    session.flush()
    return incident_of(row)
