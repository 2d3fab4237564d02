"""A log with a row for each change of a ticket. The rows of one ticket become one record."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from incident_memory.errors import InvalidInputError
from incident_memory.sources.records.columns import FIELDS, Layout
from incident_memory.sources.records.general import is_over
from incident_memory.sources.records.moments import Moments
from incident_memory.sources.records.rows import Row
from incident_memory.sources.records.values import Record, column_name, first, is_blank, items, record_of, text


def id_of(row: Row, layout: Layout) -> str:
    columns = layout.get("external_id", [])
    return text(first({name: cell for header, cell in row.pairs if (name := column_name(header)) in columns}, *columns))


def by_ticket(rows: Iterable[Row], again: Iterable[Row], layout: Layout, moments: Moments) -> Iterator[Row]:
    """The rows are counted first, so that a ticket is held only until its last one."""
    counts = Counter(id_of(row, layout) for row in again)
    waiting: defaultdict[str, list[Row]] = defaultdict(list)
    for row in rows:
        if not (own_id := id_of(row, layout)) or counts[own_id] < 2:
            yield row
            continue
        waiting[own_id].append(row)
        if len(waiting[own_id]) == counts[own_id]:
            yield from _merged(waiting.pop(own_id), layout, moments)


def _merged(rows: list[Row], layout: Layout, moments: Moments) -> list[Row]:
    """The latest word stands. Rows that may only share their id by mistake stay apart."""
    records = [record_of(row.pairs) for row in rows]

    def value(record: Record, field: str) -> Any:
        return first(record, *layout.get(field, ()))

    titles, starts = ({text(value(each, field)) for each in records} - {""} for field in ("title", "started_at"))
    if len(titles) > 1 and not (len(starts) == 1 and "updated_at" in layout):
        return rows
    clock = "updated_at" if "updated_at" in layout or len(starts) < 2 else "started_at"
    try:
        times = [moments.read(value(record, clock)) for record in records]
    except InvalidInputError:
        times = [None]
    if all(times):
        records = [records[at] for _, at in sorted((time, at) for at, time in enumerate(times) if time)]
    merged = dict.fromkeys(records[0]) | {n: c for r in records for n, c in r.items() if not is_blank(c)}
    merged |= {name: first(records[0], name) or merged.get(name) for name in layout.get("started_at", ())}
    states = [text(value(record, "status")) for record in records]
    entries: list[Any] = []
    for record, state, before in zip(records, states, ["", *states], strict=False):
        at = value(record, clock)
        entries += [{"at": at, "status": state, "text": f"Status: {state}"}] * bool(at and state and state != before)
        notes = items(value(record, "timeline"))
        entries += [{"at": at, "text": note} if isinstance(note, str) else note for note in notes]
        if is_over(state) and not is_over(before) and "resolved_at" not in layout and record is not records[0]:
            merged["resolvedat"] = at if is_over(states[-1]) else None
    kept = [(name, cell) for name, cell in merged.items() if name not in FIELDS["timeline"]]
    return [rows[0]._replace(pairs=[*kept, ("timeline", entries)], made_of=[row.pairs for row in rows])]
