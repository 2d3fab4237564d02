"""Reads and checks an archive's lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from incident_memory.errors import InvalidInputError
from incident_memory.ingest.archive.tables import CARRIED, FORMAT, HEADER, LEDGER
from incident_memory.model.base import Value
from incident_memory.model.imports import Skipped
from incident_memory.model.ledger import Chain
from incident_memory.model.phrasing import shortened
from incident_memory.sources.files import SourceFile
from incident_memory.sources.records.rows import parsed

_KIND = re.compile(rf'"kind": ?"(?:({HEADER})|incident|runbook)"')


class ArchiveLine(NamedTuple):
    where: str
    kind: str
    value: Value


def is_archive(file: SourceFile) -> bool:
    """By its header; or, since people filter an export, by a line that has a kind and a uid."""
    lines = [line for line in file.head.lstrip().split("\n", 3)[:3] if line.startswith("{")]
    return any((found := _KIND.search(line)) and (found[1] or '"uid":' in line) for line in lines)


def read_lines(file: SourceFile) -> Iterator[ArchiveLine | Skipped]:
    for number, line in enumerate(file.lines(), 1):
        where = f"{file.name}, line {number}"
        try:
            fields = parsed(line, whole=False) if line.strip() else {"kind": HEADER, "format": FORMAT}
            if not isinstance(fields, dict):
                raise InvalidInputError("it is not a JSON object")
            if (kind := str(fields.pop("kind", None))) != HEADER:
                yield ArchiveLine(where, kind, _value(kind, fields))
                continue
        except InvalidInputError as error:
            yield Skipped(source=where, reason=str(error))
            continue
        if fields.get("format") not in range(1, FORMAT + 1):
            raise InvalidInputError(
                f"it is an export in format {shortened(str(fields.get('format')), 20)}, and this release reads up to "
                f"format {FORMAT}; upgrade Incident Memory"
            )


def _value(kind: str, fields: dict[str, object]) -> Value:
    if kind == LEDGER:
        return Chain.checked(**fields)
    if not (carried := CARRIED.get(kind)):
        raise InvalidInputError(f'kind: "{shortened(kind, 40)}" is not one of {", ".join([*CARRIED, LEDGER])}')
    value = carried.line.checked(**fields)
    if carried.check:
        carried.check(dict(value))
    return value
