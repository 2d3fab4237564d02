"""What a review says of the whole history: its first and last day, and its services."""

from collections import Counter, defaultdict
from datetime import date, timedelta
from typing import NamedTuple, Self

from pydantic_core import from_json
from sqlalchemy import Text, case, cast, func, select
from sqlmodel import Session, col

from incident_memory.incidents.listing import HAS_FURTHER_SERVICES
from incident_memory.model.clock import local_date
from incident_memory.model.dates import stored_moment
from incident_memory.model.incident import Category
from incident_memory.model.service import service_key, services_of
from incident_memory.store.masking import as_read
from incident_memory.store.tables.incidents import IncidentRow

ANY_ZONE = timedelta(days=1)
"""A start that is only a date lies up to this far from where it is stored."""
_STARTED = col(IncidentRow.started_at)
_IS_INCIDENT = col(IncidentRow.category) == Category.INCIDENT
_SERVICES = col(IncidentRow.service), case((HAS_FURTHER_SERVICES, cast(IncidentRow.labels, Text))).label("further")


class Extent(NamedTuple):
    is_empty: bool
    undated: int
    days: set[date]
    """Some on which an incident started, the first and the last among them."""
    services: list[str]
    """Of the incidents, each once, in its commonest spelling."""
    all_services: set[str]
    """Those of the other categories too."""

    @classmethod
    def of(cls, session: Session, *, with_services: bool) -> Self:
        """Finding the services reads every record. Only a history that is known to hold one can do without."""
        connection, days = session.connection(), _outer_days(session)
        undated = connection.execute(select(func.count()).where(_IS_INCIDENT, _STARTED.is_(None))).scalar_one()
        if not with_services:
            return cls(False, undated, days, [], set())
        kinds = connection.execute(select(col(IncidentRow.category), *_SERVICES).distinct())
        named = [(category, _named(session, *rest)) for category, *rest in kinds]
        spellings = {name for category, names in named if category == Category.INCIDENT for name in names}
        everything = {name for _, names in named for name in names}
        return cls(not named, undated, days, _commonest(session, spellings), everything)


def _named(session: Session, service: str | None, labels: str | None) -> list[str]:
    return services_of(**as_read(session, {"service": service, "labels": from_json(labels or "[]")}))


def _outer_days(session: Session) -> set[date]:
    connection, days = session.connection(), set[date]()
    starts = select(_STARTED, col(IncidentRow.started_date_only)).where(_IS_INCIDENT, _STARTED.is_not(None))
    for order in (_STARTED.asc(), _STARTED.desc()):
        if end := connection.scalar(starts.order_by(order).limit(1)):
            near = connection.execute(starts.where(_STARTED.between(end - ANY_ZONE, end + ANY_ZONE)))
            days.update(local_date(at) for row in near if (at := stored_moment(*row)))
    return days


def _commonest(session: Session, spellings: set[str]) -> list[str]:
    """Counting takes a second pass over the history, so it is done only for a service that is spelt in several ways."""
    by_key, counts = defaultdict(list), Counter[str]()
    for name in spellings:
        by_key[service_key(name)].append(name)
    if unsettled := [key for key, names in by_key.items() if len(names) > 1]:
        naming_one = col(IncidentRow.service_key).in_(unsettled) | HAS_FURTHER_SERVICES
        for service, labels in session.connection().execute(select(*_SERVICES).where(_IS_INCIDENT, naming_one)):
            counts.update(_named(session, service, labels))
    return sorted((max(names, key=lambda name: (counts[name], name)) for names in by_key.values()), key=str.casefold)
