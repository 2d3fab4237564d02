"""Settles what a document's dates leave open: the year, and whether the day or the month comes first."""

import re
from collections.abc import Iterable
from datetime import date

from incident_memory.documents.context import ORDER_FLAGS, Context
from incident_memory.documents.stamps import Day, order_shown, stamps_in


class Calendar:
    def __init__(self, texts: Iterable[str], context: Context, near: date | None = None) -> None:
        """`texts` are the document's, the most telling first."""
        self.context = context
        self.assumptions: set[str] = set()
        texts = list(texts)
        days = [stamp.day for text in texts for stamp in stamps_in(text) if stamp.day]
        plain = [
            found for day in days if day.year and not day.is_ambiguous and (found := day.on(0, day.shows_day_first))
        ]
        self._day_first = _order(days, set(plain), context.options.day_first)
        self.near = near or next((found for day in days if day.year and (found := self._on(day, 0))), None)
        if not self.near and (year := re.search(r"(?<![\w.-])20\d\d(?!\w)", " ".join(texts[:3]))):
            self._year: int | None = int(year[0])
        else:
            self._year = None

    def dated(self, day: Day | None, near: date | None = None) -> date | None:
        """A date without a year is the one nearest to `near`, or to the document's first full date."""
        if not day:
            return None
        if day.is_ambiguous and self._day_first is None and not day.dotted:
            self.assumptions.add(f"a date could have the day or the month first, and was not read; {ORDER_FLAGS}")
        if day.year or not (anchor := near or self.near):
            return self._on(day, self._year or 0)
        candidates = filter(None, (self._on(day, anchor.year + shift) for shift in (-1, 0, 1)))
        return min(candidates, key=lambda candidate: abs(candidate - anchor), default=None)

    def first_in(self, text: str) -> date | None:
        return next(filter(None, (self.dated(stamp.day) for stamp in stamps_in(text))), None)

    def _on(self, day: Day, year: int) -> date | None:
        if not day.is_ambiguous:
            return day.on(year, day.shows_day_first)
        if self._day_first is None and not day.dotted:
            return None
        return day.on(year, self._day_first is not False)


def _order(days: list[Day], plain: set[date], day_first: bool | None) -> bool | None:
    """By a date that can be read only one way, by the user, or by the same date spelled plainly elsewhere."""
    if len(shown := order_shown(days)) == 1:
        return shown.pop()
    if day_first is not None:
        return day_first
    open_days = [day for day in days if day.is_ambiguous]
    fits = {
        first
        for first in (True, False)
        for day in open_days
        if (on := day.on(0, first)) and any(abs((on - other).days) <= 3 for other in plain)
    }
    return fits.pop() if len(fits) == 1 else None
