"""Passage vectors in the store: tagged with their model and their text, so that each is computed once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sqlmodel import Session, col, select

from incident_memory.search.embedding.model import Embedder
from incident_memory.search.text.document import Document
from incident_memory.search.text.passages import passages
from incident_memory.store.database import Database, writing_revision
from incident_memory.store.tables.bookkeeping import TombstoneRow
from incident_memory.store.tables.search import EmbeddingRow


def stored_vectors(session: Session, model: str, documents: Sequence[Document]) -> dict[str, NDArray[np.int8]]:
    """The vectors of those documents whose text has not changed since."""
    digests = {document.id: document.digest for document in documents}
    wanted = select(EmbeddingRow.record_id, EmbeddingRow.digest, EmbeddingRow.vectors)
    rows = session.exec(wanted.where(col(EmbeddingRow.record_id).in_(digests), EmbeddingRow.model == model))
    return {record_id: unpack(packed) for record_id, digest, packed in rows if digests[record_id] == digest}


def embed_documents(database: Database, embedder: Embedder, documents: Sequence[Document], *, patient: bool) -> None:
    """Compute and store what is missing. An identical text, embedded here or by another process, is reused."""
    digests = [document.digest for document in documents]
    with database.read() as session:
        known = {digest: packed for digest in set(digests) if (packed := _packed_for(session, embedder.name, digest))}
    new = {d: passages(doc.title, doc.body) for doc, d in zip(documents, digests, strict=True) if d not in known}
    known |= {digest: pack(np.array([embedder.embed(text) for text in texts])) for digest, texts in new.items()}
    with database.write(patient=patient) as session:
        record_ids = [document.id for document in documents]
        deleted = set(session.exec(select(TombstoneRow.id).where(col(TombstoneRow.id).in_(record_ids))))
        for record_id, digest in zip(record_ids, digests, strict=True):
            if record_id not in deleted:
                names = {"record_id": record_id, "model": embedder.name}
                session.merge(
                    EmbeddingRow(**names, digest=digest, vectors=known[digest], revision=writing_revision(session))
                )


def pack(vectors: NDArray[np.float32]) -> bytes:
    """The width in two bytes, then one byte a number. Only direction matters, so each vector uses the full range."""
    scaled = np.rint(127 * vectors / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9))
    return int(vectors.shape[1]).to_bytes(2) + bytes(scaled.astype(np.int8).tobytes())


def unpack(packed: bytes) -> NDArray[np.int8]:
    return np.frombuffer(packed, np.int8, offset=2).reshape(-1, int.from_bytes(packed[:2]))


def _packed_for(session: Session, model: str, digest: int) -> bytes | None:
    alike = select(EmbeddingRow.vectors).where(EmbeddingRow.digest == digest, EmbeddingRow.model == model)
    return session.exec(alike.limit(1)).first()
