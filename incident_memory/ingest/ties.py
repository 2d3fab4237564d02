"""Finds the page that a postmortem is about, or the postmortem about a page, whichever comes first."""

from datetime import timedelta

from sqlmodel import Session, col, or_, select

from incident_memory.incidents.merging import combined, with_basis
from incident_memory.incidents.records import get_incident, load_incidents
from incident_memory.ingest.origins import Origins
from incident_memory.model.imports import Reading
from incident_memory.model.incident import Incident, NewIncident, Status
from incident_memory.store.tables.imports import DOCUMENT
from incident_memory.store.tables.incidents import IncidentRow

MENTIONED_WITHIN = timedelta(days=2)
"""Postmortems link to earlier incidents too, so a link in the text ties only what happened at the same time."""
DECLARED_WITHIN = timedelta(days=90)


def own_names(reading: Reading) -> list[str]:
    ways = (("is", reading.names), ("about", reading.about), ("mentions", reading.mentions))
    return [f"{way}:{name}" for way, names in ways for name in names]


def sought_names(reading: Reading) -> list[str]:
    return [name for names in _sought(reading) for name in names]


def partner_of(session: Session, origins: Origins, reading: Reading) -> Incident | None:
    incoming, kind = reading.incident, reading.kind
    declared, mentioned = (
        [get_incident(session, each) for each in dict.fromkeys(o.incident_id for o in origins.named(*names)) if each]
        for names in _sought(reading)
    )
    if found := [each for each in declared if _apart(incoming, each) <= DECLARED_WITHIN]:
        return min(found, key=lambda each: _apart(incoming, each))
    free = [each for each in mentioned if kind not in origins.kinds_of(each.id)]
    is_clear = len(mentioned) == 1
    near = [
        e
        for e in free
        if _apart(incoming, e) <= MENTIONED_WITHIN and (is_clear or (incoming.started_at and e.started_at))
    ]
    return min(near, key=lambda each: _apart(incoming, each), default=None) or _entered_here(session, origins, reading)


def tied(current: Incident, incoming: NewIncident, *, is_document: bool, is_untouched: bool) -> NewIncident:
    """The postmortem's word stands over the page's, but not over what a person wrote here."""
    first, second = (incoming, with_basis(current)) if is_document and is_untouched else (with_basis(current), incoming)
    status = Status.RESOLVED if Status.RESOLVED in (first.status, second.status) else Status.OPEN
    page, document = (current, incoming) if is_document else (incoming, current)
    names = {"source": document.source, "external_id": page.external_id or document.external_id}
    both = combined(first.model_copy(update={"status": status}), second)
    return both.model_copy(update=names)


def _sought(reading: Reading) -> tuple[list[str], list[str]]:
    declared = [f"about:{name}" for name in reading.names] + [f"is:{name}" for name in reading.about]
    return declared, [f"mentions:{name}" for name in reading.names] + [f"is:{name}" for name in reading.mentions]


def _entered_here(session: Session, origins: Origins, reading: Reading) -> Incident | None:
    """One that has no source. A document's INC-12 may be from another numbering, so the dates must agree too."""
    if not reading.about:
        return None
    named = or_(col(IncidentRow.id).in_(reading.about), col(IncidentRow.external_id).in_(reading.about))
    for incident in load_incidents(session, select(IncidentRow).where(named)):
        is_dated = reading.incident.started_at and incident.started_at
        agrees = (
            _apart(reading.incident, incident) <= MENTIONED_WITHIN
            if is_dated
            else incident.title in reading.incident.title
        )
        kinds = origins.kinds_of(incident.id)
        if (
            agrees
            and DOCUMENT not in kinds
            and (incident.external_id in reading.about or not kinds or incident.title in reading.incident.title)
        ):
            return incident
    return None


def _apart(incoming: NewIncident, stored: Incident) -> timedelta:
    return abs(incoming.started_at - stored.started_at) if incoming.started_at and stored.started_at else timedelta()
