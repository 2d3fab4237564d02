"""Puts the guard, the limits and the observer in front of an application."""

from concurrent.futures import ThreadPoolExecutor

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from incident_memory.errors import IncidentMemoryError, invalid_input
from incident_memory.memory import IncidentMemory
from incident_memory.model.masking import masking_report
from incident_memory.serving.guard import AccessCheck
from incident_memory.serving.limits import Limits
from incident_memory.serving.observer import Observer
from incident_memory.serving.refusal import refusal, status_of
from incident_memory.serving.workers import Workers


def put_in_front(app: FastAPI, memory: IncidentMemory, *, loopback_only: bool, workers: Workers | None) -> None:
    app.state.memory = memory
    # One search has the model while another has the interpreter. Over a network, others wait for the store.
    app.state.searchers = ThreadPoolExecutor(2 if memory.operations.is_a_file else 5, "search")
    app.state.metrics = counted = CollectorRegistry()
    ProcessCollector(registry=app.state.metrics)
    if workers:
        # Each worker counts into a file, and whichever is asked adds them up.
        counted = CollectorRegistry()
        MultiProcessCollector(app.state.metrics, str(workers.folder))  # type: ignore[no-untyped-call]
    # The last added is the first to see a request: no body is read for a caller who is turned away.
    app.add_middleware(MaskingReport)
    app.add_middleware(Limits, workers=workers.number if workers else 1)
    app.add_middleware(AccessCheck, memory=memory, loopback_only=loopback_only)
    app.add_middleware(Observer, registry=counted)

    @app.exception_handler(IncidentMemoryError)
    async def expected(request: Request, error: IncidentMemoryError) -> Response:
        return refusal(request, status_of(error), str(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        problems = [problem | {"loc": _field(problem["type"], problem["loc"])} for problem in error.errors()]
        for problem in problems:
            # A validator's exception and its frames refer to each other, which would keep the parsed body in memory.
            problem.get("ctx", {}).clear()
        return refusal(request, 422, str(invalid_input(problems)))

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> Response:
        # FastAPI answers 400 to a body that it cannot decode; to us that is one more kind of wrong input.
        response = refusal(request, 422 if error.status_code == 400 else error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response


class MaskingReport:
    """Says in a header how many secrets a request's writes have masked."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def reporting(message: Message) -> None:
            if found and message["type"] == "http.response.start":
                MutableHeaders(scope=message)["X-Secrets-Masked"] = str(len(found))
            await send(message)

        with masking_report() as found:
            await self._app(scope, receive, reporting)


def _field(kind: str, location: tuple[str | int, ...]) -> tuple[str | int, ...]:
    """FastAPI puts `body`, `query` or the like before the field's name, and a character position after bad JSON."""
    return location[1:] if len(location) > 1 and kind != "json_invalid" else location[:1]
