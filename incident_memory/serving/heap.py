"""Keeps a server's memory near to what it really holds."""

import ctypes
import gc
import os
import platform
import sys
from contextlib import AbstractContextManager, nullcontext

from incident_memory.jobs.worker import repeating

_OBJECTS_BETWEEN_COLLECTIONS = 10_000
_M_ARENA_MAX = -8
_TRIM_SECONDS = 10
_GLIBC = ctypes.CDLL(None) if sys.platform == "linux" and platform.libc_ver()[0] == "glibc" else None


def keep_compact() -> None:
    """For a process that only serves, before it starts threads or workers.

    glibc gives threads heaps of their own, and each stays as large as it has ever been. Garbage that waits as long for
    the collector as a command's does leaves holes in them.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)
        os.environ["MALLOC_ARENA_MAX"] = "1"  # A worker has a second thread before any of our code runs.


def trimming() -> AbstractContextManager[None]:
    """Gives back to the system what an import or a rebuilt index has freed."""
    if not (glibc := _GLIBC):
        return nullcontext()

    def trim() -> float:
        glibc.malloc_trim(0)
        return _TRIM_SECONDS

    return repeating(trim)
