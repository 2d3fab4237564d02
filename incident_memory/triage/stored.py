"""Each incident's latest one-pager, and what was sent of it."""

from pydantic import ValidationError
from sqlmodel import Session

from incident_memory.model.triage import OnePager
from incident_memory.store.tables.incidents import IncidentRow
from incident_memory.store.tables.live import OnePagerRow


def save_page(session: Session, page: OnePager) -> None:
    """Nothing is saved if the incident was deleted or merged away meanwhile."""
    if session.get(IncidentRow, page.incident.id):
        row = session.get(OnePagerRow, page.incident.id) or OnePagerRow(incident_id=page.incident.id, page={}, sent={})
        row.page = page.model_dump(mode="json")
        session.add(row)


def latest_page(session: Session, incident_id: str) -> OnePager | None:
    """None also if another release wrote it, or if a merge or an import has changed the ids that it names."""
    row = session.get(OnePagerRow, incident_id)
    try:
        page = OnePager.model_validate(row.page) if row else None
    except ValidationError:
        return None
    return page if page and page.incident.id == incident_id else None


def last_sent(session: Session, incident_id: str, channel: str) -> str | None:
    row = session.get(OnePagerRow, incident_id)
    return row.sent.get(channel) if row else None


def note_sent(session: Session, incident_id: str, channel: str, digest: str) -> None:
    if row := session.get(OnePagerRow, incident_id):
        row.sent = row.sent | {channel: digest}
