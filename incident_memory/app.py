"""Assembles the faces into one application."""

from importlib.metadata import version

from fastapi import FastAPI

from incident_memory.api import routes
from incident_memory.api.failures import answer_failures
from incident_memory.memory import IncidentMemory


def create_app(memory: IncidentMemory) -> FastAPI:
    # FastAPI's documentation pages load scripts from a CDN, so only the OpenAPI document itself is served.
    app = FastAPI(title="Incident Memory", version=version("incident-memory"), docs_url=None, redoc_url=None)
    app.state.memory = memory
    answer_failures(app)
    app.include_router(routes.router)
    return app
