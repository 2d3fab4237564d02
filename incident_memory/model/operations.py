"""What an operator is told about an installation."""

from enum import StrEnum

from incident_memory.model.base import Value


class IfMissing(StrEnum):
    """What opening a store does where there is none."""

    CREATE = "create"
    REFUSE = "refuse"
    EMPTY = "empty"
    """Create nothing: read as an empty store, and refuse to keep a write."""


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
