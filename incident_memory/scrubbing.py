"""Masks every text that a store holds, in short transactions, so that its servers can keep running."""

from typing import Any

from sqlalchemy import ColumnElement, Table, select, update
from sqlmodel import Session, SQLModel, col, delete

from incident_memory.incidents.remasking import mask_origins
from incident_memory.ledger.chains import LedgerWriter, read_chains
from incident_memory.ledger.redaction import SCRUB, Redactor, with_secrets_masked
from incident_memory.model.base import Progress
from incident_memory.model.imports import digest_of
from incident_memory.model.ledger import Redactions
from incident_memory.model.masking import masking_report
from incident_memory.model.operations import MaskedRow, ScrubReport
from incident_memory.model.service import service_key
from incident_memory.search.marks import text_key
from incident_memory.store.database import BATCH, Database, batched, writing_revision
from incident_memory.store.masking import CHAINED, UNSCRUBBED, masked_columns, text_columns
from incident_memory.store.tables.bookkeeping import StateRow
from incident_memory.store.tables.incidents import IncidentRow
from incident_memory.store.tables.search import EmbeddingRow

_ROWS_A_WRITE = 100
Key = dict[str, Any]


def scrub(database: Database, ledger: LedgerWriter, progress: Progress, *, dry_run: bool) -> ScrubReport:
    tables = [table for table in SQLModel.metadata.sorted_tables if table.name not in CHAINED and text_columns(table)]
    with masking_report() as secrets:
        found = {}
        for done, table in enumerate(tables, 1):
            found[table] = _rows_with_secrets(database, table)
            progress("Reading tables", done, len(tables))
        redactions = _scrub_ledger(database, Redactor(ledger, SCRUB, with_secrets_masked), dry_run=dry_run)
        if not dry_run:
            for table, rows in found.items():
                for batch in batched(rows, _ROWS_A_WRITE):
                    with database.write() as session:
                        for key, _ in batch:
                            _mask_row(session, table, key)
    if not (dry_run or redactions.left):
        with database.write() as session:
            session.exec(delete(StateRow).where(col(StateRow.name) == UNSCRUBBED))
        database.is_unscrubbed = False
    masked = [row for rows in found.values() for _, row in rows]
    return ScrubReport(dry_run=dry_run, secrets=len(secrets), masked=masked, ledger=redactions)


def _rows_with_secrets(database: Database, table: Table) -> list[tuple[Key, MaskedRow]]:
    found = []
    wanted = (
        column
        for column in table.columns
        if column.name in text_columns(table) or column.primary_key or column.foreign_keys
    )
    with database.read() as session:
        for row in session.connection().execute(select(*wanted).execution_options(yield_per=BATCH)).mappings():
            if changed := masked_columns(table, row):
                key = {column.name: row[column.name] for column in table.primary_key}
                record = row.get("incident_id") or row.get("precedent_id") or " ".join(map(str, key.values()))
                found.append((key, MaskedRow(table=table.name, record=record, columns=list(changed))))
    return found


def _scrub_ledger(database: Database, redactor: Redactor, *, dry_run: bool) -> Redactions:
    with database.read() as session:
        names = [chain.chain for chain in read_chains(session) if redactor.changes(chain)]
    redactions = Redactions()
    for batch in batched(names, _ROWS_A_WRITE):
        with database.read() if dry_run else database.write() as session:
            redactions += redactor.store(session, read_chains(session, batch), dry_run=dry_run)
    return redactions


def _mask_row(session: Session, table: Table, key: Key) -> None:
    """As it is by now. Its `updated_at` stays, since nobody edited it."""
    same: list[ColumnElement[bool]] = [table.columns[name] == value for name, value in key.items()]
    row = session.connection().execute(select(table).where(*same)).mappings().first()
    if not (row and (changes := masked_columns(table, row))):
        return
    if table.name in ("incident", "action_item"):
        _remask_incident(session, row.get("incident_id") or row["id"])
    elif table.name == "runbook":
        session.exec(delete(EmbeddingRow).where(col(EmbeddingRow.record_id) == row["id"]))
    # Masking would make two unique values one.
    changes |= {name: digest_of(row[name]) for name in changes if table.columns[name].unique}
    now = dict(row) | changes
    derived = {
        "service_key": service_key(now.get("service")),
        "text_key": text_key(now.get("text") or ""),
        "revision": writing_revision(session),
    }
    changes |= {name: value for name, value in derived.items() if name in table.columns}
    session.connection().execute(update(table).where(*same).values(changes))


def _remask_incident(session: Session, incident_id: str) -> None:
    mask_origins(session, incident_id)
    session.exec(delete(EmbeddingRow).where(col(EmbeddingRow.record_id) == incident_id))
    session.exec(
        update(IncidentRow).where(col(IncidentRow.id) == incident_id).values(revision=writing_revision(session))
    )
