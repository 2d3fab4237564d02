"""The few facts of an incident that counting needs, read without building the whole record."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Text, cast, select
from sqlmodel import col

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
    has_cause: bool

    @property
    def minutes(self) -> float | None:
        return (self.resolved_at - self.started_at) / MINUTE if self.started_at and self.resolved_at else None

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
        return Occurrence(**copied, minutes_to_resolve=None if self.minutes is None else int(self.minutes))


_HAS_CAUSE = cast(col(IncidentRow.root_causes), Text) != "[]"
FACTS = select(*(getattr(IncidentRow, name) for name in Facts._fields[:-1]), _HAS_CAUSE)
