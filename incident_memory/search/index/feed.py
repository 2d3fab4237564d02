"""Reads one kind of record from the store for the index: what changed since a revision, with its stored vectors."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from sqlmodel import Session, col, select

from incident_memory.incidents.records import get_incidents
from incident_memory.model.runbook import Runbook
from incident_memory.search.embedding.vectors import stored_vectors
from incident_memory.search.index.segment import EmbeddedDocument
from incident_memory.search.text.document import Document, incident_document, incident_text, runbook_document
from incident_memory.store.tables.bookkeeping import TombstoneRow
from incident_memory.store.tables.incidents import IncidentRow
from incident_memory.store.tables.runbooks import RunbookRow
from incident_memory.store.tables.search import EmbeddingRow

BATCH = 500


@dataclass(frozen=True)
class Feed:
    noun: str
    table: type[IncidentRow] | type[RunbookRow]
    load: Callable[[Session, Collection[str]], Mapping[str, Any]]
    document_of: Callable[[Any], Document]
    text_of: Callable[[Any], Document]
    """Quicker, for embedding: only what `texts_to_embed` reads need be there."""

    def written_ids(self, session: Session, since: int) -> set[str]:
        """After that revision."""
        return set(session.exec(select(col(self.table.id)).where(self.table.revision > since)))

    def embedded_ids(self, session: Session, since: int, model: str) -> set[str]:
        own = col(self.table.id)
        embedded = select(own).join(EmbeddingRow, col(EmbeddingRow.record_id) == own)
        return set(session.exec(embedded.where(EmbeddingRow.revision > since, EmbeddingRow.model == model)))

    def deleted_ids(self, session: Session, since: int) -> list[str]:
        return list(session.exec(select(TombstoneRow.id).where(TombstoneRow.revision > since)))

    def documents(self, session: Session, record_ids: Collection[str], *, text_only: bool = False) -> list[Document]:
        """In the order asked for, leaving out those that no longer exist."""
        found, read = self.load(session, record_ids), self.text_of if text_only else self.document_of
        return [read(found[record_id]) for record_id in record_ids if record_id in found]

    def entries(self, session: Session, record_ids: list[str], model: str | None) -> Iterator[list[EmbeddedDocument]]:
        for start in range(0, len(record_ids), BATCH):
            documents = self.documents(session, record_ids[start : start + BATCH])
            vectors = stored_vectors(session, model, {each.id: each.digest for each in documents}) if model else {}
            yield [EmbeddedDocument(document, vectors.get(document.id)) for document in documents]


def _runbooks(session: Session, runbook_ids: Collection[str]) -> dict[str, Runbook]:
    rows = session.exec(select(RunbookRow).where(col(RunbookRow.id).in_(runbook_ids)))
    runbooks = (Runbook.model_validate(row, from_attributes=True) for row in rows)
    return {each.id: each for each in runbooks if not each.state.is_retired}


INCIDENTS = Feed("incident", IncidentRow, get_incidents, incident_document, incident_text)
RUNBOOKS = Feed("runbook", RunbookRow, _runbooks, runbook_document, runbook_document)
