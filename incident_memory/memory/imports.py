"""`memory.imports`: history in, and the whole store out. The readers are loaded only when one is needed."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from incident_memory.access.tokens import is_guarded
from incident_memory.errors import InvalidInputError
from incident_memory.ledger.chains import LedgerWriter
from incident_memory.memory.subject import Subject
from incident_memory.model.base import Progress, no_progress, utc_now
from incident_memory.model.imports import ImportOptions, ImportReport

if TYPE_CHECKING:
    from incident_memory.ingest.importer import Importer

AnyPath = str | os.PathLike[str]


class Imports(Subject):
    def paths(self, *paths: AnyPath, progress: Progress = no_progress, **options: Any) -> ImportReport:
        """Import incidents from files, folders and zips. `options` are the fields of `ImportOptions`."""
        from incident_memory.ingest.walking import files_at

        importer = self._importer(options, progress)
        importer.incidents(files_at(paths, importer.tally))
        return self._report(importer, progress)

    def runbooks(self, *paths: AnyPath, dry_run: bool = False, progress: Progress = no_progress) -> ImportReport:
        from incident_memory.ingest.walking import files_at

        importer = self._importer({"dry_run": dry_run}, progress)
        importer.runbooks(files_at(paths, importer.tally))
        return self._report(importer, progress)

    def upload(self, name: str, content: bytes, *, runbooks: bool = False, **options: Any) -> ImportReport:
        """Import one file or zip that was sent to us. `name` is only a label, and no path is ever opened."""
        from incident_memory.ingest.walking import upload_of

        importer = self._importer(options, no_progress)
        (importer.runbooks if runbooks else importer.incidents)([upload_of(name, content)])
        return importer.report()

    def pagerduty(
        self, *, dry_run: bool = False, restore_deleted: bool = False, progress: Progress = no_progress
    ) -> ImportReport:
        """Pull the incidents that are new since the last pull, and those that were still open then."""
        from incident_memory.connectors.pagerduty import PagerDuty
        from incident_memory.ingest.pull import Pull

        if not (client := PagerDuty.from_settings(self._settings)):
            raise InvalidInputError("set INCIDENT_MEMORY_PAGERDUTY_API_KEY to a REST API key; a read-only one will do")
        importer = self._importer({"dry_run": dry_run, "restore_deleted": restore_deleted}, progress)
        with client:
            Pull(importer, client).run(utc_now())
        return self._report(importer, progress)

    def export(self) -> Iterator[str]:
        """The whole store as JSON Lines, without line ends."""
        from incident_memory.ingest.archive.lines import archive_lines

        with self._database.read() as session:
            ledger, guarded = LedgerWriter.of(self._settings), is_guarded(session, self._settings)
            yield from archive_lines(session, ledger, self._database.uid, guarded=guarded)

    def load_seed(self) -> None:
        """Load the invented company's history."""
        from incident_memory.ingest.seed import load_seed

        load_seed(self._database, self._settings, utc_now())

    def _importer(self, options: dict[str, Any], progress: Progress) -> "Importer":
        from incident_memory.ingest.importer import Importer

        return Importer(self._database, self._settings, ImportOptions.checked(**options), progress)

    def _report(self, importer: "Importer", progress: Progress) -> ImportReport:
        if not importer.options.dry_run:
            for notice in self._engine.catch_up(progress):
                importer.tally.warn(notice)
            self._groups.catch_up()
        return importer.report()
