"""Reads a file of records sheet by sheet, joins the rows that tell of one incident, and goes on past a bad row."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, groupby, islice
from typing import Any

from incident_memory.documents.context import Context
from incident_memory.documents.conversion.notion import is_exported
from incident_memory.errors import InvalidInputError
from incident_memory.model.imports import Reading, Skipped, digest_of
from incident_memory.model.incident import NewIncident
from incident_memory.sources.files import NotHistoryError
from incident_memory.sources.records import event_logs, parts
from incident_memory.sources.records.columns import FIELDS, TIME_COLUMNS
from incident_memory.sources.records.follow_ups import follow_up_of, is_due_column, lists_follow_ups
from incident_memory.sources.records.general import reading_of
from incident_memory.sources.records.moments import Moments, UndecidedOrderError
from incident_memory.sources.records.notion import row_name
from incident_memory.sources.records.rows import Row
from incident_memory.sources.records.table import Table
from incident_memory.sources.records.values import column_name, items, record_of, text

_SAMPLE = 200

Rows = Callable[[], Iterator[Row]]
"""Reads the file from its start."""


def read_records(rows: Rows, place: str, context: Context) -> Iterator[Reading | Skipped]:
    return _RecordFile(rows, place, context).readings()


def _sheets(rows: Rows) -> Iterator[tuple[str, list[Row], Iterator[Row]]]:
    """Each one's name, its first rows, and all its rows."""
    for name, remaining in groupby(rows(), key=lambda row: row.sheet):
        sample = list(islice(remaining, _SAMPLE))
        yield name, sample, chain(sample, remaining)  # noqa: B031


def _is_follow_ups(name: str, sample: list[Row]) -> bool:
    return lists_follow_ups([record_of(row.pairs) for row in sample if row.pairs], name)


class _RecordFile:
    def __init__(self, rows: Rows, place: str, context: Context) -> None:
        self._rows = rows
        self._place = place
        self._context = context
        self._moments = Moments(context, self._times)
        self._keys: Counter[str] = Counter()
        self._first_with: dict[str, str] = {}
        self._is_notion = is_exported(place)

    def readings(self) -> Iterator[Reading | Skipped]:
        is_empty, has_follow_ups = True, False
        for name, sample, rows in _sheets(self._rows):
            is_empty = False
            if name and (fault := sample[0].fault):
                yield Skipped(source=f'{self._place}, sheet "{name}"', reason=fault, failed=False)
            elif _is_follow_ups(name, sample):
                has_follow_ups = True
                yield from (self._tried(row, None) for row in rows if row.fault)
            else:
                yield from self._sheet(name, sample, rows)
        if is_empty:
            raise NotHistoryError("it holds no records")
        for rows_left in self._follow_ups.values() if has_follow_ups else ():
            yield self._tried(rows_left[0]._replace(made_of=rows_left), None)

    def _sheet(self, name: str, sample: list[Row], rows: Iterable[Row]) -> Iterator[Reading | Skipped]:
        try:
            table = Table(sample, self._context)
        except InvalidInputError as error:
            if not name:
                raise
            yield Skipped(source=f'{self._place}, sheet "{name}"', reason=str(error), failed=not self._keys)
            return
        layout = table.layout
        ids = [own_id for row in sample if (own_id := event_logs.id_of(row, layout))]
        may_repeat = len(set(ids)) < len(ids) or (len(ids) == _SAMPLE and "updated_at" in layout)
        if may_repeat and layout.keys() & {"status", "updated_at"}:
            again = (row for row in self._rows() if row.sheet == name)
            rows = event_logs.by_ticket(rows, again, layout, self._moments)
        yield from (self._tried(row, table) for row in rows)

    def _tried(self, row: Row, table: Table | None) -> Reading | Skipped:
        where = f"{self._place}, {row.where}" if row.where else self._place
        if row.fault:
            return Skipped(source=where, reason=row.fault)
        try:
            return self._reading(row, table, where) if table else self._supplement(row, where)
        except UndecidedOrderError as error:
            raise UndecidedOrderError(f"{row.where}: {error}") from None
        except InvalidInputError as error:
            return Skipped(source=where, reason=str(error), failed=not isinstance(error, NotHistoryError))

    def _reading(self, row: Row, table: Table, where: str) -> Reading:
        fields = table.fields(row)
        names = [text(fields.get(field)).strip().casefold() for field in ("external_id", "title") if row.sheet]
        if joined := [each for name in names if name for each in self._follow_ups.pop(name, [])]:
            own = fields.get("action_items")
            fields["action_items"] = items(own.splitlines() if isinstance(own, str) else own) + _actions(joined)
        if row.made_of:
            fields["assumptions"].append("the rows with its id were read as one ticket, and the latest stands")
        reading = reading_of(fields, self._moments, self._place, where)
        raw = digest_of(json.dumps([*(row.made_of or row.pairs), *(each.pairs for each in joined)], default=str))
        self._keys.update((reading.key, raw))
        if self._keys[reading.key] == 1:
            self._first_with[reading.key] = row.where
        elif not reading.key.startswith("row:"):
            raise InvalidInputError(
                f'its id "{reading.incident.external_id}" is that of {self._first_with[reading.key]}'
            )
        page = [row_name(reading.incident.title, text(fields.get("started_at")))] if self._is_notion else []
        identity = {"key": self._numbered(reading.key), "raw": self._numbered(raw), "names": reading.names + page}
        return reading.model_copy(update=identity)

    def _supplement(self, row: Row, where: str) -> Reading:
        """Action items of an incident that another file brought."""
        if not (own_id := follow_up_of(record_of(row.pairs), row.sheet)[0]):
            raise InvalidInputError(f"{len(row.made_of)} of its action items name no incident")
        self._moments.assumptions = set()
        actions = parts.actions_of(_actions(row.made_of), self._moments)
        return Reading(
            incident=NewIncident.checked(title=own_id, action_items=actions),
            key=f"id:{own_id}",
            raw=digest_of(json.dumps([each.pairs for each in row.made_of], default=str)),
            place=self._place,
            where=where,
            partial=True,
            supplement=True,
            assumptions=sorted(self._moments.assumptions),
        )

    def _numbered(self, name: str) -> str:
        """Rows that are alike are told apart by their order."""
        return name if self._keys[name] == 1 else f"{name}#{self._keys[name]}"

    @cached_property
    def _follow_ups(self) -> dict[str, list[Row]]:
        """The rows of action items that no incident has taken yet, by its id or title."""
        found = defaultdict(list)
        for name, sample, rows in _sheets(self._rows):
            for row in rows if _is_follow_ups(name, sample) else ():
                if row.pairs:
                    found[follow_up_of(record_of(row.pairs), name)[0].casefold()].append(row)
        return found

    def _times(self) -> Iterator[Any]:
        columns = {*TIME_COLUMNS, *map(column_name, self._context.options.columns.values()), *FIELDS["timeline"]}
        for header, cell in chain.from_iterable(row.pairs for row in self._rows()):
            if column_name(header) in columns or is_due_column(header):
                yield from items(cell)


def _actions(rows: Iterable[Row]) -> list[dict[str, Any]]:
    return [action for row in rows if (action := follow_up_of(record_of(row.pairs), row.sheet)[1])["text"]]
