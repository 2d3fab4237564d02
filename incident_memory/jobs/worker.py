"""Works through the queue, with a thread for each kind of job, so that a slow Slack holds up no triage."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta

from incident_memory.connectors.slack import BusyError, RejectedError
from incident_memory.errors import IncidentMemoryError, NotFoundError
from incident_memory.jobs import queue
from incident_memory.jobs.queue import Job
from incident_memory.model.base import storable, utc_now
from incident_memory.model.webhooks import JobKind
from incident_memory.store.database import Database

POLL_SECONDS = 0.5
STOP_SECONDS = 10
log = logging.getLogger(__name__)
Handler = Callable[[Job], None]


@contextmanager
def working(database: Database, handlers: Mapping[JobKind, Handler]) -> Iterator[None]:
    """A job that outlasts the block by `STOP_SECONDS` is left to its lease."""
    stop = threading.Event()
    lanes = [
        threading.Thread(target=_lane, args=(database, kind, handler, stop), name=f"queue-{kind}", daemon=True)
        for kind, handler in handlers.items()
    ]
    for lane in lanes:
        lane.start()
    try:
        yield
    finally:
        stop.set()
        for lane in lanes:
            lane.join(STOP_SECONDS)


def work_once(database: Database, kind: JobKind, handler: Handler) -> float:
    """Do one job if one is due. Returns how many seconds to wait before the next."""
    with database.read() as session:
        if not queue.next_due(session, kind, utc_now()):
            return POLL_SECONDS
    with database.write() as session:
        job = queue.claim(session, kind, utc_now())
    if not job:
        return 0
    failure: Exception | None = None
    try:
        with _leased(database, job):
            handler(job)
    except Exception as error:  # Whatever one job does, the others must still be done.
        failure = error
    return _settle(database, job, failure)


def _settle(database: Database, job: Job, failure: Exception | None) -> float:
    with database.write() as session:
        if failure is None or isinstance(failure, NotFoundError):
            queue.finish(session, job)
        elif isinstance(failure, BusyError):
            queue.postpone(session, job, utc_now() + timedelta(seconds=failure.seconds))
            return failure.seconds
        elif isinstance(failure, RejectedError):
            queue.finish(session, job, _logged(job, failure))
        else:
            queue.retry(session, job, _logged(job, failure), utc_now())
    return 0


def _logged(job: Job, failure: Exception) -> str:
    """Only our own errors are known to hold no secret."""
    expected = isinstance(failure, IncidentMemoryError)
    reason = storable(str(failure)) if expected else f"unexpected {type(failure).__name__}"
    log.warning(
        "The %s job of %s failed: %s", job.kind, job.incident_id, reason, exc_info=None if expected else failure
    )
    return reason


def _lane(database: Database, kind: JobKind, handler: Handler, stop: threading.Event) -> None:
    pause = 0.0
    while not stop.wait(pause):
        try:
            pause = work_once(database, kind, handler)
        except Exception:  # The store may be back in a moment, and this thread must still be here then.
            log.exception("The queue cannot be read; trying again shortly.")
            pause = 10 * POLL_SECONDS


@contextmanager
def _leased(database: Database, job: Job) -> Iterator[None]:
    done = threading.Event()

    def keep() -> None:
        while not done.wait(queue.LEASE.total_seconds() / 4):
            try:
                with database.write() as session:
                    queue.renew(session, job, utc_now())
            except IncidentMemoryError as error:
                log.warning("The lease on the %s job of %s was not renewed: %s", job.kind, job.incident_id, error)

    threading.Thread(target=keep, name="queue-lease", daemon=True).start()
    try:
        yield
    finally:
        done.set()
