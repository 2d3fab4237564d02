"""What routes and pages share: the memory, who is calling, and how a refusal is documented."""

import asyncio
from collections.abc import Callable
from contextvars import copy_context
from typing import Annotated, Any

from fastapi import Depends, Request
from pydantic import BaseModel

from incident_memory.errors import ConflictError
from incident_memory.memory import IncidentMemory
from incident_memory.model.access import Caller


async def _memory(request: Request) -> IncidentMemory:
    memory: IncidentMemory = request.app.state.memory
    return memory


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


Memory = Annotated[IncidentMemory, Depends(_memory)]
Who = Annotated[Caller, Depends(_caller)]


async def in_search_queue(request: Request, search: Callable[[], str]) -> str:
    """A crowd of searches waits here, and leaves the server's other threads to alerts and writes."""
    return await asyncio.get_running_loop().run_in_executor(request.app.state.searchers, copy_context().run, search)


async def lasting_store(request: Request) -> None:
    if request.app.state.temporary:
        raise ConflictError(
            "nothing was imported: this is the demo, whose store is deleted when it stops. "
            "Start a real store with `incident-memory serve`, and import there"
        )


class Refusal(BaseModel):
    detail: str


_MEANINGS = {
    401: "The token or signature is missing or wrong.",
    403: "The caller may not do this.",
    404: "No record has that id.",
    409: "It contradicts what is stored.",
    413: "The body is too large.",
    429: "Too many such requests are running.",
    422: "A field is wrong; `detail` names it.",
    502: "An outside service failed.",
    503: "The store cannot be used just now.",
}


def refusals(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Refusal, "description": _MEANINGS[status]} for status in statuses}


def signed_body(media_type: str) -> dict[str, Any]:
    return {"requestBody": {"content": {media_type: {"schema": {"type": "object"}}}}, "security": []}
