"""An incident is one row. Its lists are only ever read and written with it, so they are JSON columns."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, Index
from sqlmodel import Field, SQLModel


class IncidentRow(SQLModel, table=True):
    __tablename__ = "incident"
    # On PostgreSQL the migration makes this a hash index. Saying so here would load that dialect for every command.
    __table_args__ = (Index("ix_incident_external_id", "external_id"),)

    id: str = Field(primary_key=True)
    uid: str = Field(unique=True)
    external_id: str | None
    source: str | None
    title: str
    description: str
    service: str | None
    severity: str | None
    severity_raw: str | None
    error_signature: str | None
    status: str
    started_at: datetime | None = Field(index=True)
    resolved_at: datetime | None
    impact: str | None
    fix: str | None
    root_causes: list[str] = Field(sa_type=JSON)
    timeline: list[dict[str, Any]] = Field(sa_type=JSON)
    action_items: list[dict[str, Any]] = Field(sa_type=JSON)
    responders: list[dict[str, Any]] = Field(sa_type=JSON)
    chat: list[dict[str, Any]] = Field(sa_type=JSON)
    logs: list[dict[str, Any]] = Field(sa_type=JSON)
    links: list[str] = Field(sa_type=JSON)
    labels: list[str] = Field(sa_type=JSON)
    created_at: datetime
    updated_at: datetime
    revision: int = Field(sa_type=BigInteger, index=True)
