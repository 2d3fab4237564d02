"""Runs an agent on one incident, and verifies the ledger that it leaves."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any

from mcp import Client

from incident_memory.errors import InvalidInputError
from incident_memory.llm.choice import ModelError, why_no_model
from incident_memory.mcp_server.client import ToolClient
from incident_memory.mcp_server.script import follow_script
from incident_memory.mcp_server.server import create_server
from incident_memory.memory import IncidentMemory
from incident_memory.model.agent import AgentRun, ToolUse
from incident_memory.model.trace import Trace

if TYPE_CHECKING:
    from incident_memory.llm.models import Models

Watcher = Callable[[ToolUse], None]


def run_scripted(memory: IncidentMemory, incident: str, watcher: Watcher) -> AgentRun:
    incident_id = memory.live.state(incident).incident_id
    return _run(memory, *asyncio.run(_connected(memory, incident_id, "scripted agent", watcher, follow_script)))


def run_with_model(memory: IncidentMemory, incident: str, watcher: Watcher) -> AgentRun:
    """If the model fails, the steps that it took stand, and the run says why it stopped."""
    incident_id = memory.live.state(incident).incident_id
    if reason := why_no_model(memory.settings):
        raise InvalidInputError(f"{reason}. `agent --offline` shows a scripted run")
    from incident_memory.llm.models import with_models
    from incident_memory.mcp_server.pilot import pilot

    async def work(models: "Models") -> tuple[ToolClient, str, Trace, bool]:
        failures = []

        async def policy(client: ToolClient) -> str:
            try:
                return await pilot(models, client)
            except ModelError as error:
                failures.append(error)
                return f"Stopped because {error}."

        return *await _connected(memory, incident_id, "agent", watcher, policy), models.trace(), bool(failures)

    return _run(memory, *with_models(memory.settings, work))


async def _connected(
    memory: IncidentMemory,
    incident_id: str,
    actor: str,
    watcher: Watcher,
    policy: Callable[[ToolClient], Coroutine[Any, Any, str]],
) -> tuple[ToolClient, str]:
    async with Client(create_server(memory, actor)) as connection:
        client = ToolClient(connection, incident_id, watcher)
        return client, await policy(client)


def _run(
    memory: IncidentMemory, client: ToolClient, report: str, trace: Trace | None = None, failed: bool = False
) -> AgentRun:
    standing = memory.live.state(client.incident_id)
    return AgentRun(
        incident_id=standing.incident_id,
        state=standing.state,
        finished=standing.finished,
        failed=failed or not (trace or standing.finished),
        report=report,
        calls=client.calls,
        ledger=memory.ledger.verify(standing.incident_id),
        trace=trace,
    )
