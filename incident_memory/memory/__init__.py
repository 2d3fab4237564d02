"""The facade that every face calls. It wires the subjects and owns the transactions; the rules live below."""

from incident_memory.memory.facade import IncidentMemory

__all__ = ["IncidentMemory"]
