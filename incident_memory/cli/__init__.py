"""The `incident-memory` command: parse, call `memory`, print."""

import gc
import os
import sys
from contextlib import suppress
from typing import NoReturn

__all__ = ["main"]
_GC_THRESHOLD = 100_000
"""Starting up makes many objects and little garbage, and looking for it at the usual rate slows every command."""
_BRIEF_GC_THRESHOLD = 1_000_000
"""For commands that keep nearly all they make, and end as soon as they have printed."""


def main() -> None:
    gc.set_threshold(_BRIEF_GC_THRESHOLD if sys.argv[1:2] in (["search"], ["review"]) else _GC_THRESHOLD)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # Looking for them reads every installed package's metadata.
    if sys.stdout is None:
        sys.exit("error: standard output is closed")
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    from incident_memory.cli.root import app

    try:
        try:
            app()
        finally:
            sys.stdout.flush()
    except* OSError as failures:
        _exit_after(failures)
    finally:
        gc.freeze()


def _exit_after(failure: BaseException) -> NoReturn:
    """A full disk is an error like any other. A reader that has left, as `head` does, wants no message."""
    from incident_memory.cli.terminal import fail

    while isinstance(failure, BaseExceptionGroup):
        failure = failure.exceptions[0]
    if isinstance(failure, OSError) and not isinstance(failure, BrokenPipeError):
        with suppress(OSError):
            fail(f"{failure.filename or 'the command could not finish its output'}: {failure.strerror or failure}")
    for descriptor in (1, 2):  # Or Python tries to flush them once more as it ends.
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    sys.exit(1)
