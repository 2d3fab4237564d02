"""What an operator is told about an installation."""

from enum import StrEnum

from incident_memory.model.base import Value


class Health(StrEnum):
    OK = "ok"
    OFF = "off"
    WARNING = "warning"
    FAILED = "failed"


Finding = tuple[Health, str] | tuple[Health, str, str]
"""How it stands, what was found, and what to do."""


class Check(Value):
    name: str
    status: Health
    detail: str
    fix: str | None = None


class SearchStatus(Value):
    incidents: int
    runbooks: int
    unembedded: int
    why_no_model: str | None
