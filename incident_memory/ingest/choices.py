"""The zone and the date order in which a source was imported. It keeps them until the user names others."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from sqlmodel import Session

from incident_memory.documents.context import Context
from incident_memory.ingest import identity
from incident_memory.ingest.journal import Journal
from incident_memory.ingest.origins import Origin, Origins
from incident_memory.model.imports import ImportOptions, Reading, Skipped, TimeChoices, digest_of
from incident_memory.settings import Settings
from incident_memory.sources import registry
from incident_memory.sources.files import SourceFile
from incident_memory.sources.records.moments import UndecidedOrderError
from incident_memory.store.bookkeeping import load_state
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
    _tables: dict[str, TimeChoices] = field(default_factory=dict)

    def read(self, file: SourceFile) -> Iterator[Reading | Skipped]:
        choices, items = self._opened(file)
        assumption = self._context(choices).zone_assumption
        for item in items:
            if isinstance(item, Skipped):
                yield item
                continue
            if Path(file.name).is_absolute() and item.kind != DOCUMENT:
                self._tables[file.name] = choices
            is_assumed = not self.options.timezone and assumption in item.assumptions
            yield item.model_copy(update={"choices": choices, "zone_is_assumed": is_assumed})

    def save(self, session: Session, journal: Journal) -> None:
        """A table keeps its choices by its path too, since the next export there may hold none of these rows."""
        while self._tables:
            place, choices = self._tables.popitem()
            journal.save_state(session, _state_name(place), choices.model_dump())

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
        options = self.options.model_copy(update={"day_first": choices.day_first})
        return Context(options, self.settings.section_names, choices.timezone)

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
