"""Keeps a server's memory near to what it really holds."""

import ctypes
import gc
import platform
from contextlib import AbstractContextManager, nullcontext

from incident_memory.jobs.worker import repeating

_GC_THRESHOLD = 10_000
_M_ARENA_MAX = -8
_TRIM_SECONDS = 10
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def use_one_heap() -> None:
    """For a process that only serves, before it starts threads.

    glibc gives threads heaps of their own, and each stays as large as it has ever been. Garbage that waits long for the
    collector leaves holes in them.
    """
    gc.set_threshold(_GC_THRESHOLD)
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def trimming() -> AbstractContextManager[None]:
    """Gives back to the system what an import or a rebuilt index has freed."""
    if not (glibc := _GLIBC):
        return nullcontext()

    def trim() -> float:
        glibc.malloc_trim(0)
        return _TRIM_SECONDS

    return repeating(trim)
