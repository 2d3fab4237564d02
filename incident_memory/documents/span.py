"""When an outage started and ended, from what its write-up labels, narrates and logs."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any, NamedTuple

from incident_memory.documents.kinds import is_recovery, kind_of
from incident_memory.documents.narration import Window, length_in, tells_of_harm, times_in, window_in
from incident_memory.documents.stamps import Day, Stamp, duration_in, stamps_in
from incident_memory.model.dates import DateOnly, timed
from incident_memory.model.incident import Basis, How, TimelineEntry, TimelineKind
from incident_memory.model.phrasing import shortened

LONGEST_INCIDENT = timedelta(days=30)
_OUTAGE = r"(?i)\b(?:outage|impact|downtime|degradation) "
_BEGINS = re.compile(rf"{_OUTAGE}(?:begins|began|starts|started)\b")
_ENDS = re.compile(rf"{_OUTAGE}(?:ends|ended|is over)\b")
_FIXED = re.compile(
    r"(?i)fix (?:is |was )?(?:deployed|applied|live|rolled out)|(?:deploy|appli)ed (?:a|the) (?:hot)?fix"
    r"|\b(?:issue|problem|production) (?:is|was) (?:now )?[\w-]*(?:fixed|patched)"
)
_OPENING_SENTENCES = 12
_DAYS_APART = 1


class QuotedTime(NamedTuple):
    at: datetime
    quote: str
    how: How = How.INFERRED


class Length(NamedTuple):
    took: timedelta
    quote: str

    def fits(self, start: QuotedTime, end: QuotedTime) -> bool:
        return abs(end.at - start.at - self.took) <= max(timedelta(minutes=2), self.took / 5)


class StartAndEnd(NamedTuple):
    start: QuotedTime | None = None
    end: QuotedTime | None = None
    took: timedelta | None = None
    """Only where the start is a mere date."""

    def fields(self) -> dict[str, Any]:
        marks = {name: mark for name, mark in (("started_at", self.start), ("resolved_at", self.end)) if mark}
        return {name: mark.at for name, mark in marks.items()} | {
            "duration_minutes": self.took / timedelta(minutes=1) if self.took else None,
            "basis": {name: Basis(how=mark.how, quote=shortened(mark.quote, 500)) for name, mark in marks.items()},
        }


class Labels(NamedTuple):
    """The values that a write-up gives under these names."""

    start: str = ""
    date: str = ""
    end: str = ""
    duration: str = ""


@dataclass(frozen=True)
class Placing:
    """How one write-up's times become moments."""

    day: date
    dated: Callable[[Day, date], date | None]
    moment: Callable[[datetime, str | None], datetime]
    """Of a wall-clock time and the zone that is written beside it."""

    def day_of(self, stamp: Stamp, usual: date | None = None) -> date | None:
        return self.dated(stamp.day, self.day) if stamp.day else usual or self.day

    def at(self, stamp: Stamp, usual: date | None = None) -> datetime | None:
        day = self.day_of(stamp, usual)
        return self.moment(datetime.combine(day, stamp.clock), stamp.zone) if day and stamp.clock else None

    def after(self, start: datetime, stamp: Stamp) -> datetime | None:
        """A time without a date that is before the start is on the next day."""
        at = self.at(stamp)
        return at + timedelta(days=1) if at and at < start and not stamp.day else at


def span_of(labels: Labels, prose: Sequence[str], timeline: Sequence[TimelineEntry], placing: Placing) -> StartAndEnd:
    """A label counts most, then a window in the prose, then a length that the prose gives, then the timeline."""
    entries = [
        (QuotedTime(at.astimezone(UTC), entry.text), entry.kind) for entry in timeline if (at := timed(entry.at))
    ]
    window = next(_windows(labels, prose, placing), None)
    labelled = _labelled_start(labels, placing)
    declared = labelled or (window and window[0]) or next((m for m, _ in entries if _BEGINS.search(m.quote)), None)
    start = declared or _first_entry(timeline, placing) or _narrated_start(prose, placing)
    length = _length(labels, prose)
    if not start:
        day = _mere_date(labels, placing)
        return StartAndEnd(day, _labelled_end(labels, day, placing), length and length.took)
    end = _labelled_end(labels, start, placing) or (window[1] if window and window[1].at > start.at else None)
    if end:
        return StartAndEnd(start, end)
    end = _logged_end(start, entries) or _narrated_end(start, prose, placing)
    end = end or (None if length else _fix_deployed(start, entries))
    if not length or (end and (length.fits(start, end) or _is_marked(end, entries, labels))):
        return StartAndEnd(start, end)
    return _of_length(length, start, end, [] if declared else entries)


def _windows(labels: Labels, prose: Sequence[str], placing: Placing) -> Iterator[tuple[QuotedTime, QuotedTime]]:
    took = duration_in(labels.duration)
    labelled = [(text, How.STATED) for text in (labels.start, labels.date, labels.duration)]
    for text, how in labelled + [(sentence, How.INFERRED) for sentence in prose]:
        window = window_in(text) if how is How.STATED or tells_of_harm(text) else None
        if window and (moments := _moments(window, placing)):
            start, end = (QuotedTime(moment, text, how) for moment in moments)
            if how is How.STATED or not took or Length(took, "").fits(start, end):
                yield start, end


