"""Passage vectors in the store: tagged with their model and their text, so that each is computed once."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import bindparam
from sqlmodel import Session, col, delete, insert, select

from incident_memory.search.embedding.model import Embedder
from incident_memory.search.text.document import Document
from incident_memory.search.text.passages import texts_to_embed
from incident_memory.store.database import Database, writing_revision
from incident_memory.store.tables.bookkeeping import TombstoneRow
from incident_memory.store.tables.search import EmbeddingRow

_OF_MODEL = col(EmbeddingRow.model) == bindparam("model")
_ALIKE = select(EmbeddingRow.vectors).where(EmbeddingRow.digest == bindparam("digest"), _OF_MODEL).limit(1)
_DELETE = delete(EmbeddingRow).where(col(EmbeddingRow.record_id).in_(bindparam("ids")), _OF_MODEL)


def stored_vectors(session: Session, model: str, digests: Mapping[str, int]) -> dict[str, NDArray[np.int8]]:
    """Of those records, where they were computed from the text with that digest."""
    wanted = select(EmbeddingRow.record_id, EmbeddingRow.digest, EmbeddingRow.vectors)
    rows = session.exec(wanted.where(col(EmbeddingRow.record_id).in_(digests), EmbeddingRow.model == model))
    return {record_id: unpack(packed) for record_id, digest, packed in rows if digests[record_id] == digest}


def embed_documents(database: Database, embedder: Embedder, documents: Sequence[Document], *, patient: bool) -> None:
    """Compute and store what is missing. An identical text, embedded here or by another process, is reused."""
    digests = [document.digest for document in documents]
    with database.read() as session:
        known = {digest: packed for digest in set(digests) if (packed := _packed_for(session, embedder.name, digest))}
    new = {d: texts_to_embed(doc) for doc, d in zip(documents, digests, strict=True) if d not in known}
    known |= {digest: pack(np.array([embedder.embed(text) for text in texts])) for digest, texts in new.items()}
    with database.write(patient=patient) as session:
        record_ids = [document.id for document in documents]
        deleted = set(session.exec(select(TombstoneRow.id).where(col(TombstoneRow.id).in_(record_ids))))
        stamp = {"model": embedder.name, "revision": writing_revision(session)}
        rows = [
            {"record_id": record_id, "digest": digest, "vectors": known[digest], **stamp}
            for record_id, digest in zip(record_ids, digests, strict=True)
            if record_id not in deleted
        ]
        if rows:
            session.connection().execute(_DELETE, {"ids": record_ids, "model": embedder.name})
            session.connection().execute(insert(EmbeddingRow), rows)


def pack(vectors: NDArray[np.float32]) -> bytes:
    """The width in two bytes, then one byte a number. Only direction matters, so each vector uses the full range."""
    scaled = np.rint(127 * vectors / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9))
    return int(vectors.shape[1]).to_bytes(2) + bytes(scaled.astype(np.int8).tobytes())


def unpack(packed: bytes) -> NDArray[np.int8]:
    return np.frombuffer(packed, np.int8, offset=2).reshape(-1, int.from_bytes(packed[:2]))


def _packed_for(session: Session, model: str, digest: int) -> bytes | None:
    return session.connection().execute(_ALIKE, {"digest": digest, "model": model}).scalar()
