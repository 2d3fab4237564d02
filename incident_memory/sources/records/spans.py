"""The ways a sheet says how long an incident lasted: a range in a cell, From and To columns, or a duration."""

import re
from datetime import timedelta
from typing import Any

from incident_memory.documents.conversion.notion import ends_of
from incident_memory.documents.stamps import duration_in
from incident_memory.model.phrasing import shortened
from incident_memory.sources.records.moments import is_only_a_time
from incident_memory.sources.records.values import text

_UNITS = {"duration_seconds": 1, "duration_minutes": 60, "duration_hours": 3600}
_AMOUNT = re.compile(r"\d{1,7}(?:[.,]\d\d?|\.\d{4,})?|(?P<grouped>[1-9]\d{0,2}(?:[, \xa0]\d{3})+)")
_CLOCK = re.compile(r"(?:(\d{1,4}) days?, )?(\d{1,4}):([0-5]\d)(?::([0-5]\d))?")


def as_clock(value: Any) -> Any:
    """`9.05`, `0905`, `24:00` or a spreadsheet's share of a day, as a time. Anything else stays as it is."""
    written = text(value).strip()
    if (isinstance(value, float) and 0 < value < 1) or re.fullmatch(r"0[.,]\d{3,}", written):
        minutes = round(float(written.replace(",", ".")) * 1440)
        return f"{minutes // 60 % 24:02}:{minutes % 60:02}"
    found = re.fullmatch(r"([01]?\d|2[0-4])\.([0-5]\d)|([01]\d|2[0-4])([0-5]\d)|(24):(00)", written)
    hour, minute = filter(None, found.groups()) if found else ("", "")
    return f"{int(hour) % 24:02}:{minute}" if found else value


def day_with_time(values: list[Any]) -> Any:
    """People keep the date and the time in two columns."""
    times = [value for value in values if is_only_a_time(value)]
    day = next((value for value in values if value not in times), None)
    if day and times and not re.search(r"\d:\d\d", text(day).removesuffix(" 00:00:00")):
        return f"{text(day).removesuffix(' 00:00:00')} {text(times[0])}"
    return day or next(iter(times), None)


def written_ends(fields: dict[str, Any]) -> tuple[Any, Any]:
    """The start and the end, each as one value."""
    start, end = fields.get("started_at"), fields.get("resolved_at")
    if text(since := as_clock(fields.get("from"))):
        start = day_with_time([since, start]) if start else since
    if text(until := as_clock(fields.get("to"))):
        end = day_with_time([until, fields["end_date"]]) if fields.get("end_date") else until
    if isinstance(start, str) and (ends := ends_of(start)):
        return ends[0], end or ends[1]
    return start, end


def duration_of(fields: dict[str, Any], assumptions: set[str]) -> timedelta | None:
    """How an unclear one was read, or that it was not, is added to `assumptions`."""
    for field in (*_UNITS, "duration"):
        if not (written := text(fields.get(field)).strip()):
            continue
        if (took := _duration(written, field, assumptions)) is not None:
            return took
        example = "with no unit" if _AMOUNT.fullmatch(written) else f'like "{shortened(written, 30)}"'
        assumptions.add(f"a duration {example} was not read; write it like 1h 30m, or use --map duration_hours=COLUMN")
    return None


def _duration(written: str, field: str, assumptions: set[str]) -> timedelta | None:
    if amount := _AMOUNT.fullmatch(written):
        number = float(re.sub(r"\D", "", written) if amount["grouped"] else written.replace(",", "."))
        return timedelta(seconds=number * _UNITS[field]) if field in _UNITS else None
    if clock := _CLOCK.fullmatch(written):
        days, hours, minutes, seconds = (int(part or 0) for part in clock.groups())
        if not clock[4] and field in ("duration_minutes", "duration_seconds"):
            return timedelta(minutes=hours, seconds=minutes)
        if not clock[4] and field == "duration":
            assumptions.add("a duration like 1:30 was taken as hours and minutes")
        return timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)
    written = re.sub(r"(?<=\d),(?=\d\d?(?!\d))", ".", re.sub(r"(?<=\d),(?=\d{3})", "", written))
    written = re.sub(r"(?i)\b(?:std|stunden?|horas?|heures?)\b", "h", re.sub(r"(?i)minut\w+", "min", written))
    return duration_in(re.sub(r"(?i)(?<=\d)( ?h ?\d\d)$", r"\1m", written))
