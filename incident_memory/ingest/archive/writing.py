"""Writes the archive. The same store gives the same bytes."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic_core import to_jsonable_python
from sqlalchemy import func, select
from sqlmodel import Session

from incident_memory.ingest.archive.tables import FORMAT, HEADER, LEDGER, RECORDS, ROWS, Carried
from incident_memory.ingest.batches import BATCH
from incident_memory.ledger.chains import read_chains


def archive_lines(session: Session) -> Iterator[str]:
    """Chains come before outcomes, so that in a file cut short no outcome lacks its entry."""
    yield _line(HEADER, {"format": FORMAT})
    for carried in RECORDS:
        yield from _lines(session, carried)
    for chain in read_chains(session):
        yield _line(LEDGER, chain.model_dump(warnings=False))
    for carried in ROWS:
        yield from _lines(session, carried)


def _lines(session: Session, carried: Carried) -> Iterator[str]:
    columns = carried.table.columns
    order: list[Any] = list(carried.table.primary_key)
    if carried in RECORDS:
        order.insert(0, func.length(columns["id"]))
    wanted = select(*(column for column in columns if column.name != "revision")).order_by(*order)
    for row in session.connection().execute(wanted.execution_options(yield_per=BATCH)).mappings():
        if row[carried.key[0]] not in carried.local:
            yield _line(carried.kind, dict(row))


def _line(kind: str, fields: dict[str, Any]) -> str:
    return json.dumps({"kind": kind} | to_jsonable_python(fields))
