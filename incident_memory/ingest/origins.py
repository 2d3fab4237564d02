"""Which stored record a source's record became, and what the source last said of it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import uuid4

from sqlmodel import Session, col, insert, select

from incident_memory.model.imports import digest_of
from incident_memory.store.database import batched
from incident_memory.store.tables.imports import OriginNameRow, OriginRow

MOST_PLACES = 50


@dataclass(eq=False)
class Origin:
    source_kind: str
    """What its key starts with."""
    uid: str = field(default_factory=lambda: uuid4().hex)
    incident_id: str | None = None
    runbook_id: str | None = None
    said: dict[str, Any] = field(default_factory=dict)
    places: dict[str, str] = field(default_factory=dict)
    """The digest of what each file said, so that two files that disagree do not take turns at every import."""
    as_of: datetime | None = None

    def heard(self, place: str, digest: str) -> None:
        others = [(other, said) for other, said in self.places.items() if other != place]
        self.places = dict([*others, (place, digest)][-MOST_PLACES:])


class Origins:
    """The origins that one batch can touch: read in a few queries, and written in a few when it ends."""

    def __init__(self, session: Session, names: Iterable[str]) -> None:
        self._session = session
        self._by_name: defaultdict[str, list[Origin]] = defaultdict(list)
        self._stored: dict[str, Origin] = {}
        self._changed: dict[Origin, set[str]] = {}
        joined = select(OriginNameRow.name, OriginRow).join(OriginRow)
        for some in batched({digest_of(name) for name in names}):
            for row in session.connection().execute(joined.where(col(OriginNameRow.name).in_(some))):
                fields = row._asdict()
                name = fields.pop("name")
                self._by_name[name].append(self._stored.setdefault(row.uid, Origin(**fields)))

    def named(self, *names: str) -> list[Origin]:
        return list(dict.fromkeys(origin for name in names for origin in self._by_name.get(digest_of(name), [])))

    def of(self, incident_id: str) -> list[Origin]:
        rows = self._session.connection().execute(select(OriginRow).where(OriginRow.incident_id == incident_id))
        return [Origin(**row._asdict()) for row in rows] + [o for o in self._changed if o.incident_id == incident_id]

    def kinds_of(self, incident_id: str) -> set[str]:
        return {origin.source_kind for origin in self.of(incident_id)}

    def keep(self, origin: Origin, names: Iterable[str]) -> None:
        """`names` must be among those that the batch was opened with."""
        for name in map(digest_of, names):
            if origin not in self._by_name[name]:
                self._by_name[name].append(origin)
                self._changed.setdefault(origin, set()).add(name)
        self._changed.setdefault(origin, set())

    def save(self) -> None:
        self._session.flush()
        connection = self._session.connection()
        for origin in self._changed:
            if origin.uid in self._stored:
                self._session.merge(OriginRow(**vars(origin)))
        if new := [vars(origin) for origin in self._changed if origin.uid not in self._stored]:
            connection.execute(insert(OriginRow), new)
        if names := [{"name": name, "origin_uid": o.uid} for o, added in self._changed.items() for name in added]:
            connection.execute(insert(OriginNameRow), names)
