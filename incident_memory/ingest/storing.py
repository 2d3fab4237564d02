"""The one path by which every source's incidents are masked, matched, merged and stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from sqlmodel import Session

from incident_memory.errors import InvalidInputError
from incident_memory.incidents.records import create_incident, get_incident, rewrite_incident
from incident_memory.ingest import identity, three_way
from incident_memory.ingest.identity import Run
from incident_memory.ingest.masking import masked
from incident_memory.ingest.origins import Origin, Origins
from incident_memory.ingest.tally import Tally
from incident_memory.model.imports import Change, Reading, digest_of
from incident_memory.model.incident import Incident, NewIncident, Status
from incident_memory.model.severity import Severity

DOCUMENT = "text"


class Stored(NamedTuple):
    incident_id: str
    change: Change


def store_reading(
    session: Session, reading: Reading, *, now: datetime, severity_words: Mapping[str, Severity]
) -> Stored | None:
    """Store one record inside the caller's `Database.write` block. None if its incident was deleted here."""
    return Storing(session, now, severity_words).store([reading])[0]


def incident_of_key(session: Session, key: str) -> str | None:
    """The id of the incident that a source's record became, such as that of `pagerduty:Q1ABC`."""
    return next((origin.incident_id for origin in Origins(session, [key]).named(key)), None)


@dataclass
class Storing:
    session: Session
    now: datetime
    severity_words: Mapping[str, Severity]
    tally: Tally = field(default_factory=Tally)
    run: Run = field(default_factory=Run)

    def store(self, readings: Sequence[Reading]) -> list[Stored | None]:
        self._origins = Origins(self.session, (name for r in readings for name in (r.key, *r.hints)))
        # A record that is still as it was keeps its origin before a changed one can take it by a hint.
        self._spoken_for = {o.uid for r in readings if r.hints for o in self._origins.named(r.key)}
        results = [self._tallied(reading) for reading in readings]
        self._origins.save()
        return results

    def _tallied(self, reading: Reading) -> Stored | None:
        told, secrets = masked(reading.incident)
        if told.resolved_at and not told.status:
            told = told.model_copy(update={"status": Status.RESOLVED})
        try:
            stored = self._stored(reading, told)
        except InvalidInputError as error:
            self.tally.skip(reading.where, str(error))
            return None
        if stored:
            self.tally.changes[stored.change] += 1
            self.tally.secrets += secrets
            self.tally.note_gaps(told, reading.where)
            for assumption in reading.assumptions:
                self.tally.warn(assumption, reading.where)
        return stored

    def _stored(self, reading: Reading, told: NewIncident) -> Stored | None:
        said = three_way.said_by(told)
        digest = digest_of(told.model_dump_json(exclude={"source"}, exclude_defaults=True))
        origin = self._origin(reading, told, said)
        self.run.claimed.add(origin.uid)
        if origin.kind == DOCUMENT and (original := self.run.read_elsewhere(origin, reading.place)):
            self.tally.skip(reading.where, f"it is a copy of {original}", failed=False)
            return None
        is_known = digest in origin.places.values()
        if is_known and not origin.incident_id:
            self.tally.skip(reading.where, "its incident was deleted here", failed=False)
            return None
        if origin.incident_id and origin.places.get(reading.place) == digest:
            return Stored(origin.incident_id, Change.UNCHANGED)
        if not origin.incident_id:
            origin.said = said
            created = create_incident(self.session, told, now=self.now, severity_words=self.severity_words)
            stored = Stored(created.id, Change.CREATED)
        else:
            current = get_incident(self.session, origin.incident_id)
            moved = is_known and reading.place not in origin.places
            changed = self._moved(current, reading) if moved else self._merged(current, origin, reading, told)
            after = rewrite_incident(self.session, current, changed, now=self.now, severity_words=self.severity_words)
            stored = Stored(current.id, Change.UNCHANGED if after is current else Change.UPDATED)
        origin.incident_id = stored.incident_id
        origin.as_of = max(filter(None, (origin.as_of, reading.as_of)), default=None)
        origin.heard(reading.place, digest)
        self._origins.keep(origin, (reading.key, *reading.hints))
        return stored

    def _origin(self, reading: Reading, told: NewIncident, said: three_way.Said) -> Origin:
        kind, _, own_id = reading.key.partition(":")
        for origin in identity.own_place_first(self._origins.named(reading.key), reading.place):
            if kind != "id" or identity.same_numbered(origin, reading.place, said, own_id):
                return origin
        for origin in identity.own_place_first(self._origins.named(*reading.hints), reading.place):
            taken = origin.uid in self.run.claimed or origin.uid in self._spoken_for
            if taken or not origin.incident_id or self.run.read_elsewhere(origin, reading.place):
                continue
            stored = get_incident(self.session, origin.incident_id)
            if (
                identity.same_document(origin, reading.place, said, told.description, stored.description)
                if kind == DOCUMENT
                else identity.same_row(origin, reading.place, told.title, stored.title)
            ):
                return origin
        return Origin(kind)

    def _moved(self, current: Incident, reading: Reading) -> NewIncident:
        source = reading.incident.source if identity.is_gone(current.source) else current.source
        return current.as_told().model_copy(update={"source": source})

    def _merged(self, current: Incident, origin: Origin, reading: Reading, told: NewIncident) -> NewIncident:
        if origin.as_of and (not reading.as_of or reading.as_of < origin.as_of):
            told = _news_only(told, origin.said)
        if told.source == reading.place and origin.kind != DOCUMENT and not identity.is_gone(current.source):
            told = told.model_copy(update={"source": current.source})
        result = three_way.merged(self._moved(current, reading), origin.said, told, partial=reading.partial)
        if kept := [name for name in result.kept if name != "source"]:
            self.tally.warn(f"{', '.join(kept)} changed both there and here; what is here was kept", reading.where)
        origin.said = three_way.remembered(origin.said, three_way.said_by(told), partial=reading.partial)
        return result.incident


def _news_only(told: NewIncident, before: three_way.Said) -> NewIncident:
    """An older word may fill gaps, but changes nothing that a newer one settled."""
    settled = {name for name, value in told if name in before and not isinstance(value, list)}
    if "status" in settled:
        settled.add("resolved_at")
    return told.model_copy(update={name: None if name != "description" else "" for name in settled})
