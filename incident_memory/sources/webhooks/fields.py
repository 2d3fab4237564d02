"""Lenient access to a sender's JSON, in which any field may be missing, null or of another type."""

import json
from datetime import datetime
from typing import Any

from pydantic import TypeAdapter, ValidationError

from incident_memory.errors import InvalidInputError
from incident_memory.model.base import MAX_LINE, Moment, storable
from incident_memory.model.phrasing import shortened
from incident_memory.sources.files import decoded

_MOMENT = TypeAdapter(Moment)


def json_object(body: bytes) -> dict[str, Any]:
    try:
        document = json.loads(decoded(body))
    except RecursionError:
        raise InvalidInputError("the body is nested too deeply") from None
    except ValueError as error:
        raise InvalidInputError(f"the body is not JSON: {error}") from None
    if not isinstance(document, dict):
        raise InvalidInputError("the body must be a JSON object")
    return document


def part(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def text(value: object) -> str:
    return storable(str(value)).strip() if isinstance(value, str | int | float) else ""


def line(value: object) -> str:
    return shortened(text(value), MAX_LINE)


def moment(value: object) -> datetime | None:
    """None also for the year 1, which is how Go writes "no time"."""
    try:
        return _MOMENT.validate_python(value)
    except ValidationError:
        return None
