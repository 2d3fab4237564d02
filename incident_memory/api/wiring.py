"""What every route shares: the memory, and how a refusal is documented."""

from typing import Annotated, Any

from fastapi import Depends, Request
from pydantic import BaseModel

from incident_memory.memory import IncidentMemory


class Refusal(BaseModel):
    detail: str


_MEANINGS = {
    400: "The body cannot be decoded.",
    404: "No record has that id.",
    409: "It contradicts what is stored.",
    422: "A field is wrong; `detail` names it.",
    502: "An outside service failed.",
    503: "The store cannot be used just now.",
}


def refusals(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Refusal, "description": _MEANINGS[status]} for status in statuses}


async def _memory(request: Request) -> IncidentMemory:
    memory: IncidentMemory = request.app.state.memory
    return memory


Memory = Annotated[IncidentMemory, Depends(_memory)]
