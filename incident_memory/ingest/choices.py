"""The columns, severity words, zone and date order of a source. It keeps them until the user names others."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from sqlmodel import Session

from incident_memory.documents.context import Context
from incident_memory.errors import InvalidInputError
from incident_memory.ingest import identity
from incident_memory.ingest.journal import Journal
from incident_memory.ingest.origins import Origin, Origins
from incident_memory.ingest.tally import Tally
from incident_memory.model.imports import ImportOptions, Reading, Skipped, TimeChoices, digest_of
from incident_memory.model.incident import NewIncident
from incident_memory.model.severity import Severity, read_severity
from incident_memory.settings import Settings
from incident_memory.sources import registry
from incident_memory.sources.files import SourceFile
from incident_memory.sources.records.columns import chosen_columns
from incident_memory.sources.records.moments import UndecidedOrderError
from incident_memory.sources.records.values import column_name
from incident_memory.store.bookkeeping import load_state, save_state
from incident_memory.store.database import Database
from incident_memory.store.tables.imports import DOCUMENT

_SAMPLE = 200
"""So many of a file's first records are looked up to recognise it."""
_FIRST_RELEASE = TimeChoices(timezone="UTC")
"""Release 0.1.0 remembered none, and this was its default."""


@dataclass
class SourceReader:
    """Reads each file with the choices that hold for it: the user's, else its own, else the setting's."""

    database: Database
    settings: Settings
    options: ImportOptions
    tally: Tally
    _tables: dict[str, TimeChoices] = field(default_factory=dict)
    _mappings: dict[str, dict[str, str]] = field(default_factory=dict)
    _columns: dict[str, str] = field(default_factory=dict)
    """Those chosen for the file at hand."""
    _met: list[Callable[[], dict[str, str | None]]] = field(default_factory=list)

    def read(self, file: SourceFile) -> Iterator[Reading | Skipped]:
        self._columns, self._met = self.options.columns, []
        try:
            choices, items = self._with_columns(file)
        finally:
            for columns in self._met:
                self.tally.note_table(file.name, columns(), chosen_columns(self._columns))
        headers = list(self._met[0]()) if self._met else []
        severities = self._severities(headers)
        given = {"columns": self.options.columns, "severities": severities if self.options.severities else {}}
        mapping = {_mapping_name(kind, headers): dict(chosen) for kind, chosen in given.items() if chosen and headers}
        assumption = self._context(choices).zone_assumption
        for item in items:
            if isinstance(item, Skipped):
                yield item
                continue
            if Path(file.name).is_absolute() and item.kind != DOCUMENT:
                self._tables[file.name] = choices
            self._mappings |= mapping
            is_assumed = not self.options.timezone and assumption in item.assumptions
            incident = self._graded(item.incident, severities) if headers else item.incident
            yield item.model_copy(update={"incident": incident, "choices": choices, "zone_is_assumed": is_assumed})

    def save(self, session: Session, journal: Journal) -> None:
        """A table keeps its choices by its path too, since the next export there may hold none of these rows."""
        while self._tables:
            place, choices = self._tables.popitem()
            journal.save_state(session, _state_name(place), choices.model_dump())
        while self._mappings:
            save_state(session, *self._mappings.popitem())

    def _severities(self, headers: list[str]) -> dict[str, str]:
        if not headers:
            return {}
        with self.database.read() as session:
            earlier = load_state(session, _mapping_name("severities", headers)) or {}
        return earlier | {word.casefold(): level.value for word, level in self.options.severities.items()}

    def _graded(self, incident: NewIncident, severities: dict[str, str]) -> NewIncident:
        word = incident.severity or ""
        if level := severities.get(word.casefold()):
            self.tally.note_severity(word, Severity(level))
            return incident.model_copy(update={"severity": level})
        if word and not read_severity(word, self.settings.severity_words):
            self.tally.note_severity(word, None)
        return incident

    def _with_columns(self, file: SourceFile) -> tuple[TimeChoices, Iterable[Reading | Skipped]]:
        """Its headers show only once it is opened, and it may be unreadable without the columns chosen for them."""
        try:
            opened = self._opened(file)
        except InvalidInputError:
            if not self._recall_columns(file):
                raise
            return self._opened(file)
        return self._opened(file) if self._recall_columns(file) else opened

    def _recall_columns(self, file: SourceFile) -> bool:
        if self._columns or not self._met:
            return False
        with self.database.read() as session:
            self._columns = load_state(session, _mapping_name("columns", self._met[0]())) or {}
        if self._columns:
            self._met = []
            pairs = ", ".join(map("=".join, self._columns.items()))
            self.tally.warn(f"its columns were read as chosen before: {pairs}", file.name)
        return bool(self._columns)

    def _opened(self, file: SourceFile) -> tuple[TimeChoices, Iterable[Reading | Skipped]]:
        usual = self._with_options(TimeChoices(timezone=self.settings.zone.key))
        try:
            items = self._items(file, usual)
            sample = list(islice(items, _SAMPLE))
        except UndecidedOrderError:
            # Either order will do to find out whether it was imported before.
            sample = list(islice(self._items(file, usual.model_copy(update={"day_first": True})), _SAMPLE))
            choices = self._with_options(self._remembered(file, sample) or usual)
            return choices, self._items(file, choices)
        choices = self._with_options(self._remembered(file, sample) or usual)
        return choices, chain(sample, items) if choices == usual else self._items(file, choices)

    def _items(self, file: SourceFile, choices: TimeChoices) -> Iterator[Reading | Skipped]:
        return iter(registry.read_incidents(file, self._context(choices)))

    def _context(self, choices: TimeChoices) -> Context:
        options = self.options.model_copy(update={"day_first": choices.day_first, "columns": self._columns})
        return Context(options, self.settings.section_names, choices.timezone, self._met)

    def _with_options(self, choices: TimeChoices) -> TimeChoices:
        return choices.model_copy(
            update=self.options.model_dump(include=set(TimeChoices.model_fields), exclude_none=True)
        )

    def _remembered(self, file: SourceFile, sample: list[Reading | Skipped]) -> TimeChoices | None:
        readings = [item for item in sample if isinstance(item, Reading)]
        with self.database.read() as session:
            if by_path := load_state(session, _state_name(file.name)):
                return TimeChoices.checked(**by_path)
            origins = Origins(session, (name for each in readings for name in (each.key, *each.raw_name, *each.hints)))
        votes = Counter(origin.choices or _FIRST_RELEASE for each in readings for origin in _earlier(origins, each))
        return max(votes, key=votes.__getitem__, default=None)


def _earlier(origins: Origins, reading: Reading) -> list[Origin]:
    """Another team's file may have the same ids or the same name, so those alone do not make it the same source."""
    title = {"title": digest_of(reading.incident.title)}
    return origins.named(*reading.raw_name) or [
        origin
        for origin in origins.named(reading.key, *reading.hints)
        if identity.same_place(origin, reading.place) or identity.agree(origin.digests, title, "title")
    ]


def _state_name(place: str) -> str:
    return f"source {digest_of(place)}"


def _mapping_name(kind: str, headers: Iterable[str]) -> str:
    return f"{kind} {digest_of(' '.join(sorted(map(column_name, headers))))}"
