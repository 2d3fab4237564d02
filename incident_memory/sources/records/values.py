"""A record, and its values as text and lists, whatever shape the file gave them."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from incident_memory.documents.conversion.adf import is_adf, markdown_of_adf
from incident_memory.documents.zones import zone_in
from incident_memory.sources.records.translations import CUSTOM_FIELD

Record = dict[str, Any]
"""Values by `column_name`. A header that is repeated gives a list."""

_NAMES = (
    "name",
    "summary",
    "title",
    "display_value",
    "value",
    "text",
    "label",
    "login",
    "url",
    "href",
    "slug",
    "displayName",
    "data",
    "attributes",
)
_NOTHING = {"", "-", "–", "—", "n/a", "na", "null", "nil", "nan", "nat", "#n/a", "\\n", "tbd", "?"}


@lru_cache(maxsize=4096)
def column_name(header: str) -> str:
    """`Started At (UTC)`, `started_at` and `startedAt` are one column."""
    header = re.sub(rf"(?i)^(?:{CUSTOM_FIELD}) \((.*)\)$|^u[_ ](.*)", r"\1\2", header.strip())
    if zone := zone_in(header) or (header[-4:].lower() == "_utc" and header[-3:]):
        header = re.sub(rf"(?:\bin )?{re.escape(zone)}", "", header) or header
    return "number" if header == "#" else re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", header.casefold()))


def record_of(pairs: Iterable[tuple[str, Any]]) -> Record:
    record: Record = {}
    for header, value in pairs:
        name = column_name(header)
        record[name] = [*items(record[name]), *items(value)] if name in record else value
    return record


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return len(value) < 20 and value.strip().lower() in _NOTHING
    return value is None or value == [] or value == {}


def text(value: Any) -> str:
    """An object stands for its name, and a list for its lines."""
    if isinstance(value, str):
        return "" if is_blank(value) else value
    if is_adf(value):
        return markdown_of_adf(value)
    if isinstance(value, dict):
        return text(next((value[name] for name in _NAMES if value.get(name)), None))
    if isinstance(value, list):
        return "\n".join(filter(None, map(text, value)))
    return "" if value is None else str(int(value) if isinstance(value, float) and value.is_integer() else value)


def items(value: Any) -> list[Any]:
    return [item for item in (value if isinstance(value, list) else [value]) if not is_blank(item)]


def words(value: Any) -> list[str]:
    """A list of short names, which a cell separates by commas, semicolons or lines."""
    found = [text(item) for item in value] if isinstance(value, list) else re.split(r"[,;|\n]", text(value))
    return list(dict.fromkeys(word.strip() for word in found if word.strip()))


def inside(value: Any, *path: str) -> Any:
    """What lies at that path, or None where the file has something else."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def first(record: Record, *names: str) -> Any:
    return next((record[name] for name in names if name in record and not is_blank(record[name])), None)


def is_private(record: Record) -> bool:
    """As incident.io, Datadog, Rootly and FireHydrant mark it, in their replies or in a sheet made of them."""
    flags = (str(record.get(name)).strip().lower() for name in ("private", "privateincident", "restricted"))
    return not {"true", "yes"}.isdisjoint(flags) or text(record.get("visibility")).strip().lower() == "private"
