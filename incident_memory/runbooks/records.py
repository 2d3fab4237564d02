"""Creating, finding and changing runbooks. Writes need a `Database.write` session."""

from collections.abc import Collection
from datetime import datetime, timedelta
from pathlib import PurePath
from uuid import uuid4

from sqlmodel import Session, col, delete, select

from incident_memory.errors import InvalidInputError, NotFoundError
from incident_memory.model.base import storable
from incident_memory.model.masking import masked
from incident_memory.model.phrasing import shortened
from incident_memory.model.runbook import NewRunbook, Runbook
from incident_memory.store import bookkeeping
from incident_memory.store.database import writing_revision
from incident_memory.store.tables.bookkeeping import TombstoneRow
from incident_memory.store.tables.runbooks import RunbookRow
from incident_memory.store.tables.search import EmbeddingRow

SERIES = "RB"


def create_runbook(session: Session, new: NewRunbook, *, now: datetime) -> Runbook:
    runbook = Runbook(**dict(new), id=free_id(session), uid=uuid4().hex, created_at=now, updated_at=now)
    return save_runbook(session, runbook)


def rewrite_runbook(session: Session, runbook: Runbook, new: NewRunbook, *, now: datetime) -> Runbook:
    """Replace its text and keep its id, and with that its rating. Nothing is written when nothing differs."""
    changed = runbook.model_copy(update=dict(masked(new)))
    if changed != runbook:
        changed = changed.model_copy(update={"updated_at": max(now, runbook.updated_at + timedelta.resolution)})
        save_runbook(session, changed)
    return changed


def save_runbook(session: Session, runbook: Runbook) -> Runbook:
    runbook = masked(runbook)
    session.merge(RunbookRow(**dict(runbook), revision=writing_revision(session)))
    return runbook


def remove_runbook(session: Session, runbook: Runbook) -> None:
    """Only for one that has no outcomes."""
    session.exec(delete(RunbookRow).where(col(RunbookRow.id) == runbook.id))
    session.exec(delete(EmbeddingRow).where(col(EmbeddingRow.record_id) == runbook.id))
    session.add(TombstoneRow(id=runbook.id, revision=writing_revision(session)))


def get_runbook(session: Session, reference: str) -> Runbook:
    """By id; failing that, by its exact title or its file's name, in any letter case."""
    reference = storable(reference).strip()
    if row := session.get(RunbookRow, reference.upper()):
        return runbook_of(row)
    names = session.exec(select(RunbookRow.id, RunbookRow.title, RunbookRow.source))
    found = [runbook_id for runbook_id, title, source in names if reference.casefold() in _names(title, source)]
    if len(found) > 1:
        raise InvalidInputError(f'"{reference}" could be {", ".join(found[:5])}; name one of those')
    if not found:
        raise NotFoundError(f'there is no runbook "{shortened(reference, 80)}"; `runbook list` shows the ids')
    return get_runbook(session, found[0])


def get_runbooks(session: Session, runbook_ids: Collection[str] | None = None) -> dict[str, Runbook]:
    """Those of the ids that exist, or every runbook."""
    wanted = select(RunbookRow)
    if runbook_ids is not None:
        wanted = wanted.where(col(RunbookRow.id).in_(runbook_ids))
    return {row.id: runbook_of(row) for row in session.exec(wanted)}


def runbook_of(row: RunbookRow) -> Runbook:
    return Runbook(**{name: getattr(row, name) for name in Runbook.model_fields})


def free_id(session: Session, wanted: str | None = None) -> str:
    return bookkeeping.free_id(session, RunbookRow, SERIES, wanted)


def _names(title: str, source: str | None) -> set[str]:
    names = [title, source, PurePath(source).name, PurePath(source).stem] if source else [title]
    return {name.casefold() for name in names}
