"""What a runbook's uses add up to. A search asks for this, and must not replay thousands of them each time."""

from bisect import bisect_left
from collections.abc import Hashable, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import func, select
from sqlmodel import Session, col

from incident_memory.model.runbook import Result, Runbook
from incident_memory.runbooks.elo import RatingChange, Use, rating_at, replay
from incident_memory.runbooks.outcomes import standing_uses
from incident_memory.store.database import latest_revision
from incident_memory.store.tables.runbooks import OutcomeRow, RetractionRow

RECENT_USES = 5
_STAMP = select(
    func.count(),
    func.count(col(OutcomeRow.severity)),
    func.max(col(OutcomeRow.recorded_at)),
    select(func.count()).select_from(RetractionRow).scalar_subquery(),
)
"""Outcomes and retractions are only ever added, and only an unknown severity can be filled in."""


class TrackRecord(NamedTuple):
    recent: tuple[RatingChange, ...] = ()
    """The last few steps of the replay."""
    worked: int = 0
    partial: int = 0
    failed: int = 0
    last_worked_at: datetime | None = None
    last_helped_at: datetime | None = None

    @property
    def tried(self) -> int:
        return self.worked + self.partial + self.failed

    @property
    def last(self) -> Use | None:
        return self.recent[-1].use if self.recent else None

    def rating(self, now: datetime) -> float:
        return rating_at(self.recent, now)

    def after(self, move: RatingChange) -> "TrackRecord":
        result, at = move.use.result, move.use.used_at
        return TrackRecord(
            (*self.recent, move)[-RECENT_USES:],
            self.worked + (result is Result.WORKED),
            self.partial + (result is Result.PARTIAL),
            self.failed + (result is Result.FAILED),
            at if result is Result.WORKED else self.last_worked_at,
            self.last_helped_at if result is Result.FAILED else at,
        )


def track_record(uses: Iterable[Use]) -> TrackRecord:
    return _course(uses)[-1]


def _course(uses: Iterable[Use]) -> list[TrackRecord]:
    """Before any use, and after each."""
    course = [TrackRecord()]
    for move in replay(uses):
        course.append(course[-1].after(move))
    return course


class _Kept(NamedTuple):
    revision: int
    stamp: Hashable
    courses: dict[Hashable, list[TrackRecord]]


class TrackRecords:
    """Keeps each replay until an outcome is recorded or retracted, whichever process does it."""

    def __init__(self) -> None:
        self._kept = _Kept(-1, None, {})

    def of(self, session: Session, runbooks: Sequence[Runbook], before: datetime | None) -> dict[str, TrackRecord]:
        """`session` is one that only reads."""
        courses, keys = self._courses(session), {each.id: (each.uid, *each.inherited) for each in runbooks}
        if missing := [each for each, key in keys.items() if key not in courses]:
            uses = standing_uses(session, missing)
            courses.update({keys[each]: _course(uses[each]) for each in missing})
        return {each: _as_of(courses[key], before) for each, key in keys.items()}

    def _courses(self, session: Session) -> dict[Hashable, list[TrackRecord]]:
        # Not `until_a_write`: what outlasts a revision must be stamped in the very snapshot that it is read in.
        kept, revision = self._kept, latest_revision(session)
        if revision != kept.revision:
            stamp = tuple(session.connection().execute(_STAMP).one())
            kept = self._kept = _Kept(revision, stamp, kept.courses if stamp == kept.stamp else {})
        return kept.courses


def _as_of(course: Sequence[TrackRecord], before: datetime | None) -> TrackRecord:
    if not before:
        return course[-1]
    return course[bisect_left(course, before, lo=1, key=lambda each: each.recent[-1].use.used_at) - 1]
