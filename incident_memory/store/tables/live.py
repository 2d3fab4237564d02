"""Tables of the live incident."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, Index
from sqlmodel import Field, SQLModel


class AlertRow(SQLModel, table=True):
    """One firing of one alert. It holds digests and no text, so it outlives its incident and keeps that deleted."""

    __tablename__ = "alert"

    uid: str = Field(primary_key=True)
    incident_id: str | None = Field(default=None, foreign_key="incident.id", ondelete="SET NULL", index=True)
    family: str = Field(index=True)
    """Its name and service."""
    episode: str | None = Field(default=None, index=True)
    """The alerts that overlap in time. An incident has several when a person merged them."""
    fingerprint: str = Field(index=True)
    sender_group: str
    severity: str | None
    started_at: datetime
    until: datetime | None = None
    """Its end; if that never came, the last moment it is known to have fired; null while it fires."""
    ended: bool = False
    among_others: bool = False
    """The sender cut off the rest of its group, whose state is unknown."""
    heard_at: datetime


class HeldNoteRow(SQLModel, table=True):
    """A note that came before its incident."""

    __tablename__ = "held_note"

    uid: str = Field(primary_key=True)
    source_key: str = Field(index=True)
    at: datetime | None
    text: str
    heard_at: datetime


class JobRow(SQLModel, table=True):
    """Slow work that must survive a restart. The row stays when it is done, so that it is never queued twice."""

    __tablename__ = "job"
    __table_args__ = (Index(None, "kind", "due_at"),)

    kind: str = Field(primary_key=True)
    key: str = Field(primary_key=True)
    payload: dict[str, Any] = Field(sa_type=JSON)
    progress: dict[str, Any] = Field(sa_type=JSON)
    """What its handler has reported so far, for whoever waits."""
    due_at: datetime | None
    """When it may next be claimed, which for a claimed job is the end of its lease; null once it is over."""
    attempts: int = 0
    holder: str | None = None
    error: str | None = None


class OnePagerRow(SQLModel, table=True):
    """An incident's latest triage, with the digests of what was last sent to Slack and to PagerDuty."""

    __tablename__ = "one_pager"

    incident_id: str = Field(primary_key=True, foreign_key="incident.id", ondelete="CASCADE")
    page: dict[str, Any] = Field(sa_type=JSON)
    sent: dict[str, str] = Field(sa_type=JSON)
