"""What each part of the facade is given."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from incident_memory.answer.asking import Answers
from incident_memory.incidents.writer import IncidentWriter
from incident_memory.recurrence.groups import RecurrenceGroups
from incident_memory.search.engine import Engine
from incident_memory.settings import Settings
from incident_memory.store.database import Database


@dataclass
class Subject:
    _database: Database
    _settings: Settings
    _engine: Engine
    _groups: RecurrenceGroups
    _answers: Answers

    @contextmanager
    def _writing(self, actor: str | None = None, *, agent: bool = False) -> Iterator[IncidentWriter]:
        with self._database.write() as session:
            yield IncidentWriter.of(session, self._settings, actor, agent=agent)
