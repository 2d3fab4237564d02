"""`memory.operations`: what an operator does."""

import os
from pathlib import Path

from incident_memory.access.tokens import keep_guarded
from incident_memory.ledger.chains import LedgerWriter
from incident_memory.memory.subject import Subject
from incident_memory.model.base import Progress, no_progress
from incident_memory.model.operations import ScrubReport, SearchStatus
from incident_memory.store import backup
from incident_memory.store.database import latest_revision
from incident_memory.store.migration import kept_copies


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

    @property
    def is_a_file(self) -> bool:
        """Whether the store is SQLite, so that reading it waits for no network."""
        return self._database.is_a_file

    @property
    def is_unscrubbed(self) -> bool:
        """Whether the store is from an earlier release, and `scrub` has not yet run on it."""
        return self._database.is_unscrubbed

    def scrub(
        self, *, dry_run: bool = False, actor: str | None = None, progress: Progress = no_progress
    ) -> ScrubReport:
        """Mask the secrets in every stored text, and drop what was derived from them."""
        from incident_memory.scrubbing import scrub

        report = scrub(self._database, LedgerWriter.of(self._settings, actor), progress, dry_run=dry_run)
        copies = kept_copies(self._database.name)
        notices = [f"{copy} holds the store as it was before a migration; delete it when you can." for copy in copies]
        if not dry_run:
            self._engine.forget()
            if not self._database.compact():
                notices.append("A reader kept the write-ahead log from being emptied; run `scrub` again.")
            if report.secrets and self._database.engine.name != "sqlite":
                notices.append("PostgreSQL keeps the old rows on disk until you run VACUUM FULL.")
        ledger = report.ledger.model_copy(update={"rechained": []}) if dry_run else report.ledger
        return report.model_copy(update={"copies": copies, "notices": [*ledger.notices, *notices]})

    def backup(self, file: str | os.PathLike[str]) -> dict[str, int]:
        # Tokens are copied with the rest, but single sign-on guards the store only through this machine's settings.
        return backup.back_up(self._database, Path(file), keep_guarded if self._settings.sso_proxies else None)

    def restore(self, file: str | os.PathLike[str]) -> dict[str, int]:
        return backup.restore(Path(file), self._database)
