"""`memory.pages`: the reads and the guarded writes that only the web pages need."""

from datetime import datetime
from typing import Any

from sqlmodel import col

from incident_memory.errors import ConflictError, InvalidInputError
from incident_memory.incidents import records
from incident_memory.incidents.changes import edited
from incident_memory.incidents.once import open_once
from incident_memory.memory.subject import Subject
from incident_memory.model.base import utc_now
from incident_memory.model.incident import Incident, IncidentChanges, NewIncident, Status
from incident_memory.model.runbook import Outcome, RunbookDetail
from incident_memory.model.search import Answer, Query
from incident_memory.review.answer import STILL_THIS_ONE, ask
from incident_memory.runbooks.elo import rating_curve
from incident_memory.runbooks.outcomes import find_outcomes
from incident_memory.runbooks.records import get_runbooks
from incident_memory.search.ranking.question import alert_of
from incident_memory.store.tables.runbooks import OutcomeRow


class Pages(Subject):
    def open_once(self, key: str, **fields: Any) -> Incident:
        """As `incidents.add`, but the same key and fields give the same incident again."""
        new = NewIncident.checked(**fields)
        with self._database.write() as session:
            return open_once(session, new, key, now=utc_now(), severity_words=self._settings.severity_words)

    def edit_as_seen(self, seen: Incident, **fields: Any) -> Incident:
        """As `incidents.edit`, unless the incident has changed since it was read."""
        new = edited(seen, IncidentChanges.checked(**fields))
        with self._database.write() as session:
            if records.get_incident(session, seen.id) != seen:
                raise ConflictError(f"{seen.id} changed at this very moment; nothing was saved, so save again")
            words = self._settings.severity_words
            return records.rewrite_incident(session, seen, new, now=utc_now(), severity_words=words)

    def answer_for(self, incident: Incident) -> Answer | None:
        """A search for its symptoms: now if it is open, else as of its start. None if it has no word to search by."""
        about = incident.model_dump(include={"service", "severity", "error_signature"})
        before = incident.started_at if incident.status is Status.RESOLVED else None
        query = Query.checked(text=alert_of(incident), exclude=incident.id, before=before, **about)
        try:
            return ask(self._database, self._engine, query)
        except InvalidInputError:
            return None

    def ongoing(self, answer: Answer) -> str | None:
        """Most likely the very incident being asked about, because it was paged just now. It need not be shown."""
        if answer.recurrence and answer.recurrence.ongoing_id:
            return answer.recurrence.ongoing_id
        matches, since = (match.incident for match in answer.matches if match.is_precedent), utc_now() - STILL_THIS_ONE
        still_open = (each for each in matches if each.status is Status.OPEN)
        return next((each.id for each in still_open if each.started_at and each.started_at > since), None)

    def outcomes_on(self, incident_id: str) -> list[tuple[Outcome, str]]:
        """Each with its runbook's title, retracted ones included."""
        with self._database.read() as session:
            outcomes = find_outcomes(session, col(OutcomeRow.incident_id) == incident_id)
            runbooks = get_runbooks(session, {outcome.runbook_id for outcome in outcomes})
        return [(outcome, runbooks[outcome.runbook_id].title) for outcome in outcomes]

    def rating_curve(self, runbook: RunbookDetail, until: datetime) -> list[tuple[datetime, float]]:
        return rating_curve(runbook.history, until)
