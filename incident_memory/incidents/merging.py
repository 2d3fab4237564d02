"""Makes one incident of two."""

from datetime import datetime

from sqlalchemy import Column, delete, select, update
from sqlmodel import Session, SQLModel, col

from incident_memory.incidents.three_way import joined_text, united
from incident_memory.model.dates import ends_before, timed
from incident_memory.model.incident import NewIncident, Status, TimelineEntry, TimelineKind
from incident_memory.sources.references import is_link
from incident_memory.store.tables.incidents import IncidentRow
from incident_memory.store.tables.search import MarkRow


def move_references(session: Session, gone_id: str, kept_id: str) -> None:
    """Of every table that refers to an incident."""
    session.flush()
    for table in SQLModel.metadata.sorted_tables:
        for key in table.foreign_keys:
            if key.column.table.name == IncidentRow.__tablename__:
                _repoint(session, key.parent, kept_id, gone_id)
    session.exec(delete(MarkRow).where(col(MarkRow.precedent_id) == kept_id, col(MarkRow.incident_id) == kept_id))


def combined(kept: NewIncident, other: NewIncident) -> NewIncident:
    """Where both have a value the first stands. Lists and prose are joined, and the time covers both."""
    fields = {name: ours or getattr(other, name) for name, ours in kept}
    fields |= {name: united(ours, getattr(other, name)) for name, ours in kept if isinstance(ours, list)}
    for name in ("description", "impact", "fix"):
        fields[name] = joined_text(getattr(kept, name) or "", getattr(other, name) or "")
    if other.title not in f"{kept.title} {fields['description']}":
        # A page's title is the alert's own words, which the next search will use.
        also = TimelineEntry(at=other.started_at, kind=TimelineKind.NOTE, text=f"Also reported as: {other.title}")
        fields["timeline"] = united(fields["timeline"], [also])
    if other.source and other.source != fields["source"] and is_link(other.source):
        fields["links"] = united(fields["links"], [other.source])
    start = _start(kept.started_at, other.started_at)
    ends = [end for end in (kept.resolved_at, other.resolved_at) if end and not ends_before(start, end)]
    end = None if kept.status is Status.OPEN else max(ends, default=None)
    return NewIncident.checked(**fields | {"started_at": start, "resolved_at": end})


def _start(*starts: datetime | None) -> datetime | None:
    """A date yields to a time that may be on that date."""
    known = [start for start in starts if start]
    times = [start for start in known if timed(start)]
    earlier_dates = [day for day in known if not timed(day) and all(ends_before(start, day) for start in times)]
    return min(times + earlier_dates, default=None)


def _repoint(session: Session, column: Column[str], kept_id: str, gone_id: str) -> None:
    """Where an incident can have only one such row, that of the kept one stays."""
    connection = session.connection()
    is_only = column.unique or list(column.table.primary_key) == [column]
    if is_only and connection.execute(select(column).where(column == kept_id)).first():
        connection.execute(delete(column.table).where(column == gone_id))
    connection.execute(update(column.table).where(column == gone_id).values({column.name: kept_id}))
