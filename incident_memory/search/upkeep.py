"""In a server, keeps the index and the vectors current between requests."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from incident_memory.jobs.worker import repeating
from incident_memory.search.engine import Engine

PAUSE_SECONDS = 1.0


@contextmanager
def kept_ready(engine: Engine, model_wait_seconds: float) -> Iterator[None]:
    """Searches are ready when the block starts."""
    engine.model.fetch(model_wait_seconds)
    for records in (engine.incidents, engine.runbooks):
        records.latest()
    with repeating(partial(_keep_up, engine)):
        yield


def _keep_up(engine: Engine) -> float:
    busy, embedder = False, engine.model.get()
    for records in (engine.incidents, engine.runbooks):
        records.latest()
        busy |= bool(embedder and records.embed_some(embedder))
    engine.tidy()
    return 0 if busy else PAUSE_SECONDS
