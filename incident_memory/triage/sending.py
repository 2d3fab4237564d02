"""Sends a one-pager to Slack or PagerDuty: on request, or once for each incident that a webhook opens."""

import json
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session

from incident_memory.connectors import slack
from incident_memory.connectors.pagerduty import PagerDuty
from incident_memory.errors import InvalidInputError
from incident_memory.incidents.records import get_incident
from incident_memory.jobs.queue import Job, enqueue
from incident_memory.model.base import utc_now
from incident_memory.model.imports import digest_of
from incident_memory.model.incident import Incident
from incident_memory.model.triage import OnePager
from incident_memory.model.webhooks import JobKind
from incident_memory.settings import Settings
from incident_memory.sources.records.pagerduty import pagerduty_id
from incident_memory.store.database import Database
from incident_memory.triage.messages import note_text, one_pager_message
from incident_memory.triage.stored import last_sent, latest_page, note_sent


@dataclass(frozen=True)
class Sending:
    database: Database
    settings: Settings

    @property
    def automatic(self) -> list[JobKind]:
        wanted = {
            JobKind.SLACK: self.settings.slack_new_incidents and self.settings.slack_webhook_url,
            JobKind.PAGERDUTY_NOTE: self.settings.pagerduty_note_from,
        }
        return [kind for kind, is_wanted in wanted.items() if is_wanted]

    def why_not(self, kind: JobKind, incident: Incident) -> str | None:
        if kind is JobKind.SLACK:
            return None if self.settings.slack_webhook_url else "set INCIDENT_MEMORY_SLACK_WEBHOOK_URL to post to Slack"
        if not (self.settings.pagerduty_api_key and self.settings.pagerduty_note_from):
            return "set INCIDENT_MEMORY_PAGERDUTY_API_KEY and INCIDENT_MEMORY_PAGERDUTY_NOTE_FROM to add a note"
        return None if pagerduty_id(incident) else f"{incident.id} did not come from PagerDuty"

    def require(self, kinds: list[JobKind], incident: Incident) -> None:
        for kind in kinds:
            if reason := self.why_not(kind, incident):
                raise InvalidInputError(reason)

    def queue(self, session: Session, incident: Incident, now: datetime) -> None:
        for kind in self.automatic:
            if kind is JobKind.SLACK or pagerduty_id(incident):
                enqueue(session, kind, incident, now)

    def send(self, kind: JobKind, incident: Incident, page: OnePager) -> bool:
        """False if the very same was sent before."""
        message, note = one_pager_message(page, self.settings.public_url), note_text(page)
        digest = digest_of(json.dumps(message) if kind is JobKind.SLACK else note)
        with self.database.read() as session:
            if last_sent(session, incident.id, kind) == digest:
                return False
        if kind is JobKind.SLACK and self.settings.slack_webhook_url:
            slack.post(self.settings.slack_webhook_url.get_secret_value(), message)
        elif client := PagerDuty.from_settings(self.settings):
            with client:
                client.post_note(pagerduty_id(incident) or "", note)
        with self.database.write() as session:
            note_sent(session, incident.id, kind, digest)
        return True

    def do(self, job: Job) -> None:
        with self.database.read() as session:
            incident = get_incident(session, job.incident_id)
            page, sent = latest_page(session, incident.id), last_sent(session, incident.id, job.kind)
        if incident.uid != job.incident_uid:
            # It was merged into another, which is announced by a job of its own, unless it has been already.
            with self.database.write() as session:
                enqueue(session, JobKind.TRIAGE, incident, utc_now())
        elif page and not sent:
            self.require([job.kind], incident)
            self.send(job.kind, incident, page)
