"""Postmortem drafts. A row's text never changes: an edit is a new row."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON
from sqlmodel import Field, SQLModel


class DraftRow(SQLModel, table=True):
    """A version number is the row's place by `created_at`, so merged incidents' drafts fall into one sequence."""

    __tablename__ = "draft"

    uid: str = Field(primary_key=True)
    incident_id: str = Field(foreign_key="incident.id", ondelete="CASCADE", index=True)
    audience: str
    origin: str
    markdown: str
    refinement: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    baseline: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    logs_shown: str | None = None
    feedback: str | None = None
    actor: str | None = None
    created_at: datetime
    accepted_at: datetime | None = None
    accepted_by: str | None = None
