"""One import, from its files to its report."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TypeVar

from sqlmodel import Session

from incident_memory.errors import InvalidInputError
from incident_memory.ingest.batches import batched
from incident_memory.ingest.identity import Run
from incident_memory.ingest.runbooks import store_runbooks
from incident_memory.ingest.storing import Storing
from incident_memory.ingest.tally import Tally
from incident_memory.ingest.walking import UNREADABLE, unzipped, why_unreadable
from incident_memory.model.base import utc_now
from incident_memory.model.imports import ImportOptions, ImportReport, Reading, Skipped
from incident_memory.model.progress import Progress
from incident_memory.settings import Settings
from incident_memory.sources import registry
from incident_memory.sources.context import Context
from incident_memory.sources.files import NotHistoryError, SourceFile
from incident_memory.store.database import Database

T = TypeVar("T")


class _RehearsedError(Exception):
    """Rolls a dry run's transaction back."""


class Importer:
    """Each batch is one transaction, so an import that is cut short keeps what it stored and can be run again."""

    def __init__(self, database: Database, settings: Settings, options: ImportOptions, progress: Progress) -> None:
        self.tally = Tally()
        self._database = database
        self._settings = settings
        self.options = options
        self._progress = progress
        self._run = Run()

    def incidents(self, given: list[SourceFile]) -> None:
        with ExitStack() as closing:
            files = unzipped(given, closing, self.tally)
            self.store(
                self._read(
                    files,
                    lambda file: registry.read_incidents(file, Context(self.options, self._settings.section_names)),
                )
            )

    def runbooks(self, given: list[SourceFile]) -> None:
        with ExitStack() as closing:
            files = unzipped(given, closing, self.tally)
            for batch in batched(self._read(files, lambda file: [registry.read_runbook(file)])):
                with self.writing() as session:
                    store_runbooks(session, batch, now=utc_now(), tally=self.tally, run=self._run)

    def store(self, readings: Iterable[Reading]) -> None:
        for batch in batched(readings):
            with self.writing() as session:
                Storing(session, utc_now(), self._settings.severity_words, self.tally, self._run).store(batch)

    def report(self) -> ImportReport:
        return self.tally.report(dry_run=self.options.dry_run)

    @contextmanager
    def writing(self) -> Iterator[Session]:
        with suppress(_RehearsedError), self._database.write() as session:
            yield session
            if self.options.dry_run:
                raise _RehearsedError

    def _read(self, files: list[SourceFile], reader: Callable[[SourceFile], Iterable[T | Skipped]]) -> Iterator[T]:
        self._run.files.update(file.name for file in files)
        total, done = sum(file.size for file in files), 0
        for file in files:
            with self._skipping(file.name):
                for number, item in enumerate(reader(file)):
                    if isinstance(item, Skipped):
                        self.tally.skip(item.source, item.reason, failed=item.failed)
                    else:
                        yield item
                    if not number % 100:
                        self._progress("Importing, kB", (done + file.position) // 1000, total // 1000 + 1)
            done += file.size
        if files:
            self._progress("Importing, kB", total // 1000 + 1, total // 1000 + 1)

    @contextmanager
    def _skipping(self, source: str) -> Iterator[None]:
        try:
            yield
        except InvalidInputError as error:
            self.tally.skip(source, str(error), failed=not isinstance(error, NotHistoryError))
        except RecursionError:
            self.tally.skip(source, "it is nested too deeply")
        except UNREADABLE as error:
            self.tally.skip(source, why_unreadable(error))
