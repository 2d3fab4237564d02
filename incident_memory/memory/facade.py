"""`IncidentMemory`: one store, and everything that can be done with it."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any, Self

from incident_memory.model.search import Answer
from incident_memory.search.engine import Engine
from incident_memory.settings import load_settings
from incident_memory.store.database import Database

if TYPE_CHECKING:
    from incident_memory.memory.access import Access
    from incident_memory.memory.imports import Imports
    from incident_memory.memory.incidents import Incidents
    from incident_memory.memory.ledger import Ledger
    from incident_memory.memory.live import Live
    from incident_memory.memory.operations import Operations
    from incident_memory.memory.pages import Pages
    from incident_memory.memory.postmortems import Postmortems
    from incident_memory.memory.review import Review
    from incident_memory.memory.runbooks import Runbooks
    from incident_memory.memory.searches import Searches
    from incident_memory.memory.triage import Triage
    from incident_memory.memory.webhooks import Webhooks


class _OnFirstUse:
    """The subject of this attribute's name. It is imported when first used, so a cold search loads only its own."""

    def __set_name__(self, _owner: type, name: str) -> None:
        self._name = name

    def __get__(self, memory: "IncidentMemory | None", _owner: type) -> Any:
        if memory is None:
            return self
        subject = getattr(import_module(f"{__package__}.{self._name}"), self._name.title())
        # Of two threads that come at once, both get the first one's.
        return vars(memory).setdefault(self._name, subject(memory._database, memory.settings, memory._engine))


def _subject() -> Any:
    return _OnFirstUse()


class IncidentMemory:
    """Safe to share between threads. Several processes may open one store."""

    searches: "Searches" = _subject()
    incidents: "Incidents" = _subject()
    runbooks: "Runbooks" = _subject()
    imports: "Imports" = _subject()
    postmortems: "Postmortems" = _subject()
    live: "Live" = _subject()
    ledger: "Ledger" = _subject()
    triage: "Triage" = _subject()
    webhooks: "Webhooks" = _subject()
    access: "Access" = _subject()
    operations: "Operations" = _subject()
    pages: "Pages" = _subject()
    review: "Review" = _subject()

    def __init__(self, db: str | os.PathLike[str] | None = None, **settings: Any) -> None:
        """`db` is a file path or a database URL. Any other setting can be given by its name."""
        self.settings = load_settings(db=os.fspath(db) if db else None, **settings)
        self._database = Database(self.settings.db, self.settings.store_wait_seconds)
        self._engine = Engine(self._database, self.settings)

    def search(self, text: str, **fields: Any) -> Answer:
        """Have we seen this? Takes the fields of `POST /search`."""
        return self.searches.ask(text, **fields)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
