"""Finds dates and times of day in text, as they are written. Nothing that is missing is filled in."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, time, timedelta
from typing import NamedTuple

from incident_memory.documents.zones import ZONE, zone_in

_MONTHS = {
    name: number
    for number, names in enumerate(
        (
            "january jan januar janvier janv enero ene janeiro",
            "february feb februar février févr febrero fevereiro",
            "march mar märz mär mrz mars marzo março",
            "april apr avril avr abril abr",
            "may mai mayo maio",
            "june jun juni juin junio junho",
            "july jul juli juillet juil julio julho",
            "august aug août agosto",
            "september sept sep septembre septiembre setembro",
            "october oct oktober okt octobre octubre outubro",
            "november nov novembre noviembre novembro",
            "december dec dezember dez décembre déc diciembre dic dezembro",
        ),
        1,
    )
    for name in names.split()
}
_MONTH = rf"(?i:{'|'.join(sorted(_MONTHS, key=len, reverse=True))})(?![^\W\d])\.?"
_NTH = r"(?:st|nd|rd|th|er)?"
_YEAR = r"(?:19|20)\d\d"
WEEKDAY = r"(?i:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?)\b\.?"
_DAY = re.compile(
    rf"(?:{WEEKDAY},? +(?:the )?)?(?:"
    rf"(?P<y1>{_YEAR})(?:[-/.‑–_]|[年년] ?)(?P<m1>\d\d?)(?:[-/.‑–_]|[月월] ?)(?P<d1>\d\d?)[日일]?(?!\d)"
    rf"|(?P<y5>{_YEAR})[- /](?P<m5>{_MONTH})[- /](?P<d5>\d\d?)(?![\d:])"
    rf"|(?P<a>\d\d?)(?:(?P<mark>[-/])(?P<b>\d\d?)(?P=mark)(?P<y2>{_YEAR}|\d\d)"
    rf"|\. ?(?P<b2>\d\d?)\.(?P<y6> ?{_YEAR}|(?<=\d\d\.\d\d\.)\d\d))(?![\d/]|\.\d)"
    rf"|(?P<d3>\d\d?){_NTH}(?:[-–]\d\d?{_NTH}(?= ))?(?: of | de |\. ?|[ /-])?(?P<m3>{_MONTH})"
    rf"(?:(?:,? (?:de )?|[/-])(?P<y3>{_YEAR}|(?<=[/-])\d\d|\d\d(?= \d\d?:))(?![\d:]))?"
    rf"|(?P<m4>(?!(?:may|mar|march)\b(?! \d\d?,? {_YEAR})){_MONTH})[ -](?:the )?(?P<d4>\d\d?){_NTH}(?![\d:]|[^\W\d])"
    rf"(?:[-–]\d\d?{_NTH}(?![\d:]))?(?:(?:, ?|[ -])(?P<y4>{_YEAR})(?![\d:]))?)"
)
_HALF = r"(?P<half>[AaPp])\.?[Mm]\b\.?"
_CLOCK = re.compile(
    r"[~≈]? ?(?P<hour>\d\d?)(?:(?::|h(?=\d\d\b)|\.(?=\d\d ?(?:[AaPp][Mm]\b|UTC|GMT|Uhr|[-–—:] )))(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)?(?!\d)"
    r"|(?P<packed>(?<=\d\d)\d\d)(?= ?(?:Z|UTC|GMT|hrs)\b)|(?= ?[AaPp]\.?[Mm]\b))"
    rf"(?:\s?{_HALF}| ?(?:Uhr|hrs|h)\b)?"
)
_UNTIL = re.compile(rf" ?(?:[-–—]|to) ?~?(?P<hour>\d\d?):(?P<minute>\d\d)(?::\d\d)?(?!\d)(?: ?{_HALF})?")
_DOTTED = re.compile(
    r"(?i)(^|\d{4}-\d\d-\d\d |\b(?:at|between|from|until|and|to) )([01]?\d|2[0-3])\.([0-5]\d)(?=[\s,)\]]|\.?$|\. )"
    r"(?! ?(?:%|[kmgt]i?b\b|m?s\b|sec|min|hours|days|times|percent|million|per\b))"
)
_OFFSET = re.compile(r" ?[+−-]\d\d(?::?\d\d)?(?![\d:])")
_ZONE = re.compile(rf" ?(?:\((?P<inside>{ZONE})\)|(?P<bare>{ZONE}))")
_DAY_TO_CLOCK = re.compile(r"T|_|,?\s*(?:(?:at|um|à|@|from|between|[-–—|])\s*)?(?:(?:around|about|approx\w*\.?) )?")
_CLOCK_TO_DAY = re.compile(r",? +(?:on +)?(?P<bracket>\()?")
_LATE_YEAR = re.compile(rf" ({_YEAR})\b")
_START = re.compile(rf"(?<![\w/.:+=#])(?=[~≈]?\d|{_MONTH}|{WEEKDAY})")
_UNITS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}
_AMOUNT = re.compile(
    r"(\d{1,9}(?:\.\d+)?) ?(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])"
)


class Day(NamedTuple):
    year: int | None
    month: int
    day: int
    in_figures: bool = False
    """Written like 03/02/2026, so `month` and `day` may be the other way round."""
    dotted: bool = False

    @property
    def is_ambiguous(self) -> bool:
        return self.in_figures and self.month != self.day and max(self.month, self.day) <= 12

    @property
    def shows_day_first(self) -> bool | None:
        return self.month > 12 if self.in_figures and min(self.month, self.day) <= 12 < max(self[1:3]) <= 31 else None

    def on(self, year: int, day_first: bool | None) -> date | None:
        month, day = (self.day, self.month) if self.in_figures and day_first else (self.month, self.day)
        try:
            return date(self.year or year, month, day)
        except ValueError:
            return None


class Stamp(NamedTuple):
    start: int
    end: int
    day: Day | None
    clock: time | None
    zone: str | None
    either_half: bool = False
    """A time like 1:05, which may be after noon."""
    until: time | None = None
    """The end of a span like 10:00-11:30."""


def stamp_at(text: str, start: int = 0) -> Stamp | None:
    """A date, a time of day, or both in either order, beginning exactly there."""
    day, end = _day_at(text, start)
    gap = _DAY_TO_CLOCK.match(text, end) if day else None
    stamp = _clock_at(text, gap.end() if gap else start, dated=bool(day))
    if not stamp:
        return Stamp(start, end, day, None, None) if day else None
    end = stamp.end
    if not day and (gap := _CLOCK_TO_DAY.match(text, end)):
        day, after = _day_at(text, gap.end())
        end = after + bool(gap["bracket"] and text[after : after + 1] == ")") if day else end
    elif day and not day.year and (year := _LATE_YEAR.match(text, end)):
        day, end = day._replace(year=int(year[1])), year.end()
    return stamp._replace(start=start, end=end, day=day)


def stamps_in(text: str) -> Iterator[Stamp]:
    end = 0
    for start in _START.finditer(text):
        if start.start() >= end and (stamp := stamp_at(text, start.start())):
            end = stamp.end
            yield stamp


def with_colons(text: str, *, is_entry: bool = False) -> str:
    """With 14.35 as 14:35 where it is a time: at the start of a log's entry, or in a sentence that names a zone."""
    if is_entry:
        return _DOTTED.sub(r"\1\2:\3", text, 1) if _DOTTED.match(text) else text
    return _DOTTED.sub(r"\1\2:\3", text) if _DOTTED.search(text) and zone_in(text) else text


