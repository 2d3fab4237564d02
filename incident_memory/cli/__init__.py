"""The `incident-memory` command: parse, call `memory`, print."""

import gc
import sys

__all__ = ["main"]


def main() -> None:
    # Starting up makes many objects and little garbage, and looking for it at the usual rate slows every command.
    gc.set_threshold(100_000)
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    if sys.argv[1:2] == ["search"]:  # Someone is waiting for this one, so it loads no other command.
        from incident_memory.cli import frame, search

        app = frame.empty_app()
        app.add_typer(search.commands)
    else:
        from incident_memory.cli.root import app
    try:
        app()
    finally:
        gc.freeze()
