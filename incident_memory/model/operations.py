"""What an operator is told about an installation."""

from enum import StrEnum

from pydantic import Field

from incident_memory.model.base import Value
from incident_memory.model.ledger import Redactions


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


class MaskedRow(Value):
    table: str
    record: str = Field(description="The incident that the row belongs to, or else the row's own key.")
    columns: list[str]


class ScrubReport(Value):
    dry_run: bool
    secrets: int = Field(description="How many different ones were found.")
    masked: list[MaskedRow]
    ledger: Redactions
    copies: list[str] = Field([], description="Files that a migration left beside the store. They hold the raw text.")
    notices: list[str] = []
