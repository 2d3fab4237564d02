"""Every expected failure becomes a status and one sentence: JSON for programs, a page for browsers."""

from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from incident_memory import errors
from incident_memory.model.base import storable

FailurePage = Callable[[Request, int, str], Response]
"""Kept in `app.state.failure_page`."""

_FOR_PROGRAMS = ("/api/", "/mcp", "/metrics", "/healthz", "/openapi.json")
_STATUSES = {
    errors.UnauthorizedError: 401,
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.TooLargeError: 413,
    errors.ServiceError: 502,
    errors.StoreError: 503,
}


def status_of(error: errors.IncidentMemoryError) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)


def refusal(request: Request, status: int, message: str) -> Response:
    page: FailurePage | None = getattr(request.app.state, "failure_page", None)
    if page and not request.scope["path"].startswith(_FOR_PROGRAMS):
        response = page(request, status, storable(message))
    else:
        response = JSONResponse({"detail": storable(message)}, status)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if status in (429, 503):
        response.headers["Retry-After"] = "5"
    return response
