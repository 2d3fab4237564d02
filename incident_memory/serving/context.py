"""What a route or a page is given: the memory, and who is calling."""

from typing import Annotated

from fastapi import Depends, Request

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
