"""The record as a template sees it: plain text and lists, with people replaced by their roles."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cached_property
from itertools import takewhile
from typing import Any

from incident_memory.documents.actions import action_line
from incident_memory.documents.blocks import Shape, sentences
from incident_memory.documents.blocks import paragraphs as as_paragraphs
from incident_memory.documents.cleaning import without_controls
from incident_memory.documents.names import Names
from incident_memory.documents.outline import FACTS
from incident_memory.model.alert_lines import FIRED, is_bookkeeping
from incident_memory.model.basis import is_inferred, labelled
from incident_memory.model.clock import in_zone, zone_abbreviation
from incident_memory.model.dates import is_date_only, timed
from incident_memory.model.imports import SectionRole
from incident_memory.model.incident import ActionItem, ActionState, Incident, Status
from incident_memory.model.lessons import split_lesson
from incident_memory.model.phrasing import shortened, spoken_duration
from incident_memory.model.postmortem import Audience
from incident_memory.postmortems.checks.durations import CAUSE_CUE
from incident_memory.postmortems.checks.internal import InternalNames
from incident_memory.postmortems.checks.personal import without_card_numbers, without_personal_data
from incident_memory.postmortems.document import read_blocks
from incident_memory.postmortems.people import People
from incident_memory.postmortems.prose import one_line, paragraphs, running_text, sentence, with_code
from incident_memory.postmortems.record import Record
from incident_memory.postmortems.story import StoryEntry, without_verdict

_LONGEST_ACCOUNT = 100_000
_OWN_SECTIONS = (SectionRole.SUMMARY, SectionRole.IMPACT, SectionRole.CAUSE, SectionRole.TIMELINE, SectionRole.ACTIONS)
_RESULTS = {"worked": "worked", "partial": "partly worked", "failed": "failed"}


class TemplateView:
    def __init__(self, record: Record, audience: Audience) -> None:
        self._record = record
        self._internal = InternalNames(record) if audience is Audience.CUSTOMER else None

    def variables(self) -> dict[str, Any]:
        record, incident = self._record, self._record.incident
        story, detection, mitigation = record.story, record.detection, record.story.mitigation
        unnoticed = record.since_start(detection.at) if detection else None
        description = with_code(self._prose(_account(incident, record.names)))
        causes = self._points(story.causes)
        inferred = [name for name in incident.basis if is_inferred(incident.basis, name)]
        summary = {each for line in description.splitlines() for each in sentences(line)}
        return {
            "id": incident.id if incident.uid != incident.id else None,
            "title": self.line(incident.title),
            "service": self.line(incident.service),
            "severity": incident.severity.value if incident.severity else self.line(incident.severity_raw),
            "description": description,
            "impact": paragraphs(self._prose(incident.impact)),
            "detection": paragraphs(self._prose(incident.detection)),
            "error_signature": self.line(incident.error_signature),
            "links": [] if self._internal else [self.line(link) for link in incident.links],
            "status": "Ongoing" if incident.status is Status.OPEN else "Resolved",
            "zone": str(record.zone) if record.moments else None,
            "started_at": self._timestamp(incident.started_at),
            "resolved_at": self._timestamp(incident.resolved_at),
            "day": str(record.days[0]) if record.days else None,
            "started": self.clock(record.start),
            "resolved": self.clock(timed(incident.resolved_at)),
            "is_open": incident.status is Status.OPEN,
            "timeline": [self._entry(entry) for entry in story.entries],
            "first_detection": self._entry(detection) if detection else None,
            "first_mitigation": self._entry(mitigation) if mitigation else None,
            # A record that starts with its own alert does not say how long the trouble went unseen.
            "time_to_detect": _spoken(unnoticed or None),
            "time_to_mitigate": _spoken(record.since_start(mitigation.at) if mitigation else None),
            "time_to_resolve": _spoken(record.since_start(incident.resolved_at) or incident.time_to_resolve),
            "root_causes": causes,
            "summary_gives_causes": "root_causes" not in inferred and summary.issuperset(map(sentence, causes)),
            "ruled_out": self._points(map(without_verdict, story.ruled_out)),
            "lessons": [self._lesson(lesson) for lesson in incident.lessons if lesson.strip()],
            "inferred": inferred,
            "leads": [self._entry(entry) for entry in story.entries if CAUSE_CUE.search(entry.text)][:3],
            "fix": sentence(self.line(running_text(incident.fix or ""))),
            "runbooks": [
                {"id": use.runbook_id, "title": self.line(use.title), "outcome": _RESULTS[use.outcome]}
                | {"note": sentence(self.line(use.note))}
                for use in record.uses
            ],
            "precedents": [self._precedent(one) for one in record.precedents],
            "action_items": [self._action(item) for item in incident.action_items if self._may_show(item)],
            "latest_due": str(record.latest_due) if record.latest_due else None,
        }

    def clock(self, at: datetime | None) -> str | None:
        """With its day, unless everything happened on one."""
        if at and is_date_only(at):
            return str(at.date())
        if not at:
            return None
        local = at.astimezone(self._record.zone)
        written = local.strftime("%H:%M" if self._is_one_day else "%Y-%m-%d %H:%M")
        with in_zone(self._record.zone):
            return f"{written} {zone_abbreviation(at)}" if self._record.clock_change else written

    @cached_property
    def _is_one_day(self) -> bool:
        record = self._record
        times = [record.start, timed(record.incident.resolved_at), *(entry.at for entry in record.story.entries)]
        return len({*(record.days or ()), *(record.day_of(at) for at in times if at)}) == 1

    def _timestamp(self, at: datetime | None) -> str | None:
        if not at or is_date_only(at):
            return str(at.date()) if at else None
        return at.astimezone(self._record.zone).isoformat(timespec="seconds")

    def shown(self, item: ActionItem) -> ActionItem:
        """A person cannot own an action in a draft, so it is left for the editor to name their team."""
        owner = None if not item.owner or self._record.people.mentions(item.owner) else self.line(item.owner)
        owner = owner and re.sub(r", ?", " and ", owner)[:200]
        ticket_url = None if self._internal else item.ticket_url
        return item.model_copy(update={"text": self.line(item.text), "owner": owner, "ticket_url": ticket_url})

    def _action(self, item: ActionItem) -> dict[str, Any]:
        shown = self.shown(item)
        return shown.model_dump(mode="json") | {"line": action_line(shown)}

    def _may_show(self, item: ActionItem) -> bool:
        """An action that names what only engineers know means nothing to a customer without that name."""
        return bool(item.text.strip()) and not (self._internal and self._internal.is_for_engineers(item.text))

    def _entry(self, entry: StoryEntry) -> dict[str, Any]:
        times = {"at": self.clock(entry.at), "timestamp": self._timestamp(entry.at)}
        return times | {"kind": entry.kind.value, "text": self.line(entry.text), "failed": entry.failed}

    def _lesson(self, lesson: str) -> dict[str, Any]:
        kind, text = split_lesson(lesson)
        return {"kind": kind.name.lower() if kind else "", "text": self.line(text), "line": self.line(lesson)}

    def _points(self, texts: Iterable[str]) -> list[str]:
        """For customers, the rest of a point cannot be understood without its first sentence."""
        kept = (text for text in texts if not self._internal or self._internal.can_be_reworded(sentences(text)[0]))
        return [line for text in kept if (line := one_line(self._prose(text)))]

    def _precedent(self, earlier: Incident) -> dict[str, Any]:
        people = People(earlier)

        def line(text: str | None) -> str:
            return self.line(people.without_names(shortened(text or "", 240)))

        return {
            "id": earlier.id,
            "day": str(self._record.day_of(earlier.started_at)) if earlier.started_at else None,
            "title": line(earlier.title),
            "cause": sentence(line(next(iter(earlier.root_causes), None))),
            "cause_label": labelled("Cause", earlier.basis.get("root_causes")),
            "open_actions": [line(item.text) for item in earlier.action_items if item.state is ActionState.OPEN],
        }

    def line(self, text: str | None) -> str:
        return one_line(self._anonymous(text or ""))

    def _prose(self, text: str | None) -> str:
        """For customers, without the sentences that would be nonsense without their internal names."""
        if not (text and (internal := self._internal)):
            return self._anonymous(text or "")
        lines = (filter(internal.can_be_reworded, sentences(line)) for line in text.splitlines())
        return self._anonymous("\n".join(map(" ".join, lines)))

    def _anonymous(self, text: str) -> str:
        text = without_controls(text)
        if not self._internal:
            return self._record.people.without_names(without_card_numbers(text))
        return self._internal.removed_from(self._record.people.without_names(without_personal_data(text)))


def _spoken(span: timedelta | None) -> str | None:
    return None if span is None else spoken_duration(span)


def _without_alert_names(incident: Incident) -> str:
    """Of a record that alerts opened, what they said. The timeline names them."""
    titles = {entry.text.removeprefix(FIRED) for entry in incident.timeline if entry.text.startswith(FIRED)}
    if not titles:
        return incident.description
    lines = incident.description.splitlines()
    return "\n".join(line for line in lines if line not in titles and not is_bookkeeping(line))


def _account(incident: Incident, names: Names) -> str:
    """The whole description. That of an imported postmortem is the whole document, of which its summary is taken."""
    whole = _without_alert_names(incident)
    description = whole[:_LONGEST_ACCOUNT]
    blocks = read_blocks(description, names) if incident.source else []
    openers = (block for block in blocks if block.opens and (block.shape is Shape.HEADING or block.bold))
    if not any(block.opens in _OWN_SECTIONS for block in openers):
        return description + "…" * (description != whole)
    prose = [block for block in as_paragraphs(blocks) if block.shape in (Shape.TEXT, Shape.ITEM)]
    summary = [block for block in prose if block.role is SectionRole.SUMMARY]
    opening = list(takewhile(lambda block: block.role in (None, *FACTS), prose))
    chosen = summary or [block for block in opening if not block.role and block.shape is Shape.TEXT]
    chosen = (
        chosen or [block for block in prose if block.role is SectionRole.BACKGROUND and block.shape is Shape.TEXT][:1]
    )
    return "".join(("\n- " if block.shape is Shape.ITEM else "\n\n") + block.text for block in chosen).strip()
