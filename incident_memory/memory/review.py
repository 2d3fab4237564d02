"""`memory.review`: what repeats and what is owed. Its modules are loaded only when it is asked for."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any, get_args
from urllib.parse import urlencode

from incident_memory.jobs.queue import Job, enqueue, job_status
from incident_memory.jobs.worker import run_now
from incident_memory.memory.subject import Subject
from incident_memory.model.base import utc_now
from incident_memory.model.clock import in_zone
from incident_memory.model.jobs import JobKind
from incident_memory.model.review import (
    BulkTick,
    FailureGroup,
    FollowUp,
    GroupChange,
    GroupName,
    Report,
    ReportSection,
    ReviewScope,
    Top,
)
from incident_memory.recurrence import corrections
from incident_memory.settings.live import Weekday

if TYPE_CHECKING:
    from incident_memory.review.hit_rate import HitRates

_POSTING_HOUR = 9


class Review(Subject):
    def report(self, *, with_services: bool = True, **scope: Any) -> Report:
        """Takes the fields of `ReviewScope`. Unless `with_services`, that list may be left empty, which is quicker."""
        from incident_memory.review.extent import Extent
        from incident_memory.review.history import History
        from incident_memory.review.period import Period
        from incident_memory.review.report import report_of

        wanted = ReviewScope.checked(**scope)
        period = Period.of(wanted, utc_now())
        self._groups.catch_up()
        with self._database.read() as session:
            history = History(session, period)
            extent = Extent.of(session, with_services=with_services or bool(period.service) or not history.during)
            hit_rate = self._hit_rates.of(session, history, period)
            return report_of(session, history, period, wanted.limit, hit_rate, extent)

    def outline(self, report: Report) -> list[ReportSection]:
        from incident_memory.review.outline import outline_of

        return outline_of(report)

    def markdown(self, report: Report) -> str:
        from incident_memory.review.outline import markdown_of

        return markdown_of(self.outline(report))

    @property
    def posts_weekly(self) -> bool:
        return bool(self._settings.slack_review_day)

    def post(self, report: Report) -> None:
        """Post its first screen to Slack, and wait to hear how that went."""
        scope = report.model_dump(mode="json", include={"since", "until", "service"})
        run_now(self._database, JobKind.REVIEW_POST, scope, lambda: self._send(report))

    def post_job(self, job: Job) -> None:
        with in_zone(self._settings.zone):
            self._send(self.report(**job.payload))

    def queue_weekly_post(self, now: datetime | None = None) -> float:
        """For a server's background; several queue one post between them. Returns the pause before the next look."""
        now = now or utc_now()
        local = now.astimezone(self._settings.zone)
        if get_args(Weekday)[local.weekday()] == self._settings.slack_review_day and local.hour >= _POSTING_HOUR:
            until, key = local.replace(hour=0, minute=0, second=0, microsecond=0), local.date().isoformat()
            with self._database.read() as session:
                is_queued = job_status(session, JobKind.REVIEW_POST, key)
            if not is_queued:
                week = {"since": (until - timedelta(days=7)).isoformat(), "until": until.isoformat()}
                with self._database.write() as session:
                    enqueue(session, JobKind.REVIEW_POST, key, week, now)
        return 60

    def _send(self, report: Report) -> None:
        from incident_memory.publishing.slack.channel import send_to_channel
        from incident_memory.publishing.slack.review import review_message
        from incident_memory.review.outline import first_screen_of

        scope = report.model_dump(mode="json", include={"since", "until", "service"}, exclude_none=True)
        message = review_message(first_screen_of(report), self._settings.public_url, f"/review?{urlencode(scope)}")
        send_to_channel(self._settings, message, filter(None, [report.service]))

    def group(self, incident: str) -> FailureGroup:
        """The one that this incident is in."""
        self._groups.catch_up()
        with self._database.read() as session:
            return corrections.group_with(session, incident)

    def rename_group(self, incident: str, name: str | None) -> FailureGroup:
        wanted = GroupName.checked(name=name)
        self._groups.catch_up()
        with self._database.write() as session:
            corrections.rename(session, incident, wanted.name, utc_now())
        return self.group(incident)

    def part_group(self, incidents: Sequence[str], *, actor: str | None = None) -> FailureGroup:
        """Take these out of their group. Returns the group that they are now."""
        change = GroupChange.checked(incidents=incidents)
        self._groups.catch_up()
        with self._database.write() as session:
            corrections.part(session, change.incidents, utc_now(), actor)
        return self.group(change.incidents[0])

    def join_groups(self, incidents: Sequence[str], *, actor: str | None = None) -> FailureGroup:
        change = GroupChange.checked(incidents=incidents)
        self._groups.catch_up()
        with self._database.write() as session:
            corrections.join(session, change.incidents, utc_now(), actor)
        return self.group(change.incidents[0])

    def close_items(self, **fields: Any) -> Top[FollowUp]:
        """Takes the fields of `BulkTick`. Returns all of them, as they were before."""
        from incident_memory.review.closing import close_old_items

        tick = BulkTick.checked(**fields)
        with self._writing() as writer:
            items = close_old_items(writer, tick)
        return Top[FollowUp](total=len(items), items=items)

    @cached_property
    def _hit_rates(self) -> "HitRates":
        from incident_memory.review.hit_rate import HitRates

        return HitRates(self._shared.engine)
