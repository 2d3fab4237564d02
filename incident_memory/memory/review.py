"""`memory.review`: what repeats and what is owed. The grouping is loaded only when it is asked for."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from incident_memory.incidents.records import get_incident, rewrite_incident
from incident_memory.memory.subject import Subject
from incident_memory.model.base import utc_now
from incident_memory.model.review import FollowUp, RecurringFailure, Report, ReportSection, ReviewScope, Tick
from incident_memory.review.follow_ups import follow_up_of, meant_number, ticked

if TYPE_CHECKING:
    from incident_memory.review.history import Historian
    from incident_memory.review.hit_rate import HitRates


class Review(Subject):
    def report(self, **scope: Any) -> Report:
        """Takes the fields of `ReviewScope`."""
        from incident_memory.review.period import Period
        from incident_memory.review.report import report_of

        wanted = ReviewScope.checked(**scope)
        period = Period.of(wanted, utc_now())
        history = self._historian.current()
        search = self._hit_rates.of(history, period)
        with self._database.read() as session:
            return report_of(session, history, period, wanted.limit, search)

    def outline(self, report: Report) -> list[ReportSection]:
        from incident_memory.review.outline import outline_of

        return outline_of(report)

    def markdown(self, report: Report) -> str:
        from incident_memory.review.outline import markdown_of

        return markdown_of(self.outline(report))

    def recurring_failure(self, incident: str) -> RecurringFailure | None:
        """The one that this incident belongs to, over its whole life."""
        from incident_memory.review.report import recurring_failure_of

        history = self._historian.current()
        with self._database.read() as session:
            return recurring_failure_of(session, history, get_incident(session, incident).id, utc_now())

    def tick(self, incident: str, number: int, *, text: str | None = None, done: bool = True) -> FollowUp:
        """Set one action item and nothing else, so that two people can tick at once. `number` counts from 1."""
        tick, now = Tick.checked(text=text, done=done), utc_now()
        with self._database.write() as session:
            found = get_incident(session, incident)
            number = meant_number(found, number, tick.text)
            changed = rewrite_incident(
                session, found, ticked(found, number, tick), now=now, severity_words=self._settings.severity_words
            )
        return follow_up_of(changed.id, number, changed.action_items[number - 1], now.date())

    @cached_property
    def _historian(self) -> "Historian":
        from incident_memory.review.history import Historian

        return Historian(self._database, self._engine)

    @cached_property
    def _hit_rates(self) -> "HitRates":
        from incident_memory.review.hit_rate import HitRates

        return HitRates(self._database, self._engine)
