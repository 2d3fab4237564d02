"""Keeps an incident's origins true when masking changes its text, so that an import sees no edit in that."""

from sqlmodel import Session, select

from incident_memory.incidents.records import get_incident
from incident_memory.incidents.three_way import FieldDigests, digests_after_masking
from incident_memory.store.masking import reading_raw
from incident_memory.store.tables.imports import OriginRow


def masked_digests(session: Session, incident_id: str, digests: FieldDigests) -> FieldDigests:
    """Call it while the raw text is still stored."""
    with reading_raw(session):
        return digests_after_masking(digests, get_incident(session, incident_id).as_input())


def mask_origins(session: Session, incident_id: str) -> None:
    for origin in session.exec(select(OriginRow).where(OriginRow.incident_id == incident_id)).all():
        origin.said = masked_digests(session, incident_id, origin.said)
