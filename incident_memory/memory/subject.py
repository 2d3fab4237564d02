"""What each part of the facade is given."""

from incident_memory.search.engine import Engine
from incident_memory.settings import Settings
from incident_memory.store.database import Database


class Subject:
    def __init__(self, database: Database, settings: Settings, engine: Engine) -> None:
        self._database = database
        self._settings = settings
        self._engine = engine
