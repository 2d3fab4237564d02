"""When a postmortem's incident started and ended. A document has many dates, so they vote."""

import re
from collections import Counter
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from incident_memory.documents.blocks import Block, Shape, paragraphs
from incident_memory.documents.calendar import Calendar
from incident_memory.documents.stamps import Stamp, duration_in, stamps_in
from incident_memory.documents.timeline import Event, events_in, place_events
from incident_memory.model.dates import DateOnly
from incident_memory.model.imports import SectionRole
from incident_memory.model.incident import TimelineEntry, TimelineKind

LONGEST_INCIDENT = timedelta(days=30)
_BEGINS = re.compile(r"(?i)\b(?:outage|impact|downtime|degradation) (?:begins|began|starts|started)\b")
_BYLINE = re.compile(r"(?i)\W*(?:posted|published|written|created|(?:last )?(?:updated|modified|edited)|reviewed|by)\b")


class Chronology(NamedTuple):
    started_at: datetime | None
    resolved_at: datetime | None
    timeline: list[TimelineEntry]


class Dates(NamedTuple):
    """What may hold the date, besides the text."""

    title: str = ""
    file_name: str = ""
    front_matter: str = ""
    known: date | None = None


def chronology_of(blocks: list[Block], facts: dict[SectionRole, str], dates: Dates, calendar: Calendar) -> Chronology:
    runs = events_in(blocks)
    opening = _opening(blocks)
    day = dates.known or _voted_day(facts, dates, opening, runs, calendar)
    for run in runs:
        place_events(run, calendar, day)
    events = [event for run in runs for event in run if event.words]
    zone = next((event.zone for event in events if event.zone), None)
    start = _start(day, facts, events, calendar, zone) or _stated_moment(
        f"{opening}\n{dates.front_matter}", day, calendar, zone
    )
    timeline = list(dict.fromkeys(event.entry() for event in events))
    if not day:
        return Chronology(None, None, timeline)
    if not start:
        # From a start that is only a date, a duration gives no end.
        start, facts, events = DateOnly.of(day), {SectionRole.END: facts.get(SectionRole.END, "")}, []
    return Chronology(
        start, _end(start, facts, [event for event in events if event.is_timed], calendar, zone), timeline
    )


def _opening(blocks: list[Block]) -> str:
    prose = [
        b
        for b in paragraphs(blocks)
        if b.role in (None, SectionRole.SUMMARY, SectionRole.IMPACT) and b.shape is not Shape.ROW
    ]
    return "\n".join(block.text for block in prose[:8] if not _BYLINE.match(block.text))


def _voted_day(
    facts: dict[SectionRole, str], dates: Dates, opening: str, runs: list[list[Event]], calendar: Calendar
) -> date | None:
    """A file's name and its front matter often carry the day of publication, so they count least."""
    for run in runs:
        place_events(run, calendar, None)
    days = [event.day for run in runs for event in run if event.day and event.words]
    timed = [event.day for run in runs for event in run if event.day and event.is_timed]
    votes: Counter[date | None] = Counter()
    for weight, day in (
        (20, calendar.first_in(facts.get(SectionRole.START, ""))),
        (7, calendar.first_in(facts.get(SectionRole.DATE, ""))),
        (7, calendar.first_in(dates.title)),
        (6, calendar.first_in(opening)),
        (4, next(iter(days), None)),
        (4, max(timed, key=Counter(timed).__getitem__, default=None)),
        (3, calendar.first_in(dates.file_name)),
        (2, calendar.first_in(dates.front_matter)),
    ):
        votes[day] += weight
    del votes[None]
    return votes.most_common(1)[0][0] if votes else None


def _start(
    day: date | None, facts: dict[SectionRole, str], events: list[Event], calendar: Calendar, zone: str | None
) -> datetime | None:
    stated = (
        _stated_moment(facts.get(role, ""), day, calendar, zone, any_day=True)
        for role in (SectionRole.START, SectionRole.DATE, SectionRole.DURATION)
    )
    on_the_day = [event for event in events if event.is_timed and event.day == day]
    begun = [event for event in on_the_day if _BEGINS.search(event.words[0])]
    return next(filter(None, stated), None) or min((e.at for e in begun or on_the_day if e.at), default=None)


def _stated_moment(
    text: str, day: date | None, calendar: Calendar, zone: str | None, *, any_day: bool = False
) -> datetime | None:
    """The first time of day in the text that is on that day."""
    current = day if any_day else None
    for stamp in stamps_in(text):
        current = calendar.dated(stamp.day, day) if stamp.day else current
        if day and stamp.clock and current == day:
            later = next((other.zone for other in stamps_in(text) if other.zone), None)
            return _moment(stamp, day, calendar, later or zone)
    return None


def _moment(stamp: Stamp, day: date, calendar: Calendar, zone: str | None) -> datetime:
    return calendar.context.moment(
        datetime.combine(day, stamp.clock or time()), stamp.zone or zone, calendar.assumptions
    )


def _end(
    start: datetime, facts: dict[SectionRole, str], events: list[Event], calendar: Calendar, zone: str | None
) -> datetime | None:
    candidates = []
    for stamp in stamps_in(facts.get(SectionRole.END, "")):
        if stamp.clock and (day := calendar.dated(stamp.day, start.date()) if stamp.day else start.date()):
            moment = _moment(stamp, day, calendar, zone)
            candidates.append(moment + timedelta(days=moment < start and not stamp.day))
    endings = [event.at for event in events if event.at and event.entry().kind is TimelineKind.RESOLUTION]
    candidates += sorted((at for at in endings if at - start < LONGEST_INCIDENT), reverse=True)
    if took := duration_in(facts.get(SectionRole.DURATION, "")):
        candidates.append(start + took)
    return next((moment for moment in candidates if moment > start), None)