def order_shown(days: Iterable[Day]) -> set[bool]:
    """Whether the day comes first, by those dates that can be read only one way."""
    return {shown for day in days if (shown := day.shows_day_first) is not None}


def duration_in(text: str) -> timedelta | None:
    """Such as `1h 5m`, `47 minutes` or `01:05:00`. A bare number has no unit, and is none."""
    if clock := re.fullmatch(r"(\d{1,4}):(\d\d):(\d\d)", text.strip()):
        return timedelta(hours=int(clock[1]), minutes=int(clock[2]), seconds=int(clock[3]))
    amounts: dict[str, float] = {}
    for amount, unit in _AMOUNT.findall(text.lower()):
        if unit[0] in amounts:
            break
        amounts[unit[0]] = float(amount)
    seconds = sum(amount * _UNITS[unit] for unit, amount in amounts.items())
    return timedelta(seconds=seconds) if 0 < seconds < 10**9 else None


def _day_at(text: str, start: int) -> tuple[Day | None, int]:
    if not (found := _DAY.match(text, start)):
        return None, start
    parts = {name[0]: value for name, value in found.groupdict().items() if value and name != "mark"}
    year = int(parts["y"]) if "y" in parts else None
    if year is not None and year < 100:
        year += 2000 if year < 70 else 1900
    if "a" in parts:
        return Day(year, int(parts["a"]), int(parts["b"]), in_figures=True, dotted=not found["mark"]), found.end()
    month = int(parts["m"]) if parts["m"].isdigit() else _MONTHS.get(parts["m"].lower().rstrip("."), 0)
    return Day(year, month, int(parts["d"])), found.end()


def _clock_at(text: str, start: int, *, dated: bool) -> Stamp | None:
    if not (found := _CLOCK.match(text, start)):
        return None
    end, half, hour, zone = found.end(), found["half"], int(found["hour"]), None
    offset, until = _OFFSET.match(text, end), None
    # Without seconds or an ISO date before it, 10:00-11:00 is a span and not an offset.
    is_iso = dated and (found["second"] or text[start - 1] == "T")
    if offset and (is_iso or re.fullmatch(r" ?\+.*| -\d{4}", offset[0])):
        zone, end = offset[0].strip(), offset.end()
    elif until := _UNTIL.match(text, end):
        end = until.end()
    if named := _ZONE.match(text, end):
        zone, end = zone or named["inside"] or named["bare"], named.end()
    last = until and _time(_hour(int(until["hour"]), until["half"] or half), int(until["minute"]))
    if not half and until and last and (half := until["half"]) and _hour(hour, half) > last.hour:
        half = "a" if half in "Pp" else "p"  # As in 11:30-1:15 pm.
    hour = _hour(hour, half)
    minute, second = int(found["minute"] or found["packed"] or 0), int(found["second"] or 0)
    if hour > 23 or minute > 59 or second > 59:
        return None
    clock = time(hour, minute, second, int((found["fraction"] or "").ljust(6, "0")[:6]))
    return Stamp(start, end, None, clock, zone, either_half=not half and len(found["hour"]) == 1, until=last or None)


def _hour(hour: int, half: str | None) -> int:
    return hour % 12 + 12 * (half in "Pp") if half and hour <= 12 else hour


def _time(hour: int, minute: int) -> time | None:
    return time(hour, minute) if hour < 24 and minute < 60 else None