def _moments(window: Window, placing: Placing) -> tuple[datetime, datetime] | None:
    day, start, end = placing.day_of(window.start), placing.at(window.start), placing.at(window.end)
    if not (day and start and end) or abs((day - placing.day).days) > _DAYS_APART:
        return None
    if end <= start and window.start.day == window.end.day:
        end += timedelta(days=1)
    return (start, end) if timedelta() < end - start < LONGEST_INCIDENT else None


def _labelled_start(labels: Labels, placing: Placing) -> QuotedTime | None:
    for text in (labels.start, labels.date):
        for stamp in times_in(text):
            if placing.day_of(stamp) == placing.day and (at := placing.at(stamp)):
                return QuotedTime(at, text, How.STATED)
    return None


def _mere_date(labels: Labels, placing: Placing) -> QuotedTime:
    for text in (labels.start, labels.date):
        if any(stamp.day and placing.day_of(stamp) == placing.day for stamp in stamps_in(text)):
            return QuotedTime(DateOnly.of(placing.day), text, How.STATED)
    return QuotedTime(DateOnly.of(placing.day), "")


def _labelled_end(labels: Labels, start: QuotedTime, placing: Placing) -> QuotedTime | None:
    moments = (placing.after(start.at, stamp) for stamp in times_in(labels.end))
    return next((QuotedTime(at, labels.end, How.STATED) for at in moments if at and at > start.at), None)


def _first_entry(timeline: Sequence[TimelineEntry], placing: Placing) -> QuotedTime | None:
    marks = [QuotedTime(at, entry.text) for entry in timeline if (at := timed(entry.at)) and at.date() == placing.day]
    return min(marks, key=lambda mark: mark.at.astimezone(UTC), default=None)


def _narrated_start(prose: Sequence[str], placing: Placing) -> QuotedTime | None:
    """The opening's first time on that day, unless it is that of the recovery."""
    day = placing.day
    for sentence in prose[:_OPENING_SENTENCES]:
        stamps = times_in(sentence)
        if stamps and placing.day_of(stamps[0], day) == placing.day and (at := placing.at(stamps[0], day)):
            is_late = len(stamps) == 1 and kind_of(sentence) in (TimelineKind.RESOLUTION, TimelineKind.FIX)
            return None if is_late else QuotedTime(at, sentence)
        day = next(filter(None, (placing.day_of(stamp) for stamp in stamps_in(sentence) if stamp.day)), day)
    return None


def _logged_end(start: QuotedTime, entries: list[tuple[QuotedTime, TimelineKind]]) -> QuotedTime | None:
    """The outage ends when the service is back, which may be long before the incident is closed."""
    later = [(mark, kind) for mark, kind in entries if timedelta() < mark.at - start.at < LONGEST_INCIDENT]
    endings = [mark for mark, kind in later if kind is TimelineKind.RESOLUTION]
    marked = [mark for mark, _ in later if _ENDS.search(mark.quote)]
    return max(marked or [mark for mark in endings if is_recovery(mark.quote)] or endings, default=None)


def _fix_deployed(start: QuotedTime, entries: list[tuple[QuotedTime, TimelineKind]]) -> QuotedTime | None:
    fixes = [mark for mark, kind in entries if kind is TimelineKind.FIX and _FIXED.search(mark.quote)]
    return max((mark for mark in fixes if timedelta() < mark.at - start.at < timedelta(days=1)), default=None)


def _narrated_end(start: QuotedTime, prose: Sequence[str], placing: Placing) -> QuotedTime | None:
    for sentence in prose:
        if (stamps := times_in(sentence)) and kind_of(sentence) is TimelineKind.RESOLUTION:
            at = placing.at(stamps[-1])
            if at and timedelta() < at - start.at < LONGEST_INCIDENT:
                return QuotedTime(at, sentence)
    return None


def _length(labels: Labels, prose: Sequence[str]) -> Length | None:
    if took := duration_in(labels.duration):
        return Length(took, labels.duration)
    lengths = (Length(took, sentence) for sentence in prose if (took := length_in(sentence)))
    return next((length for length in lengths if length.took < LONGEST_INCIDENT), None)


def _is_marked(end: QuotedTime, entries: list[tuple[QuotedTime, TimelineKind]], labels: Labels) -> bool:
    """An entry that only says "Resolved" is as good as a label, and a labelled duration may count office hours."""
    return bool(_ENDS.search(end.quote)) or (
        bool(labels.duration)
        and any(len(mark.quote.split()) <= 2 and kind is TimelineKind.RESOLUTION for mark, kind in entries)
    )


def _of_length(
    length: Length, start: QuotedTime, end: QuotedTime | None, entries: list[tuple[QuotedTime, TimelineKind]]
) -> StartAndEnd:
    """A timeline often opens before the outage does, so two of its entries that lie just so far apart are preferred."""
    marks = {mark.at: mark for mark, _ in entries if start.at <= mark.at < start.at + timedelta(days=1)}
    remedies = (TimelineKind.RESOLUTION, TimelineKind.FIX, TimelineKind.MITIGATION)
    for mark, kind in reversed(entries):
        if kind in remedies and (first := marks.get(mark.at - length.took)):
            return StartAndEnd(first, mark)
    if (
        entries
        and end
        and is_recovery(end.quote)
        and timedelta() < end.at - length.took - start.at < timedelta(hours=12)
    ):
        return StartAndEnd(QuotedTime(end.at - length.took, length.quote), end)
    return StartAndEnd(start, QuotedTime(start.at.astimezone(UTC) + length.took, length.quote))
