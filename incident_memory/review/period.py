"""The stretch of time, and the service, that a review is about."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Self

from incident_memory.errors import InvalidInputError
from incident_memory.model.clock import local, local_date, local_text
from incident_memory.model.review import RECENT_DAYS, ReviewScope
from incident_memory.model.service import is_among
from incident_memory.recurrence.facts import Facts


@dataclass(frozen=True)
class Period:
    since: datetime
    until: datetime
    service: str | None
    now: datetime
    """The end of the period, unless that is still to come."""

    @classmethod
    def of(cls, scope: ReviewScope, now: datetime) -> Self:
        # The end is left out, and an incident that was entered this very second must not be.
        until = scope.until or now.replace(microsecond=0) + timedelta(seconds=1)
        since = scope.since or until - timedelta(days=scope.days or RECENT_DAYS)
        if since >= until:
            raise InvalidInputError.about(
                "since", f"{local_text(since)} is not before the period's end, {local_text(until)}"
            )
        return cls(since, until, scope.service, min(now, until))

    @property
    def today(self) -> date:
        return local_date(self.now)

    @property
    def days(self) -> int:
        return max(round((self.until - self.since) / timedelta(days=1)), 1)

    def previous(self) -> Self:
        return type(self)(self.since - (self.until - self.since), self.since, self.service, self.since)

    def holds(self, incident: Facts) -> bool:
        started = incident.started_at
        return started is not None and self.since <= local(started) < self.until and self.is_about(*incident.services)

    def knows(self, incident: Facts) -> bool:
        """Whether it had happened by the end. One with no date is taken to be old."""
        return incident.started_at is None or local(incident.started_at) < self.until

    def is_about(self, *services: str | None) -> bool:
        return not self.service or is_among(self.service, services)
