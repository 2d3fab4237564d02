"""Incident Memory. The names in `__all__` are the public API (docs/python.md); everything else is internal."""

from typing import TYPE_CHECKING

from incident_memory.errors import IncidentMemoryError

if TYPE_CHECKING:
    from incident_memory.memory import IncidentMemory

__all__ = ["IncidentMemory", "IncidentMemoryError"]


def __getattr__(name: str) -> object:
    # Deferred, so that `incident-memory --help` loads no database or numeric library.
    if name != "IncidentMemory":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from incident_memory.memory import IncidentMemory

    return IncidentMemory
