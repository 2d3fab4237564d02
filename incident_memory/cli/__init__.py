"""The `incident-memory` command: parse, call `memory`, print."""

from incident_memory.cli.root import main

__all__ = ["main"]
