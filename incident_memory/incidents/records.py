"""Finding and reading incidents."""

from collections.abc import Collection, Sequence
from operator import attrgetter
from typing import Any

from sqlalchemy import Select, bindparam
from sqlmodel import Session, col, select

from incident_memory.errors import ConflictError, InvalidInputError, NotFoundError
from incident_memory.incidents.action_items import action_items_of
from incident_memory.model.base import storable
from incident_memory.model.incident import Incident
from incident_memory.model.phrasing import shortened
from incident_memory.store import bookkeeping
from incident_memory.store.masking import as_read
from incident_memory.store.tables.bookkeeping import TombstoneRow
from incident_memory.store.tables.incidents import IncidentRow, MergeRow

SERIES = "INC"
_COLUMNS = (Incident.model_fields | Incident.model_computed_fields).keys() - {"action_items"}
_columns_of = attrgetter(*_COLUMNS)
_BY_IDS = select(IncidentRow).where(col(IncidentRow.id).in_(bindparam("ids")))


def get_incident(session: Session, reference: str) -> Incident:
    """By our id, following merges; failing that, by the id its source gave it."""
    reference = storable(reference).strip()
    own: str | None = reference.upper()
    while own:
        if row := session.get(IncidentRow, own):
            return _with_items(session, [row])[0]
        tombstone = session.get(TombstoneRow, own)
        own = tombstone.merged_into if tombstone else None
    absorbing = col(IncidentRow.id).in_(select(MergeRow.incident_id).where(MergeRow.external_id == reference))
    rows = (
        session.exec(select(IncidentRow).where(IncidentRow.external_id == reference).limit(5)).all()
        or session.exec(select(IncidentRow).where(absorbing).limit(5)).all()
    )
    if len(rows) > 1:
        raise InvalidInputError(
            f'"{reference}" is the external id of {", ".join(r.id for r in rows)}; name one of those'
        )
    if not rows:
        raise NotFoundError(f'there is no incident "{shortened(reference, 80)}"; `incident list` shows the ids')
    return _with_items(session, rows)[0]


def get_unmerged(session: Session, reference: str) -> Incident:
    """For a call that destroys something, which must not reach the incident that this one was merged into."""
    found = get_incident(session, reference)
    if was_merged(found, reference):
        raise ConflictError(
            f"{shortened(reference.strip(), 80)} was merged into {found.id}, so nothing was changed. "
            f"Name {found.id} if you mean both"
        )
    return found


def was_merged(found: Incident, reference: str) -> bool:
    return found.id != reference.strip().upper() and found.external_id != reference.strip()


def get_incidents(session: Session, incident_ids: Collection[str]) -> dict[str, Incident]:
    """Those of the ids that exist."""
    return {incident.id: incident for incident in load_incidents(session, _BY_IDS, ids=list(incident_ids))}


def load_incidents(session: Session, wanted: Select[Any], **parameters: Any) -> list[Incident]:
    """`wanted` selects whole rows, and no more than one query can name."""
    # Plain rows, since building mapped objects would be a third of the time that indexing takes.
    session.flush()
    rows = session.connection().execute(wanted, parameters).all()
    return _with_items(session, rows) if rows else []


def _with_items(session: Session, rows: Sequence[Any]) -> list[Incident]:
    items = action_items_of(session, [row.id for row in rows])
    fields = (as_read(session, dict(zip(_COLUMNS, _columns_of(row), strict=True))) for row in rows)
    return [Incident(**each, action_items=items[each["id"]]) for each in fields]


def ids_leading_to(session: Session, incident_id: str) -> list[str]:
    """Its own, and those of the incidents that were merged into it."""
    ids = [incident_id]
    for each in ids:
        ids += set(session.exec(select(TombstoneRow.id).where(TombstoneRow.merged_into == each))) - set(ids)
    return ids


def free_id(session: Session, wanted: str | None) -> str:
    """The wanted id if it is of our form and was never used here, otherwise the next one."""
    return bookkeeping.free_id(session, IncidentRow, SERIES, wanted)


def changed_since(session: Session, revision: int) -> bool:
    """Whether any incident was written or deleted after that revision."""
    tables = (IncidentRow, TombstoneRow)
    return any(session.exec(select(each.id).where(each.revision > revision).limit(1)).first() for each in tables)


def deleted_since(session: Session, revision: int) -> list[str]:
    return list(session.exec(select(TombstoneRow.id).where(TombstoneRow.revision > revision)))
