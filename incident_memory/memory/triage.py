"""`memory.triage`: the one-pager. Its modules are loaded only when one is asked for."""

from os import PathLike
from typing import TYPE_CHECKING

from incident_memory.incidents.records import get_incident
from incident_memory.memory.subject import Subject
from incident_memory.model.triage import OnePager, StageWatcher, TriageRequest

if TYPE_CHECKING:
    from incident_memory.triage.desk import Desk


class Triage(Subject):
    def run(self, incident: str, *, watcher: StageWatcher | None = None, **options: bool) -> OnePager:
        """Triage a stored incident or `pagerduty:ID`, and keep the result. `options` are those of `TriageRequest`."""
        return self._desk().of_incident(incident, TriageRequest.checked(**options), watcher)

    def of_file(self, path: str | PathLike[str], *, watcher: StageWatcher | None = None, **options: bool) -> OnePager:
        """Triage the alert or incident in a file, and store nothing."""
        return self._desk().of_file(path, TriageRequest.checked(**options), watcher)

    def latest(self, incident: str) -> OnePager | None:
        from incident_memory.triage.stored import latest_page

        with self._database.read() as session:
            return latest_page(session, get_incident(session, incident).id)

    def _desk(self) -> "Desk":
        from incident_memory.triage.desk import Desk

        return Desk(self._database, self._engine, self._settings)
