"""The few facts of an incident that counting needs, read without building the whole record."""

import re
from datetime import datetime, timedelta
from typing import Any, NamedTuple, Self

from sqlalchemy import select
from sqlmodel import col

from incident_memory.model.dates import stored_moment, time_taken
from incident_memory.model.masking import masked_uncounted
from incident_memory.model.review import Occurrence
from incident_memory.store.tables.incidents import IncidentRow

MINUTE = timedelta(minutes=1)
_PLANNED = re.compile(r"maintenance|(?:scheduled|planned) (?:[\w-]+ ){0,3}maintenance(?: for .*|:.*)?", re.IGNORECASE)


class Facts(NamedTuple):
    id: str
    title: str
    service: str | None
    severity: str | None
    error_signature: str | None
    status: str
    started_at: datetime | None
    resolved_at: datetime | None
    severity_raw: str | None
    duration_minutes: float | None
    services: tuple[str, ...] = ()
    """All of them. Only the review reads the labels that they come from."""

    @classmethod
    def of(cls, row: Any) -> Self:
        """From a row that `FACTS` selects."""
        return cls(*row[: len(cls._fields) - 1])._replace(
            started_at=stored_moment(row.started_at, row.started_date_only),
            resolved_at=stored_moment(row.resolved_at, row.resolved_date_only),
        )

    @property
    def minutes(self) -> float | None:
        took = time_taken(self.started_at, self.resolved_at, self.duration_minutes)
        return None if took is None else took / MINUTE

    @property
    def age_order(self) -> tuple[float, int, str]:
        """Sorts oldest first, the undated before all others."""
        return self.started_at.timestamp() if self.started_at else float("-inf"), len(self.id), self.id

    @property
    def is_planned(self) -> bool:
        """Maintenance is no failure, and loses no time."""
        return any(_PLANNED.fullmatch(text) for text in (self.title, self.severity_raw or ""))

    def occurrence(self) -> Occurrence:
        copied = {name: getattr(self, name) for name in ("id", "title", "service", "severity", "started_at")}
        return Occurrence(
            **masked_uncounted(copied), minutes_to_resolve=None if self.minutes is None else int(self.minutes)
        )


_FLAGS = col(IncidentRow.started_date_only), col(IncidentRow.resolved_date_only)
FACTS = select(*(getattr(IncidentRow, name) for name in Facts._fields[:-1]), *_FLAGS)
