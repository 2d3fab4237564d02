"""Reads a file of records: finds the columns, lets the tool that wrote it have its say, and goes on past a bad row."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any

from incident_memory.documents.context import Context
from incident_memory.documents.zones import zone_in
from incident_memory.errors import InvalidInputError
from incident_memory.model.imports import Reading, Skipped, digest_of
from incident_memory.sources.files import NotHistoryError
from incident_memory.sources.records import github, incident_io, jira, opsgenie, pagerduty, servicenow, statuspage
from incident_memory.sources.records.columns import FIELDS, KNOWN, TIME_COLUMNS, chosen_columns, chosen_value, layout_of
from incident_memory.sources.records.general import Fields, fields_in, reading_of
from incident_memory.sources.records.moments import Moments, UndecidedOrderError
from incident_memory.sources.records.rows import Row
from incident_memory.sources.records.values import column_name, first, is_private, items, record_of, text

TOOLS = (pagerduty, opsgenie, incident_io, statuspage, jira, servicenow, github)
"""Each has `recognises(record)`, and `fields_of(record)` for what the general reader would get wrong."""

_SAMPLE = 200
_ENDINGS = {name for field in ("status", "resolved_at") for name in FIELDS[field]}


def read_records(rows: Callable[[], Iterator[Row]], place: str, context: Context) -> Iterator[Reading | Skipped]:
    """`rows` reads the file from its start, and may be called twice."""
    remaining = rows()
    sample = list(islice(remaining, _SAMPLE))
    if not sample:
        raise NotHistoryError("it holds no records")
    table = _Table(sample, place, context, rows)
    for row in chain(sample, remaining):
        where = f"{place}, {row.where}" if row.where else place
        try:
            yield Skipped(source=where, reason=row.fault) if row.fault else table.reading(row, where)
        except UndecidedOrderError as error:
            raise UndecidedOrderError(f"{row.where}: {error}") from None
        except InvalidInputError as error:
            yield Skipped(source=where, reason=str(error), failed=not isinstance(error, NotHistoryError))


class _Table:
    def __init__(self, sample: list[Row], place: str, context: Context, rows: Callable[[], Iterator[Row]]) -> None:
        self._place = place
        self._reads_private = context.options.private
        self._chosen = chosen_columns(context.options.columns)
        self._taken = frozenset(map(column_name, self._chosen.values()))
        self._moments = Moments(context, lambda: self._times(rows()))
        self._headers = {column_name(header): header for row in sample for header, _ in row.pairs}
        self._keys: Counter[str] = Counter()
        self._first_with: dict[str, str] = {}
        self._refuse_if_unusable()
        tells_endings = self._headers.keys() & _ENDINGS or self._chosen.keys() & {"status", "resolved_at"}
        self._defaults = {} if tells_endings else {"status": "resolved"}
        self._remarks = [] if tells_endings else ["it has no status or end, so its incidents were taken as resolved"]
        if unread := [header for name, header in self._headers.items() if name not in KNOWN | self._taken]:
            more = f" and {len(unread) - 10} more" * (len(unread) > 10)
            self._remarks.append(f"not read: {', '.join(unread[:10])}{more}; --map FIELD=COLUMN reads a column")

    def reading(self, row: Row, where: str) -> Reading:
        reading = reading_of(self._fields(row), self._moments, self._place, where)
        raw = digest_of(json.dumps(row.pairs, default=str))
        self._keys.update((reading.key, raw))
        if self._keys[reading.key] == 1:
            self._first_with[reading.key] = row.where
        elif not reading.key.startswith("row:"):
            raise InvalidInputError(
                f'its id "{reading.incident.external_id}" is that of {self._first_with[reading.key]}'
            )
        return reading.model_copy(update={"key": self._numbered(reading.key), "raw": self._numbered(raw)})

    def _numbered(self, name: str) -> str:
        """Rows that are alike are told apart by their order."""
        return name if self._keys[name] == 1 else f"{name}#{self._keys[name]}"

    def _fields(self, row: Row) -> Fields:
        record = record_of(row.pairs)
        if is_private(record) and not self._reads_private:
            name = text(first(record, "reference", "id")) or "it"
            raise NotHistoryError(f"{name} is private; --private imports it for every reader to see")
        layout = layout_of(tuple(record), self._taken, "title" in self._chosen)
        fields = self._defaults | fields_in(record, layout)
        if tool := next((tool for tool in TOOLS if tool.recognises(record)), None):
            fields |= tool.fields_of(record)
        elif self._remarks:
            fields["assumptions"], self._remarks = self._remarks, []
        for field, zone in (("started_at", "start_zone"), ("resolved_at", "end_zone")):
            headers = [self._chosen.get(field, ""), *(self._headers.get(name, "") for name in layout.get(field, ()))]
            fields[zone] = zone_in(" ".join(headers).replace("_utc", " UTC"))
        return fields | {field: chosen_value(record, column) for field, column in self._chosen.items()}

    def _refuse_if_unusable(self) -> None:
        listed = ", ".join(list(self._headers.values())[:20])
        for field, column in self._chosen.items():
            if (
                self._headers
                and not {column_name(column), column_name(column.partition(".")[0])} & self._headers.keys()
            ):
                raise InvalidInputError(f'--map {field}: it has no column "{column}", only {listed}')
        found = layout_of(tuple(self._headers), self._taken, "title" in self._chosen).keys() | self._chosen.keys()
        if (
            self._headers
            and not found & {"title", "description"}
            and not any(t.recognises(self._headers) for t in TOOLS)
        ):
            raise InvalidInputError(f"none of {listed} is known as a title; name one with --map title=COLUMN")

    def _times(self, rows: Iterator[Row]) -> Iterator[Any]:
        columns = TIME_COLUMNS | self._taken | set(FIELDS["timeline"])
        for row in rows:
            yield from (value for header, cell in row.pairs if column_name(header) in columns for value in items(cell))
