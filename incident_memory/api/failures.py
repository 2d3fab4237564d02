"""Every expected failure becomes a status and `{"detail": "one sentence"}`."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from incident_memory import errors
from incident_memory.model.base import storable

_STATUSES = {errors.NotFoundError: 404, errors.ConflictError: 409, errors.ServiceError: 502, errors.StoreError: 503}


def status_of(error: errors.IncidentMemoryError) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)


def answer_failures(app: FastAPI) -> None:
    @app.exception_handler(errors.IncidentMemoryError)
    async def expected(_request: Request, error: errors.IncidentMemoryError) -> JSONResponse:
        return JSONResponse({"detail": storable(str(error))}, status_of(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(_request: Request, error: RequestValidationError) -> JSONResponse:
        problems = [problem | {"loc": _field(problem["type"], problem["loc"])} for problem in error.errors()]
        return JSONResponse({"detail": storable(errors.describe_invalid(problems))}, 422)


def _field(kind: str, location: tuple[str | int, ...]) -> tuple[str | int, ...]:
    """FastAPI puts `body`, `query` or the like before the field's name, and a character position after bad JSON."""
    return location[1:] if len(location) > 1 and kind != "json_invalid" else location[:1]
