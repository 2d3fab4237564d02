"""The zone of the person whom a command or a page serves. Programs, drafts and background work stay in UTC."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, date, datetime, time, tzinfo

from incident_memory.model.dates import is_date_only

_zone: ContextVar[tzinfo] = ContextVar("user's zone", default=UTC)


def user_zone() -> tzinfo:
    return _zone.get()


@contextmanager
def in_zone(zone: tzinfo) -> Iterator[None]:
    token = _zone.set(zone)
    try:
        yield
    finally:
        _zone.reset(token)


def local(at: datetime) -> datetime:
    """On the user's clock. A date without a time is the start of that date there."""
    return datetime.combine(at, time(), user_zone()) if is_date_only(at) else at.astimezone(user_zone())


def local_date(at: datetime) -> date:
    return local(at).date()


def zone_abbreviation(at: datetime) -> str:
    name = local(at).tzname() or ""
    return name if name.isalpha() else f"UTC{name}"


def local_text(at: datetime, pattern: str = "%Y-%m-%d %H:%M") -> str:
    """Such as `2026-03-02 06:05 PST`; for a date without a time, the date."""
    return str(at.date()) if is_date_only(at) else f"{local(at).strftime(pattern)} {zone_abbreviation(at)}"
