"""Masks the secrets in every text of a value."""

from typing import Any, TypeVar

from incident_memory.model.base import Value
from incident_memory.model.secrets import secrets_masked

V = TypeVar("V", bound=Value)
_SHORTEST_SECRET = 8


def masked(value: V) -> tuple[V, int]:
    """Each secret counts once, since a document's sections repeat its whole text."""
    found: set[str] = set()
    return _masked(value, found), len(found)


def _masked(field: Any, found: set[str]) -> Any:
    if type(field) is str and len(field) >= _SHORTEST_SECRET:
        text, secrets = secrets_masked(field)
        found.update(secrets)
        return text
    if isinstance(field, list):
        return [_masked(item, found) for item in field]
    if isinstance(field, Value):
        changes = {name: clean for name, part in field if part and (clean := _masked(part, found)) != part}
        return field.model_copy(update=changes) if changes else field
    return field
