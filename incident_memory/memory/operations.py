"""`memory.operations`: what an operator does."""

import os
from pathlib import Path

from incident_memory.memory.subject import Subject
from incident_memory.model.operations import SearchStatus
from incident_memory.store import backup
from incident_memory.store.database import latest_revision


class Operations(Subject):
    def ping(self) -> None:
        """Raises `StoreError` unless the store answers."""
        with self._database.read() as session:
            latest_revision(session)

    def check_store(self) -> str:
        """Raises `StoreError` unless it is sound and can be written. Returns its name."""
        self._database.check()
        return self._database.name

    def search_status(self) -> SearchStatus:
        return self._engine.status()

    def backup(self, file: str | os.PathLike[str]) -> dict[str, int]:
        return backup.back_up(self._database, Path(file))

    def restore(self, file: str | os.PathLike[str]) -> dict[str, int]:
        return backup.restore(Path(file), self._database)
