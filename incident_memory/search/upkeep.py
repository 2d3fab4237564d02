"""In a server, keeps the index and the vectors current between requests."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from incident_memory.search.engine import Engine

PAUSE_SECONDS = 1.0
log = logging.getLogger(__name__)


@contextmanager
def kept_ready(engine: Engine, model_wait_seconds: float) -> Iterator[None]:
    """Searches are ready when the block starts."""
    engine.model.fetch(model_wait_seconds)
    for records in (engine.incidents, engine.runbooks):
        records.latest()
    stop = threading.Event()
    worker = threading.Thread(target=_work, args=(engine, stop), name="search-upkeep", daemon=True)
    worker.start()
    try:
        yield
    finally:
        stop.set()
        worker.join()


def _work(engine: Engine, stop: threading.Event) -> None:
    busy = False
    while not stop.wait(0 if busy else PAUSE_SECONDS):
        busy = False
        try:
            embedder = engine.model.get()
            for records in (engine.incidents, engine.runbooks):
                records.latest()
                busy |= bool(embedder and records.embed_some(embedder))
            engine.tidy()
        except Exception:  # The store may be back in a moment, and this thread must still be here then.
            log.exception("Keeping the search index current failed; trying again shortly.")
            stop.wait(10 * PAUSE_SECONDS)
