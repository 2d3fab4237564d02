"""`memory.confirmations`: confirming and correcting causes, fixes and times. Readers are loaded when needed."""

from collections.abc import Mapping
from datetime import datetime

from incident_memory.errors import ConflictError
from incident_memory.incidents.records import get_incident
from incident_memory.incidents.writer import IncidentWriter
from incident_memory.memory.subject import Subject
from incident_memory.model.base import Progress, no_progress
from incident_memory.model.confirmation import Decision, FactsToConfirm, Reread, RereadReport, Unconfirmed
from incident_memory.model.incident import BasedField, Incident


class Confirmations(Subject):
    def unconfirmed(self) -> list[Unconfirmed]:
        """The resolved incidents with an inferred or missing fact, in the order in which to go through them."""
        from incident_memory.confirming.queue import unconfirmed

        self._groups.catch_up()
        with self._database.read() as session:
            return unconfirmed(session)

    def of(self, incident: str, *, every: bool = False) -> FactsToConfirm:
        """Its inferred and missing facts, or `every` one, with other sentences to pick from."""
        from incident_memory.confirming.queue import facts_to_confirm
        from incident_memory.documents.context import Context

        context = Context(section_names=self._settings.section_names)
        with self._database.read() as session:
            return facts_to_confirm(session, get_incident(session, incident), context, every=every)

    def decide(self, incident: str, decisions: Mapping[BasedField, Decision], *, seen: datetime | str) -> Incident:
        """`seen` is the `updated_at` that the person was shown, since nobody can confirm what they have not read."""
        from incident_memory.confirming.decisions import decide

        with self._writing() as writer:
            found = get_incident(writer.session, incident)
            if decisions and str(seen) != str(found.updated_at):
                raise ConflictError(f"{found.id} has changed since it was shown; nothing was saved, so look again")
            return decide(writer, found, decisions)

    def reread(self, *, dry_run: bool = False, progress: Progress = no_progress) -> RereadReport:
        """Read every stored postmortem again. What a person entered, confirmed or cleared stays."""
        from incident_memory.confirming.rereading import read_again, store, stored_documents

        with self._database.read() as session:
            origins = stored_documents(session)
        changes: list[Reread] = []
        for done, origin in enumerate(origins, 1):
            with self._database.read() as session:
                new = read_again(session, origin, self._settings.section_names)
            if new and dry_run:
                changes += new.changes
            elif new:
                with self._database.write() as session:
                    changes += store(IncidentWriter.of_source(session, self._settings), new)
            progress("Reading again", done, len(origins))
        return RereadReport(documents=len(origins), changes=changes, dry_run=dry_run)
