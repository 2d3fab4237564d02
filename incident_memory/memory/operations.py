"""`memory.operations`: what an operator does."""

import os
from pathlib import Path

from incident_memory.access.tokens import keep_guarded
from incident_memory.memory.subject import Subject
from incident_memory.model.operations import SearchStatus
from incident_memory.store import backup
from incident_memory.store.database import latest_revision


class Operations(Subject):
    @property
    def store_exists(self) -> bool:
        """False only when it was opened with `IfMissing.EMPTY`, and there is none."""
        return self._database.exists

    @property
    def store_name(self) -> str:
        return self._database.name

    def ping(self) -> None:
        """Raises `StoreError` unless the store answers."""
        with self._database.read() as session:
            latest_revision(session)

    def check_store(self) -> None:
        """Raises `StoreError` unless it is sound and can be written."""
        self._database.check()

    def search_status(self) -> SearchStatus:
        return self._engine.status()

    def backup(self, file: str | os.PathLike[str]) -> dict[str, int]:
        # Tokens are copied with the rest, but single sign-on guards the store only through this machine's settings.
        return backup.back_up(self._database, Path(file), keep_guarded if self._settings.sso_proxies else None)

    def restore(self, file: str | os.PathLike[str]) -> dict[str, int]:
        return backup.restore(Path(file), self._database)
