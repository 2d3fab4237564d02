"""Reads the notes that someone kept during an incident: a title, a few fields, a log, a chat and follow-ups."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, tzinfo
from functools import partial

from incident_memory.documents.actions import action_in
from incident_memory.documents.blocks import sentences
from incident_memory.documents.clocks import clocks_in, days_in, nearest, readings
from incident_memory.documents.kinds import kind_of
from incident_memory.documents.sequence import moment_after, oldest_first
from incident_memory.documents.span import Labels, Placing, StartAndEnd, span_of
from incident_memory.documents.stamps import Stamp, stamp_at, with_colons
from incident_memory.documents.zones import zone_in, zone_named
from incident_memory.errors import InvalidInputError
from incident_memory.model.base import utc_now
from incident_memory.model.incident import ActionItem, ChatMessage, NewIncident, Responder, TimelineEntry
from incident_memory.model.phrasing import shortened

_PARTS = {
    "log": r"(?:incident |event )?log|time ?line",
    "chat": r"(?:slack |team )?chat(?: log| excerpt| transcript)?|slack",
    "follow-ups": r"follow ?ups?(?: actions| items)?|action items|actions",
}
_FIELDS = {
    "title": "title",
    "date": "date",
    "impact": "(?:customer |user )?impact",
    "severity": "severity|sev|priority",
    "service": "service",
    "zone": "time ?zone|tz",
    "cause": "(?:root )?cause",
}
_BULLET = re.compile(r"\s*(?:[-*+•–]|\d{1,3}[.)])\s+")
_ONLY_PEOPLE_DO = re.compile(
    r"(?<![\w@.])@([^\W\d][\w.-]*\w)|^([^\W\d]+(?: [^\W\da-z][^\W\d]+)?) "
    r"(?:joins|joined|acks|acked|acknowledge[sd]|declare[sd]|notice[sd]|suspect(?:s|ed)|asks|asked|realize[sd]"
    r"|(?:is|was) paged|(?:starts|started) investigating)\b"
)
_AFTER_A_TIME = re.compile(r"^[\])*_`]*\s*(?:[-–—:|,;]\s*)?")
_SPEAKER = re.compile(r"[*_]*([^:：*]{1,60}?)[*_]*(?:\s*[\[(]\d\d?:\d\d[^\])]*[\])])?\s*[:：](?!//)[*_]*\s*(.*)")

Lines = list[tuple[int, str]]


def read_notes(text: str, name: str, usual_zone: tzinfo = UTC) -> NewIncident:
    parts = _split(text)
    fields = {key: "\n".join(line for _, line in parts[key]).strip() for key in _FIELDS}
    if not fields["title"]:
        raise InvalidInputError(f'{name}: there is no title; begin the notes with a line like "# Checkout was down"')
    with _at(name, parts["date"]):
        day = _day(fields["date"], None) if fields["date"] else None
    with _at(name, parts["zone"]):
        zone = _zone(fields["zone"] or zone_in(fields["date"]), usual_zone)
    timeline = _timeline(parts["log"], day, zone, name)
    description = "\n".join(line for _, line in parts["other"]).strip()
    times = _span(fields["date"], f"{description}\n{fields['impact']}", timeline, day, zone).fields()
    return NewIncident.checked(
        title=shortened(fields["title"], 300),
        source=name,
        description=description,
        service=fields["service"],
        severity=fields["severity"],
        impact=fields["impact"],
        root_causes=[fields["cause"]] if fields["cause"] else [],
        **times,
        timeline=timeline,
        responders=_people_in(timeline),
        chat=list(_chat(parts["chat"])),
        action_items=_follow_ups(parts["follow-ups"], day),
        labels=[f"time zone {zone}"] if str(zone) != "UTC" else [],
    )


def _split(text: str) -> defaultdict[str, Lines]:
    parts: defaultdict[str, Lines] = defaultdict(list)
    current, in_a_field = "other", False
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text.replace("\xa0", " ").lstrip("\ufeff")), 1):
        label, colon, rest = line.replace("：", ":").partition(":")
        words = " ".join(re.findall(r"[^\W\d_]+", re.sub(r"\(.*\)", "", label).lower()))
        rest, headed = rest.strip(" \t*_"), re.match(r"\s*#{1,6}(?:\s|(?=[A-Z]))", line)
        part = _named(words, _PARTS) if not rest and not re.search(r"^\W*\d\d", label) else None
        key = _named(words, _FIELDS) if headed or (colon and current not in _PARTS) else None
        if not re.search(r"\w", line):
            current, in_a_field = ("other", False) if in_a_field and parts[current] else (current, in_a_field)
        elif part or key:
            current, in_a_field = part or key or "", bool(key and not headed)
            parts[current] += [(number, rest)] if rest else []
            parts["zone"] += [(number, aside) for aside in re.findall(r"\((.*)\)", label) if zone_in(aside)]
        elif headed and not parts["title"]:
            parts["title"], current = [(number, line.strip().strip("# "))], "other"
        elif headed and not (current == "log" and any(days_in(line))):
            current = "other"
        else:
            one_line = in_a_field and current not in ("impact", "cause")
            current = "other" if one_line or (in_a_field and colon and len(label.split()) < 3) else current
            parts[current].append((number, line.rstrip()))
    if not parts["title"] and parts["other"]:
        parts["title"] = [parts["other"].pop(0)]
    return parts


def _named(words: str, names: dict[str, str]) -> str | None:
    return next((name for name, spelled in names.items() if re.fullmatch(spelled, words)), None)


@contextmanager
def _at(name: str, lines: Lines) -> Iterator[None]:
    try:
        yield
    except InvalidInputError as error:
        raise InvalidInputError(f"{name}, line {lines[0][0]}: {error}") from None


def _zone(written: str | None, usual: tzinfo) -> tzinfo:
    zone = zone_named(zone_in(written) or written, None, utc_now()) if written else usual
    if not zone:
        raise InvalidInputError(f'"{shortened(written or "", 40)}" is not a time zone; write it like Europe/Berlin')
    return zone


def _day(text: str, near: date | None) -> date:
    written = next((day for _, day in days_in(re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text))), None)
    days = readings(written, near)
    if not (written and days):
        raise InvalidInputError(f'"{shortened(text, 40)}" is not a date; write it like 2026-03-02')
    if len(days) > 1 and not near and not written.dotted:
        raise InvalidInputError(f'"{shortened(text, 40)}" could be {min(days)} or {max(days)}; write it that way')
    return (written.dotted and written.on(0, True)) or days[0]


def _span(stated: str, prose: str, timeline: list[TimelineEntry], day: date | None, zone: tzinfo) -> StartAndEnd:
    if not (day := next((entry.at.astimezone(zone).date() for entry in timeline if entry.at), day)):
        return StartAndEnd()
    local = [entry.model_copy(update={"at": entry.at.astimezone(zone)}) for entry in timeline if entry.at]
    placing = Placing(
        day, nearest, lambda wall, named: wall.replace(tzinfo=(named and zone_named(named, None, wall)) or zone)
    )
    return span_of(
        Labels(date=stated), [each for line in prose.splitlines() for each in sentences(line)], local, placing
    )


def _entry_text(line: str) -> str:
    return with_colons(_unbulleted(line).lstrip("#|[(*_`~ "), is_entry=True)


def _timeline(lines: Lines, day: date | None, zone: tzinfo, name: str) -> list[TimelineEntry]:
    entries: list[tuple[datetime | None, str]] = []
    last: datetime | None = None
    for number, line in oldest_first(lines, lambda numbered: stamp_at(_entry_text(numbered[1]))):
        text = _entry_text(line)
        stamp, at = stamp_at(text), None
        with _at(name, [(number, line)]):
            if stamp and stamp.day:
                day, last = _day(text, day), None
            if stamp and stamp.clock:
                at = last = _moment(stamp, day, last, _zone(stamp.zone, zone))
            elif (clock := next(clocks_in(text), None)) and not clock.start:
                raise InvalidInputError(f'"{text[: clock.end]}" is not a time; write it like 14:05, or 00:05')
        what = _AFTER_A_TIME.sub("", text[stamp.end :]).rstrip(" |") if stamp else _unbulleted(line)
        if not stamp and entries and line[0].isspace() and not _BULLET.match(line):
            entries[-1] = (entries[-1][0], f"{entries[-1][1]} {what}")
        elif at or re.search(r"\w", what):
            entries.append((at, what))
    return [TimelineEntry(at=at, kind=kind_of(text), text=text) for at, text in entries]


def _moment(stamp: Stamp, day: date | None, last: datetime | None, zone: tzinfo) -> datetime:
    if not (day and stamp.clock):
        raise InvalidInputError('the log has times but the notes have no day; add a line like "Date: 2026-03-02"')
    at = moment_after(last, datetime.combine(day, stamp.clock, zone))
    if last and stamp.either_half and last.hour in (10, 11, 12) and at.date() > last.date():
        raise InvalidInputError(f"{at.hour}:{at:%M} after {last:%H:%M} could be day or night; use the 24-hour clock")
    return at


def _people_in(timeline: list[TimelineEntry]) -> list[Responder]:
    """Those who act in the log without speaking in the chat must not be named in a draft either."""
    found = (
        handle or name
        for entry in timeline
        for handle, name in _ONLY_PEOPLE_DO.findall(entry.text)
        if handle or name.istitle()
    )
    return [Responder(name=name[:100]) for name in dict.fromkeys(found)]


def _chat(lines: Lines) -> Iterator[ChatMessage]:
    for _, line in lines:
        text = _unbulleted(line).lstrip("> ")
        stamp = re.match(r"[\[(]?\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?[\])]?[\s–—-]*", text)
        spoken = _SPEAKER.fullmatch(text[stamp.end() if stamp else 0 :])
        if spoken and len(spoken[1].split()) <= 5 and not (line[0].isspace() and spoken[1].islower()):
            yield ChatMessage(author=spoken[1].strip("<> "), text=f"{stamp[0] if stamp else ''}{spoken[2]}")
        else:
            yield ChatMessage(text=text)


def _follow_ups(lines: Lines, day: date | None) -> list[ActionItem]:
    texts: list[str] = []
    bulleted = any(_BULLET.match(line) for _, line in lines)
    for _, line in lines:
        if texts and bulleted and not _BULLET.match(line):
            texts[-1] += f" {line}"
        else:
            texts.append(_unbulleted(line))
    return [action_in(text, partial(nearest, near=day), terse=True) for text in texts]


def _unbulleted(line: str) -> str:
    bullet = _BULLET.match(line)
    return line[bullet.end() if bullet else 0 :].strip()
