"""The times in one file's cells. Whether the day or the month comes first is decided once for the whole file."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from functools import cached_property, lru_cache
from typing import Any

from incident_memory.documents.context import ORDER_FLAGS, Context
from incident_memory.documents.stamps import Day, order_shown, stamp_at
from incident_memory.errors import InvalidInputError
from incident_memory.model.dates import DateOnly
from incident_memory.model.phrasing import shortened
from incident_memory.sources.records.translations import DATE_LANGUAGES
from incident_memory.sources.records.values import is_blank, text

_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
_NO_TIME = re.compile(r"(?i)0001-01-01.*|0000-00-00.*|0|none|unknown|ongoing|open|pending|true|false|yes|no")
_HALVES = ((r"a\. m\.?|vorm\.|上午|午前|오전", "AM"), (r"p\. m\.?|nachm\.|下午|午後|오후", "PM"))
_IN_FIGURES = re.compile(r"\d+[-/.] ?\d+[-/.] ?\d")


class UndecidedOrderError(InvalidInputError):
    """Stops the whole file, since any of its dates could be misread."""


def is_only_a_time(value: Any) -> bool:
    written = text(value).strip()
    return len(written) < 20 and bool(stamp := stamp_at(written)) and not (stamp and stamp.day)


@lru_cache(maxsize=1024)
def _in_another_language(written: str) -> date | None:
    """Only with the month as a word: the order of figures is settled for the whole file, and never guessed."""
    numbers = re.findall(r"\d+", re.sub(r"\d\d?:\d\d(?::\d\d)?", "", written))
    if len(written) > 60 or len(numbers) < 2 or _IN_FIGURES.search(written) or not re.search(r"[^\W\d_]", written):
        return None
    import dateparser

    order = "YMD" if len(numbers[0]) == 4 else "DMY"
    settings: Any = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"], "DATE_ORDER": order}
    wall = dateparser.parse(written, languages=DATE_LANGUAGES, settings=settings)
    if not wall or re.search(r"\d:\d\d", written):
        return wall
    return wall.date() if len(numbers) == 2 else None


def _with_english_halves(written: str) -> str:
    for names, half in _HALVES if not written.isascii() or "m." in written.lower() else ():
        written = re.sub(rf"(?i)(?:{names}) ?(\d\d?:[\d:]+)|(?<=\d) ?(?:{names})", rf"\1 {half}", written)
    return written


@dataclass
class Moments:
    context: Context
    every_time: Callable[[], Iterable[Any]] = tuple
    """Reads the file's times again. It is called only when a date like 03/02/2026 turns up."""
    assumptions: set[str] = field(default_factory=set)

    def read(self, value: Any, zone: str | None = None, on: date | None = None) -> datetime | None:
        """`on` is the day of a cell that holds only a time."""
        if is_blank(value) or _NO_TIME.fullmatch(written := " ".join(text(value).split())):
            return None
        wall, own_zone = self._wall(_with_english_halves(written.removeprefix("@")), on)
        if not wall or not 1900 <= wall.year < 3000:
            raise InvalidInputError(f'"{shortened(written, 60)}" is not a date; write it like 2026-03-02 14:05')
        if not isinstance(wall, datetime):
            return DateOnly.of(wall)
        return wall if wall.tzinfo else self.context.moment(wall, own_zone or zone, self.assumptions)

    def read_after(self, value: Any, zone: str | None, earlier: datetime | None) -> datetime | None:
        """A cell that holds only a time is on the day of `earlier`, or past its midnight."""
        moment = self.read(value, zone, earlier and earlier.date())
        if moment and earlier and moment < earlier - timedelta(hours=1) and is_only_a_time(value):
            return moment + timedelta(days=1)
        return moment

    def _wall(self, written: str, on: date | None) -> tuple[date | None, str | None]:
        if re.fullmatch(r"\d{5}(?:[.,]\d+)?", written):
            days = float(written.replace(",", "."))
            wall = _SPREADSHEET_EPOCH + timedelta(seconds=round(days * 86_400))
            return (wall.date() if days.is_integer() else wall), None
        if serial := re.fullmatch(r"(\d{5}) (\d\d?:.*)", written):
            written = f"{_SPREADSHEET_EPOCH + timedelta(days=int(serial[1])):%Y-%m-%d} {serial[2]}"
        if re.fullmatch(r"(?:\d{9,10}|1\d{12}|9\d{11}|\d{16}|\d{19})(?:\.\d+)?", written):
            digits = len(written.partition(".")[0])
            return datetime.fromtimestamp(float(written) / 1000 ** ((digits - 9) // 3), UTC), None
        with suppress(ValueError):
            return (date if len(written) <= 10 else datetime).fromisoformat(written.upper()), None
        stamp = stamp_at(written)
        if not stamp or written[stamp.end :].strip(" ."):
            return _in_another_language(written), None
        if day := stamp.day:
            on = day.on(day.year, day.in_figures and self._day_first(day, written)) if day.year else None
        return (datetime.combine(on, stamp.clock) if on and stamp.clock else on), stamp.zone

    def _day_first(self, day: Day, written: str) -> bool:
        if self.context.options.day_first is not None and len(self._shown) != 1:
            return self.context.options.day_first
        if len(self._shown) == 2:
            raise UndecidedOrderError(f"some of its dates have the day first and some the month; {ORDER_FLAGS}")
        if day.is_ambiguous and not self._shown and not day.dotted:
            raise UndecidedOrderError(
                f'nothing in it shows whether "{written}" has the day or the month first; {ORDER_FLAGS}'
            )
        day_first = next(iter(self._shown), day.shows_day_first is not False)
        if day.is_ambiguous:
            self.assumptions.add(f"dates were read with the {'day' if day_first else 'month'} first")
        return day_first

    @cached_property
    def _shown(self) -> set[bool]:
        stamps = (stamp_at(value.strip()) for value in self.every_time() if isinstance(value, str))
        return order_shown(stamp.day for stamp in stamps if stamp and stamp.day)
