"""Several processes behind one port. All answer requests; one at a time is on duty, and does the background work."""

import asyncio
import logging
import multiprocessing
import os
import signal
import socket
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import (
    AbstractAsyncContextManager,
    AsyncExitStack,
    ExitStack,
    asynccontextmanager,
    contextmanager,
    suppress,
)
from pathlib import Path
from typing import NamedTuple

import uvicorn
from filelock import FileLock, Timeout
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from incident_memory.errors import ServiceError
from incident_memory.serving.stopping import EXIT_SECONDS

SILENT_SECONDS = 30
"""A worker that gives no sign of life for so long is replaced."""
CONNECTION_SECONDS = 20
"""Then a client is asked to connect anew. A worker that has replaced another would otherwise get none of them."""
_STANDBY_SECONDS = 0.5
log = logging.getLogger(__name__)
Duties = Callable[[], AbstractAsyncContextManager[None]]


class Workers(NamedTuple):
    number: int
    folder: Path
    """Theirs alone, for as long as the server runs: it holds the locks on the duty and the cores, and the metrics."""


def supervise(config: uvicorn.Config, listener: socket.socket) -> None:
    """Until the server is told to stop, replacing each worker that dies."""
    supervisor = _PunctualSupervisor(config, [listener])
    supervisor.run()
    if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
        raise ServiceError("a worker could not start; the log above says why")


class _PunctualSupervisor(Multiprocess):
    def join_all(self) -> None:
        deadline = time.monotonic() + EXIT_SECONDS
        for worker in self.processes:
            worker.process.join(max(deadline - time.monotonic(), 0))
            worker.process.kill()


def stop_with_the_supervisor() -> None:
    """A supervisor that is killed tells nobody, and its workers would hold the port for ever."""

    def watch() -> None:
        if supervisor := multiprocessing.parent_process():
            supervisor.join()
            os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, name="supervisor-watch", daemon=True).start()


@contextmanager
def on_its_own_core(workers: Workers) -> Iterator[None]:
    """With a worker for each core, on Linux. Threads that pass the interpreter from core to core lose a fifth of it.

    It holds for this thread and those that it starts from now on.
    """
    cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set()
    with ExitStack() as held:
        for core in sorted(cores) if len(cores) == workers.number else ():
            with suppress(Timeout, OSError):
                held.enter_context(FileLock(workers.folder / f"core-{core}.lock", blocking=False))
                os.sched_setaffinity(0, {core})
                break
        yield


@asynccontextmanager
async def when_on_duty(workers: Workers, duties: Duties) -> AsyncIterator[None]:
    """The system frees the lock of a worker that dies, and another takes over."""
    lock, held = FileLock(workers.folder / "duty.lock", blocking=False), AsyncExitStack()

    async def take_over() -> bool:
        try:
            held.enter_context(lock)
        except Timeout:
            return False
        await held.enter_async_context(duties())
        log.info("This worker does the background work.", extra={"facts": {"pid": os.getpid()}})
        return True

    async def stand_by(*, is_on_duty: bool) -> None:
        while not is_on_duty:
            await asyncio.sleep(_STANDBY_SECONDS)
            try:
                is_on_duty = await take_over()
            except Exception:  # The store may be back in a moment.
                log.exception("The background work could not be taken over; trying again shortly.")
                await held.aclose()

    async with held:
        # The first try is part of starting, so that faulty settings stop the server.
        standby = asyncio.create_task(stand_by(is_on_duty=await take_over()))
        try:
            yield
        finally:
            standby.cancel()
