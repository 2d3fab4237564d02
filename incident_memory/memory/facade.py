"""`IncidentMemory`: one store, and everything that can be done with it."""

import os
from typing import Any, Self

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
from incident_memory.model.search import Answer
from incident_memory.search.engine import Engine
from incident_memory.settings import load_settings
from incident_memory.store.database import Database


class IncidentMemory:
    """Safe to share between threads. Several processes may open one store."""

    def __init__(self, db: str | os.PathLike[str] | None = None, **settings: Any) -> None:
        """`db` is a file path or a database URL. Any other setting can be given by its name."""
        self.settings = load_settings(db=os.fspath(db) if db else None, **settings)
        self._database = Database(self.settings.db, self.settings.store_wait_seconds)
        wiring = (self._database, self.settings, Engine(self._database, self.settings))
        self.searches = Searches(*wiring)
        self.incidents = Incidents(*wiring)
        self.runbooks = Runbooks(*wiring)
        self.imports = Imports(*wiring)
        self.postmortems = Postmortems(*wiring)
        self.live = Live(*wiring)
        self.ledger = Ledger(*wiring)
        self.triage = Triage(*wiring)
        self.webhooks = Webhooks(*wiring)
        self.access = Access(*wiring)
        self.operations = Operations(*wiring)
        self.pages = Pages(*wiring)
        self.review = Review(*wiring)

    def search(self, text: str, **fields: Any) -> Answer:
        """Have we seen this? Takes the fields of `POST /search`."""
        return self.searches.ask(text, **fields)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
