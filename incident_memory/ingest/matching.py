"""Finds the origin of each record of a batch: by its raw content, else by its key, else by a hint."""

from collections import Counter
from collections.abc import Sequence

from sqlmodel import Session

from incident_memory.errors import InvalidInputError
from incident_memory.incidents.records import get_incident
from incident_memory.incidents.three_way import FieldDigests
from incident_memory.ingest import identity
from incident_memory.ingest.identity import Comparison, Run
from incident_memory.ingest.origins import Origin, Origins
from incident_memory.model.imports import Reading
from incident_memory.model.incident import NewIncident
from incident_memory.store.tables.imports import DOCUMENT, NUMBERED, ROW


class Matching:
    def __init__(self, session: Session, origins: Origins, run: Run, readings: Sequence[Reading]) -> None:
        self._session = session
        self._origins = origins
        self._run = run
        # A record that is still as it was keeps its origin before a changed one can take it.
        self._unchanged = {origin.uid for each in readings for origin in origins.named(*each.raw_name)}
        keyed = (each.key for each in readings if each.hints and each.kind != NUMBERED)
        self._keyed = {origin.uid for origin in origins.named(*keyed)}
        texts = Counter((r.place, text) for r in readings for text in {r.incident.description, *r.incident.links})
        self._boilerplate = {text for (_, text), count in texts.items() if count > 1}

    def origin_of(self, reading: Reading, incoming: NewIncident, digests: FieldDigests) -> Origin | None:
        if unchanged := self._named(reading, *reading.raw_name):
            return unchanged[0]
        if reading.supplement and reading.kind == NUMBERED:
            return self._supplemented(reading)
        for origin in self._named(reading, reading.key):
            if self._is_meant_by_key(origin, reading, incoming, digests):
                return origin
        for origin in self._named(reading, *reading.hints):
            is_taken = any(origin.uid in each for each in (self._run.claimed, self._unchanged, self._keyed))
            is_free = origin.source_kind == reading.kind and not is_taken
            if is_free and self._is_changed_form(origin, reading, incoming, digests):
                return origin
        return None

    def _named(self, reading: Reading, *names: str) -> list[Origin]:
        return identity.own_place_first(self._origins.named(*names), reading.place)

    def _supplemented(self, reading: Reading) -> Origin | None:
        """A file of follow-ups has only the id to go by. A plain number counts for what is imported with it."""
        origins = self._named(reading, reading.key)
        near = [o for o in origins if identity.same_place(o, reading.place)]
        near = near or [o for o in origins if o.uid in self._run.claimed]
        found = near or ([] if reading.incident.title.isdigit() else origins)
        if len(ids := sorted({origin.incident_id for origin in found if origin.incident_id})) > 1:
            raise InvalidInputError(
                f"{' and '.join(ids)} each have the id {reading.incident.title}; import it with its incidents' file"
            )
        return max(found, key=lambda origin: bool(origin.incident_id), default=None)

    def _is_meant_by_key(self, origin: Origin, reading: Reading, incoming: NewIncident, digests: FieldDigests) -> bool:
        if reading.kind not in (NUMBERED, ROW):
            return True
        if reading.kind == ROW and reading.place in origin.places and origin.uid in self._unchanged:
            return False
        if identity.same_place(origin, reading.place):
            return True
        compared = self._compared(origin, reading, incoming, digests)
        return compared.same_numbered(self._boilerplate) if reading.kind == NUMBERED else not compared.services_differ

    def _is_changed_form(self, origin: Origin, reading: Reading, incoming: NewIncident, digests: FieldDigests) -> bool:
        if self._run.read_elsewhere(origin, reading.place):
            return False
        compared = self._compared(origin, reading, incoming, digests)
        if not compared.stored:
            return identity.same_as_deleted(origin, reading.place, digests)
        if origin.source_kind == DOCUMENT:
            texts = incoming.description, compared.stored.description
            return identity.same_document(origin, reading.place, digests, *texts)
        if origin.source_kind == ROW:
            return compared.same_row()
        return origin.source_kind == NUMBERED and identity.agree(origin.digests, digests, "started_at")

    def _compared(self, origin: Origin, reading: Reading, incoming: NewIncident, digests: FieldDigests) -> Comparison:
        stored = get_incident(self._session, origin.incident_id) if origin.incident_id else None
        return Comparison(origin, stored, reading.place, incoming, digests)
