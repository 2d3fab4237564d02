"""Puts a log's times in order: across midnight, through the hour that repeats, and when the newest comes first."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import TypeVar

from incident_memory.documents.stamps import Stamp

Entry = TypeVar("Entry")

OUT_OF_ORDER = timedelta(hours=4)
"""A time this little before the one above it was written down late. One further back is on the next day."""
_MINUTES_A_DAY = 1440
_LONGEST_STEP = 8 * 60


def moment_after(last: datetime | None, moment: datetime) -> datetime:
    """`moment` is a time of day on the date that was last written, and `last` is the entry above it."""
    if not last:
        return moment
    # Two times of one zone are compared by their clocks, so one of them has to be in UTC.
    last = last.astimezone(UTC)
    while moment < last - OUT_OF_ORDER:
        moment += timedelta(days=1)
    repeated = moment.replace(fold=1)
    return repeated if moment < last and abs(repeated - last) < abs(moment - last) + timedelta(minutes=45) else moment


def oldest_first(entries: list[Entry], stamp_of: Callable[[Entry], Stamp | None]) -> list[Entry]:
    """A line that gives only a date stays above that day's entries, and one with no time below its own."""
    days: list[list[list[Entry]]] = [[[]]]
    clocks: list[list[Stamp]] = [[]]
    for entry in entries:
        stamp = stamp_of(entry)
        if stamp and not stamp.clock:
            days.append([[entry]])
            clocks.append([])
        elif stamp:
            days[-1].append([entry])
            clocks[-1].append(stamp)
        else:
            days[-1][-1].append(entry)
    steps = [step for day in clocks for pair in pairwise(day) if (step := _step(*pair))]
    if len(steps) < 2 or any(step > 0 for step in steps):
        return entries
    return [entry for opening, *timed in reversed(days) for group in (opening, *reversed(timed)) for entry in group]


def _step(first: Stamp, second: Stamp) -> int:
    """Positive if time runs forward from one to the other, negative if it runs back."""
    if first.day and second.day and first.day != second.day:
        earlier, later = (stamp.day.on(2000, stamp.day.shows_day_first) for stamp in (first, second) if stamp.day)
        is_plain = not (first.day.is_ambiguous or second.day.is_ambiguous)
        return -1 if is_plain and earlier and later and 0 < (earlier - later).days < 180 else 1
    before, after = (stamp.clock.hour * 60 + stamp.clock.minute for stamp in (first, second) if stamp.clock)
    back = (before - after) % _MINUTES_A_DAY
    return -back if back <= _LONGEST_STEP and first.zone == second.zone else 1
