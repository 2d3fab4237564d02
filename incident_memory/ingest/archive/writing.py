"""Writes the archive."""

import json
from collections.abc import Iterator

from sqlmodel import Session, select

from incident_memory.incidents.records import incident_of
from incident_memory.store.tables.incidents import IncidentRow


def archive_lines(session: Session) -> Iterator[str]:
    for row in session.exec(select(IncidentRow)):
        yield json.dumps({"kind": "incident", **incident_of(row).model_dump(mode="json")})
