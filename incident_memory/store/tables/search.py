"""What the search keeps in the store: vectors that are costly to compute, responders' marks, and links."""

from datetime import datetime

from sqlalchemy import BigInteger
from sqlmodel import Field, SQLModel


class EmbeddingRow(SQLModel, table=True):
    """All passage vectors of one incident or runbook. `digest` names the text they were computed from."""

    __tablename__ = "embedding"

    record_id: str = Field(primary_key=True)
    model: str = Field(primary_key=True)
    digest: int = Field(sa_type=BigInteger, index=True)
    vectors: bytes
    revision: int = Field(sa_type=BigInteger, index=True)


class MarkRow(SQLModel, table=True):
    __tablename__ = "mark"

    uid: str = Field(primary_key=True)
    precedent_id: str = Field(foreign_key="incident.id", ondelete="CASCADE", index=True)
    incident_id: str | None = Field(foreign_key="incident.id", ondelete="CASCADE", index=True)
    same: bool
    text: str
    text_key: int = Field(sa_type=BigInteger, index=True)
    service: str | None
    actor: str | None
    marked_at: datetime


class SavedSearchRow(SQLModel, table=True):
    __tablename__ = "saved_search"

    id: str = Field(primary_key=True)
    digest: str = Field(index=True)
    text: str
    service: str
    severity: str
    expires_at: datetime = Field(index=True)
