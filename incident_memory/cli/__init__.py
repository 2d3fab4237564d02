"""The `incident-memory` command: parse, call `memory`, print."""

import gc
import sys

__all__ = ["main"]


def main() -> None:
    # Starting up makes many objects and little garbage. By default, looking for it takes a quarter of a search.
    gc.set_threshold(100_000)
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    from incident_memory.cli.root import app

    try:
        app()
    finally:
        gc.freeze()
