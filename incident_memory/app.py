"""Assembles the faces into one application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from importlib.metadata import version

from fastapi import FastAPI

from incident_memory.api import (
    changes,
    health,
    imports,
    incidents,
    postmortems,
    review,
    runbooks,
    search,
    steps,
    tickets,
    triage,
    webhooks,
)
from incident_memory.mcp_server.server import create_server, http_route
from incident_memory.memory import IncidentMemory
from incident_memory.serving import heap
from incident_memory.serving.context import refusals
from incident_memory.serving.front import put_in_front
from incident_memory.serving.workers import Workers, on_its_own_core, when_on_duty
from incident_memory.slack import routes, socket_mode
from incident_memory.web.site import add_pages


def create_app(
    memory: IncidentMemory, *, loopback_only: bool = True, temporary: bool = False, workers: Workers | None = None
) -> FastAPI:
    """A `temporary` store is deleted when the server stops: its pages say so, and it takes no uploads."""
    memory.live.procedure()  # A faulty one stops the server here, and not at the first step of a night's incident.
    mcp = create_server(memory)

    @asynccontextmanager
    async def duties() -> AsyncIterator[None]:
        with memory.searches.maintained(), memory.jobs.working():
            async with socket_mode.listening(memory):
                yield

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        with on_its_own_core(workers) if workers else nullcontext(), memory.searches.kept_ready(), heap.trimming():
            async with when_on_duty(workers, duties) if workers else duties(), mcp.session_manager.run():
                yield

    # FastAPI's documentation pages load scripts from a CDN, so only the OpenAPI document itself is served.
    app = FastAPI(
        title="Incident Memory",
        version=version("incident-memory"),
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        # Or variables that were set for another program would send our requests to its collector.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.temporary = temporary
    put_in_front(app, memory, loopback_only=loopback_only, workers=workers)
    for subject in (
        search,
        incidents,
        runbooks,
        postmortems,
        imports,
        steps,
        triage,
        webhooks,
        changes,
        review,
        tickets,
    ):
        app.include_router(subject.router, prefix="/api/v1", responses=refusals(401, 403, 413, 422, 429, 503))
    app.include_router(routes.router)
    app.include_router(health.router)
    app.router.routes.append(http_route(mcp))
    add_pages(app)
    return app
