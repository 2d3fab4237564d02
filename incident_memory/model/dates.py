"""A date whose time of day is not known. It is shown as that date in every zone, and gives no duration."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Self

_EARLIEST_ZONE, _LATEST_ZONE = timedelta(hours=14), timedelta(hours=12)
_NEAR = timedelta(hours=2)


class DateOnly(datetime):
    """It stands at that date's midnight in UTC, so that it sorts among moments, and travels wherever one does."""

    @classmethod
    def of(cls, day: date) -> Self:
        return cls(day.year, day.month, day.day, tzinfo=UTC)


def is_date_only(at: datetime | None) -> bool:
    # Arithmetic keeps the class, and what it gives is a moment.
    return isinstance(at, DateOnly) and at.timetz() == time(tzinfo=UTC)


def timed(at: datetime | None) -> datetime | None:
    """The moment, if its time of day is known."""
    return None if is_date_only(at) else at


def stored_moment(at: datetime | None, date_only: bool) -> datetime | None:
    """From the timestamp and the flag by which tables and JSON hold it."""
    return DateOnly.of(at) if at and date_only and at.time() == time() else at


def elapsed(start: datetime | None, end: datetime | None) -> timedelta | None:
    start, end = timed(start), timed(end)
    return end - start if start and end else None


def time_taken(start: datetime | None, end: datetime | None, stated_minutes: float | None) -> timedelta | None:
    measured = elapsed(start, end)
    return timedelta(minutes=stated_minutes) if measured is None and stated_minutes is not None else measured


def ends_before(start: datetime | None, end: datetime | None) -> bool:
    """Whether it surely does: beside a moment, a date is a whole day in any zone."""
    if not (start and end):
        return False
    if is_date_only(start) == is_date_only(end):
        return end < start
    return end < start - _EARLIEST_ZONE if is_date_only(start) else end + timedelta(days=1) + _LATEST_ZONE <= start


def first_release_flags(incident: Mapping[str, Any]) -> dict[str, Any]:
    """The flags for the times of an incident of release 0.1.0, which stored a date as midnight UTC.

    A midnight is a date unless the record has a time within two hours of it. A start whose end has a time stays a
    time, so that the incident keeps its length.
    """
    start, end = incident["started_at"], incident["resolved_at"]
    entries = [entry["at"] and datetime.fromisoformat(entry["at"]) for entry in incident["timeline"]]
    times = [at for at in (start, end, *entries) if at and at.time() != time()]

    def is_date(at: datetime | None) -> bool:
        return at is not None and at.time() == time() and all(abs(other - at) > _NEAR for other in times)

    return {
        "started_date_only": is_date(start) and end not in times,
        "resolved_date_only": is_date(end),
        "timeline": [
            entry | {"date_only": is_date(at)} for entry, at in zip(incident["timeline"], entries, strict=True)
        ],
    }
