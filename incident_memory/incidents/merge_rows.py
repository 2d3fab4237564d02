"""Moves what refers to an absorbed incident, keeps a note of it, and moves it back."""

from datetime import datetime
from typing import Any

from sqlalchemy import Column
from sqlmodel import Session, SQLModel, col, delete, select, update

from incident_memory.errors import ConflictError, NotFoundError
from incident_memory.incidents.records import get_incident
from incident_memory.model.incident import EditLog, ExportedIncident, Incident, IncidentBrief
from incident_memory.model.merge import Absorbed
from incident_memory.model.phrasing import shortened
from incident_memory.store.database import batched
from incident_memory.store.tables.incidents import IncidentRow, MergeRow
from incident_memory.store.tables.search import MarkRow


def snapshot(incident: Incident, log: EditLog) -> dict[str, Any]:
    return incident.model_dump(mode="json") | {"edit_log": log.model_dump()}


def move_references(session: Session, kept_id: str, gone: Incident, now: datetime, **records: dict[str, Any]) -> None:
    """Of every table that refers to an incident. `records` are the `MergeRow`'s three."""
    session.flush()
    moved = {_name(column): _repoint(session, column, kept_id, gone.id) for column in _references()}
    itself = (col(MarkRow.precedent_id) == kept_id, col(MarkRow.incident_id) == kept_id)
    marks = [mark.model_dump(mode="json") for mark in session.exec(select(MarkRow).where(*itself))]
    session.exec(delete(MarkRow).where(*itself))
    fields = {"uid": gone.uid, "incident_id": kept_id, "absorbed_id": gone.id, "external_id": gone.external_id}
    session.merge(MergeRow.model_validate(fields | records | {"moved": moved, "marks": marks, "merged_at": now}))


def move_back(session: Session, merge: MergeRow, restored_id: str) -> None:
    kept = {"precedent_id": merge.incident_id, "incident_id": merge.incident_id}
    session.add_all(MarkRow.model_validate(mark | kept) for mark in merge.marks)
    session.delete(merge)
    session.flush()
    for column in _references():
        for some in batched(merge.moved.get(_name(column), [])):
            still = (column.table.columns["uid"].in_(some), column == merge.incident_id)
            session.connection().execute(update(column.table).where(*still).values({column.name: restored_id}))


def undoable_merges(session: Session, kept: Incident) -> list[MergeRow]:
    """The latest first. Those that an absorbed incident brought along wait until it stands alone again."""
    rows = select(MergeRow).where(MergeRow.incident_id == kept.id).order_by(col(MergeRow.merged_at).desc())
    return [row for row in session.exec(rows) if row.kept["uid"] == kept.uid]


def absorbed_by(session: Session, kept: Incident) -> list[Absorbed]:
    return [
        Absorbed(incident=IncidentBrief.of(ExportedIncident(**row.absorbed)), merged_at=row.merged_at)
        for row in undoable_merges(session, kept)
    ]


def merge_to_undo(session: Session, absorbed: str, kept: str | None) -> MergeRow:
    holder = get_incident(session, kept or absorbed)
    wanted = absorbed.strip()
    for row in undoable_merges(session, holder):
        if wanted.upper() == row.absorbed_id or wanted == row.external_id:
            return row
    for row in session.exec(select(MergeRow).filter_by(incident_id=holder.id, absorbed_id=wanted.upper())):
        raise ConflictError(f"{row.absorbed_id} came with {row.kept['id']}; undo the merge of that one first")
    raise NotFoundError(f'{holder.id} has no merge of "{shortened(wanted, 80)}" that can be undone')


def _references() -> list[Column[str]]:
    keys = (key for table in SQLModel.metadata.sorted_tables for key in table.foreign_keys)
    return [key.parent for key in keys if key.column.table.name == IncidentRow.__tablename__]


def _name(column: Column[str]) -> str:
    return f"{column.table.name}.{column.name}"


def _repoint(session: Session, column: Column[str], kept_id: str, gone_id: str) -> list[str]:
    """Where an incident can have only one such row, which is a derived one, that of the kept incident stays."""
    connection, table = session.connection(), column.table
    is_only = list(table.primary_key) == [column]
    if is_only and connection.execute(select(column).where(column == kept_id)).first():
        connection.execute(delete(table).where(column == gone_id))
    uids = [] if is_only else list(connection.scalars(select(table.columns["uid"]).where(column == gone_id)))
    connection.execute(update(table).where(column == gone_id).values({column.name: kept_id}))
    return uids
