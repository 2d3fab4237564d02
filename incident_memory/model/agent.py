"""What an agent did to an incident."""

from typing import Any

from pydantic import Field

from incident_memory.model.base import Value
from incident_memory.model.ledger import Verification
from incident_memory.model.trace import Trace


class ToolUse(Value):
    tool: str
    arguments: dict[str, Any]
    refused: bool
    result: str


class AgentRun(Value):
    incident_id: str
    state: str
    finished: bool
    failed: bool = Field(description="The model failed, or the script did not reach the end.")
    report: str
    calls: list[ToolUse]
    ledger: Verification
    trace: Trace | None
