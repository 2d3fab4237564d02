"""`memory.review`: what repeats and what is owed. Its modules are loaded only when it is asked for."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from incident_memory.memory.subject import Subject
from incident_memory.model.base import utc_now
from incident_memory.model.review import Report, ReportSection, ReviewScope

if TYPE_CHECKING:
    from incident_memory.review.history import HistoryReader
    from incident_memory.review.hit_rate import HitRates


class Review(Subject):
    def report(self, **scope: Any) -> Report:
        """Takes the fields of `ReviewScope`."""
        from incident_memory.review.period import Period
        from incident_memory.review.report import report_of

        wanted = ReviewScope.checked(**scope)
        period = Period.of(wanted, utc_now())
        history = self._history_reader.current()
        search = self._hit_rates.of(history, period)
        with self._database.read() as session:
            return report_of(session, history, period, wanted.limit, search)

    def outline(self, report: Report) -> list[ReportSection]:
        from incident_memory.review.outline import outline_of

        return outline_of(report)

    def markdown(self, report: Report) -> str:
        from incident_memory.review.outline import markdown_of

        return markdown_of(self.outline(report))

    @cached_property
    def _history_reader(self) -> "HistoryReader":
        from incident_memory.review.history import HistoryReader

        return HistoryReader(self._database, self._groups)

    @cached_property
    def _hit_rates(self) -> "HitRates":
        from incident_memory.review.hit_rate import HitRates

        return HitRates(self._database, self._engine)
