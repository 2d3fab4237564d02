"""`memory.incidents`. An incident is named by its id, or by the id its source gave it."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

from incident_memory.incidents import records
from incident_memory.incidents.changes import appended, edited, resolved
from incident_memory.incidents.listing import list_incidents
from incident_memory.ledger.chains import LedgerWriter
from incident_memory.ledger.events import enter_deletion
from incident_memory.memory.subject import Subject
from incident_memory.model.base import utc_now
from incident_memory.model.incident import Incident, IncidentChanges, IncidentFilter, IncidentPage, NewIncident
from incident_memory.model.ledger import Actor


class Incidents(Subject):
    def add(self, title: str, **fields: Any) -> Incident:
        new = NewIncident.checked(title=title, **fields)
        with self._database.write() as session:
            return records.open_incident(session, new, now=utc_now(), severity_words=self._settings.severity_words)

    def get(self, incident: str) -> Incident:
        with self._database.read() as session:
            return records.get_incident(session, incident)

    def list(self, **filters: Any) -> IncidentPage:
        wanted = IncidentFilter.checked(**filters)
        with self._database.read() as session:
            return list_incidents(session, wanted, self._settings.severity_words)

    def edit(self, incident: str, **fields: Any) -> Incident:
        """Change the given fields. A list replaces the stored one."""
        return self._change(incident, partial(edited, changes=IncidentChanges.checked(**fields)))

    def append(self, incident: str, **fields: Any) -> Incident:
        """As `edit`, but a list is added to the stored one, so that two people can write at once."""
        return self._change(incident, partial(appended, changes=IncidentChanges.checked(**fields)))

    def resolve(self, incident: str, *, at: datetime | str | None = None, **fields: Any) -> Incident:
        """As `append`, and end it: at the time given, or now if it has no end yet."""
        changes = IncidentChanges.checked(resolved_at=at, **fields)
        return self._change(incident, partial(resolved, changes=changes, now=utc_now()))

    def delete(self, incident: str, *, actor: str | None = None) -> Incident:
        with self._database.write() as session:
            found = records.get_incident(session, incident)
            enter_deletion(
                session, LedgerWriter(self._settings.ledger_key, utc_now(), Actor.checked(name=actor)), found
            )
            records.delete_incident(session, found.id)
            return found

    def _change(self, incident: str, change: Callable[[Incident], NewIncident]) -> Incident:
        with self._database.write() as session:
            found = records.get_incident(session, incident)
            return records.rewrite_incident(
                session, found, change(found), now=utc_now(), severity_words=self._settings.severity_words
            )
