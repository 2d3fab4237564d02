"""Everything that a draft may rest on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import cached_property

from sqlmodel import Session, col, select

from incident_memory.changes.nearby import changes_around
from incident_memory.documents.names import Names
from incident_memory.incidents.records import get_incidents
from incident_memory.model.base import utc_now
from incident_memory.model.change import RecordedChange
from incident_memory.model.dates import timed
from incident_memory.model.incident import Category, Incident, TimelineEntry, TimelineKind
from incident_memory.model.runbook import RunbookUse
from incident_memory.model.search import Match
from incident_memory.postmortems.people import People
from incident_memory.postmortems.story import Story, StoryEntry
from incident_memory.runbooks.outcomes import runbooks_used
from incident_memory.settings import Settings
from incident_memory.store.tables.incidents import IncidentRow
from incident_memory.store.tables.postmortems import DraftRow


@dataclass(frozen=True)
class HouseRules:
    """What a team demands of a postmortem, beyond its being true."""

    sections: Sequence[str] | None = None
    owners: bool = True
    due_dates: bool = True
    due_within_days: int = 30
    public_names: Sequence[str] = ()

    @classmethod
    def of(cls, settings: Settings) -> "HouseRules":
        return cls(
            settings.postmortem_required_sections,
            settings.postmortem_require_owners,
            settings.postmortem_require_due_dates,
            settings.postmortem_due_within_days,
            settings.postmortem_public_names,
        )


@dataclass(frozen=True)
class Record:
    incident: Incident
    uses: Sequence[RunbookUse] = ()
    precedents: Sequence[Incident] = ()
    logs_shown: Sequence[str] = ()
    """Log excerpts that a model was given. Loki's lines are kept nowhere else."""
    services: Sequence[str] = ()
    """Every service in the store, since none may be named to customers."""
    names: Names = field(default_factory=lambda: Names({}))
    """What this team calls the sections of a postmortem."""
    changes: Sequence[RecordedChange] = ()
    zone: tzinfo = UTC
    rules: HouseRules = HouseRules()

    @cached_property
    def timeline(self) -> list[TimelineEntry]:
        """The incident's own, with each change to its service in its place."""
        entries = list(self.incident.timeline)
        for change in self.changes:
            place = next((at for at, entry in enumerate(entries) if entry.at and entry.at > change.at), len(entries))
            entries.insert(place, TimelineEntry(at=change.at, text=f"Change to {change.line}"))
        return entries

    @cached_property
    def story(self) -> Story:
        return Story(self.incident, self.timeline, self.uses)

    @cached_property
    def people(self) -> People:
        return People(self.incident)

    @cached_property
    def moments(self) -> list[datetime]:
        """When things happened, in order. Chat and log lines are not among them."""
        incident = self.incident
        known = [self.start, incident.resolved_at, *(entry.at for entry in self.timeline)]
        return sorted({at for at in known if at and timed(at)} | {use.used_at for use in self.uses})

    @cached_property
    def start(self) -> datetime | None:
        """None when only the day is known."""
        return timed(self.incident.started_at)

    @cached_property
    def days(self) -> tuple[date, date] | None:
        """Its first and its last day."""
        incident = self.incident
        dated = [entry.at for entry in incident.timeline if entry.at]
        first = incident.started_at or min(dated, default=incident.resolved_at)
        last = first and (incident.resolved_at or max([first, *dated]))
        return (self.day_of(first), self.day_of(last)) if first and last else None

    @property
    def clock_change(self) -> float:
        """By how many seconds the team's clocks were put forward between its first time and its last."""
        offsets = [at.astimezone(self.zone).utcoffset() or timedelta() for at in self.moments[:1] + self.moments[-1:]]
        return (offsets[-1] - offsets[0]).total_seconds() if offsets else 0

    @property
    def latest_due(self) -> date | None:
        within = timedelta(days=self.rules.due_within_days)
        return self.days[1] + within if self.days and within else None

    @property
    def detection(self) -> StoryEntry | None:
        return next((entry for entry in self.story.entries if entry.kind is TimelineKind.DETECTION), None)

    def day_of(self, at: datetime) -> date:
        return (at.astimezone(self.zone) if timed(at) else at).date()

    def since_start(self, at: datetime | None) -> timedelta | None:
        """Without their seconds, as a draft shows the two times."""
        if not (self.start and (at := timed(at)) and at >= self.start):
            return None
        return at.replace(second=0, microsecond=0) - self.start.replace(second=0, microsecond=0)

    def texts(self) -> Iterator[str]:
        """What people wrote down about it; logs apart."""
        incident = self.incident
        single = (incident.title, incident.description, incident.impact, incident.fix, incident.error_signature)
        yield from filter(None, [*single, incident.detection])
        yield from (*incident.root_causes, *incident.lessons)
        for entries in (self.timeline, incident.action_items, incident.chat):
            yield from (entry.text for entry in entries)
        yield from (f"{use.title}\n{use.note or ''}" for use in self.uses)


def load_record(session: Session, incident: Incident, precedents: Sequence[Match], settings: Settings) -> Record:
    sure = (match.incident for match in precedents if match.is_sure)
    earlier = get_incidents(session, [each.id for each in sure if each.category is Category.INCIDENT])
    shown = select(DraftRow.logs_shown).where(DraftRow.incident_id == incident.id).distinct()
    return Record(
        incident,
        uses=runbooks_used(session, [incident.id])[incident.id],
        precedents=sorted(earlier.values(), key=lambda one: (one.started_at or one.created_at, one.id), reverse=True),
        logs_shown=[text for text in session.exec(shown) if text],
        services=[name for name in session.exec(select(col(IncidentRow.service)).distinct()) if name],
        names=Names(settings.section_names),
        zone=settings.zone,
        rules=HouseRules.of(settings),
        changes=changes_around(session, incident, utc_now(), settings),
    )
