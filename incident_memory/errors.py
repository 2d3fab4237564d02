"""Failures a user can act on. Each message says what was wrong, where, and what to do."""

from collections.abc import Iterable, Mapping
from typing import Any


class IncidentMemoryError(Exception):
    """Base of every expected failure; faces show its message and never a traceback."""


class InvalidInputError(IncidentMemoryError, ValueError):
    """The request or file cannot be used as it is."""


class TooLargeError(InvalidInputError):
    """The input is past a stated limit."""


class UnauthorizedError(IncidentMemoryError):
    """The caller has not shown who they are."""


class ForbiddenError(IncidentMemoryError):
    """The caller may not do this."""


class NotFoundError(IncidentMemoryError, LookupError):
    """No record has that id."""


class ConflictError(IncidentMemoryError):
    """The request contradicts what is already stored."""


class StoreError(IncidentMemoryError):
    """The database cannot be opened, read or written."""


class ServiceError(IncidentMemoryError):
    """An outside service failed or refused."""


def describe_invalid(problems: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's findings as one line that names each field, without echoing the input."""
    lines = []
    for problem in problems:
        field = ".".join(str(part) for part in problem["loc"])
        message = "is not a known field" if problem["type"] == "extra_forbidden" else problem["msg"]
        message = message.removeprefix("Value error, ")
        lines.append(f"{field}: {message}" if field else message)
    return "; ".join(lines[:5])
