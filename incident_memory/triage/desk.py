"""The three ways in which a triage is asked for: by incident, by file, and by the queue."""

import time
from dataclasses import dataclass
from os import PathLike

from incident_memory.connectors.slack import BusyError
from incident_memory.incidents.records import get_incident
from incident_memory.jobs.queue import Job
from incident_memory.jobs.worker import Handler
from incident_memory.model.base import utc_now
from incident_memory.model.incident import Incident
from incident_memory.model.triage import OnePager, StageWatcher, TriageRequest
from incident_memory.model.webhooks import JobKind
from incident_memory.search.engine import Engine
from incident_memory.settings import Settings
from incident_memory.store.database import Database
from incident_memory.triage.pipeline import triage
from incident_memory.triage.sending import Sending
from incident_memory.triage.stages import Stages
from incident_memory.triage.stored import save_page
from incident_memory.triage.subjects import fetched, from_file

SHORT_WAIT = 5
_STAGES = {JobKind.SLACK: "post to Slack", JobKind.PAGERDUTY_NOTE: "note in PagerDuty"}


@dataclass(frozen=True)
class Desk:
    database: Database
    engine: Engine
    settings: Settings

    def of_incident(self, reference: str, request: TriageRequest, watcher: StageWatcher | None) -> OnePager:
        stages = Stages(watcher)
        return self._answered(fetched(self.database, self.settings, reference, stages), request, stages, keep=True)

    def of_file(self, path: str | PathLike[str], request: TriageRequest, watcher: StageWatcher | None) -> OnePager:
        stages = Stages(watcher)
        with stages.required("fetch"):
            incident = from_file(self.database, self.settings, path, utc_now())
        return self._answered(incident, request, stages, keep=False)

    def handlers(self) -> dict[JobKind, Handler]:
        """A server claims only the jobs that its own settings let it do."""
        return {JobKind.TRIAGE: self._do} | dict.fromkeys(self._sending.automatic, self._sending.do)

    @property
    def _sending(self) -> Sending:
        return Sending(self.database, self.settings)

    def _answered(self, incident: Incident, request: TriageRequest, stages: Stages, *, keep: bool) -> OnePager:
        wanted = [JobKind.SLACK] * request.slack + [JobKind.PAGERDUTY_NOTE] * request.pagerduty_note
        self._sending.require(wanted, incident)
        page = self._triage(incident, stages, request.offline)
        if keep:
            with self.database.write() as session:
                save_page(session, page)
        for kind in wanted:
            with stages.optional(_STAGES[kind]) as remark:
                remark.text = "sent" if self._sent(kind, incident, page) else "the same was sent already"
        notices = list(dict.fromkeys([*stages.failures, *page.notices]))
        return page.model_copy(update={"stages": list(stages.seen.values()), "notices": notices})

    def _sent(self, kind: JobKind, incident: Incident, page: OnePager) -> bool:
        try:
            return self._sending.send(kind, incident, page)
        except BusyError as busy:
            if busy.seconds > SHORT_WAIT:
                raise
            time.sleep(busy.seconds)
        return self._sending.send(kind, incident, page)

    def _do(self, job: Job) -> None:
        with self.database.read() as session:
            incident = get_incident(session, job.incident_id)
        page = self._triage(incident, Stages(), not self.settings.triage_with_model)
        with self.database.write() as session:
            save_page(session, page)
            self._sending.queue(session, incident, utc_now())

    def _triage(self, incident: Incident, stages: Stages, offline: bool) -> OnePager:
        return triage(self.database, self.engine, self.settings, incident, stages, offline=offline, now=utc_now())
