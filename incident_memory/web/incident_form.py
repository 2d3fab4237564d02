"""An incident as the text of a form, and back.

Only what the editor changed is saved, so two people can edit different fields at once, and a field that was left
alone keeps whatever the form cannot show of it.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from incident_memory.documents.typed_times import TypedTimes, editable
from incident_memory.errors import ConflictError, FieldProblem
from incident_memory.model.base import Value
from incident_memory.model.imports import digest_of
from incident_memory.model.incident import Incident
from incident_memory.web.forms import Fields, as_typed

_FACTS = ("title", "service", "severity", "error_signature", "status", "started_at", "resolved_at")
_TEXTS = (*_FACTS, "description", "impact", "fix")
_LINES = ("labels", "links")
_TABLES = {"timeline": ("at", "kind", "text"), "action_items": ("text", "owner", "due", "done", "uid")}
NAMES = (*_TEXTS, *_LINES, "root_causes", *_TABLES)

Typed = dict[str, Any]
"""By field: a text, a list of texts, or a list of rows."""


def shown(incident: Incident) -> Typed:
    current = incident.as_input()
    return {
        **{name: _text(getattr(current, name)) for name in _TEXTS},
        **{name: _text("\n".join(getattr(current, name))) for name in _LINES},
        "root_causes": [text for cause in current.root_causes if (text := _text(cause))],
        **{
            name: _filled([_row(each, columns) for each in getattr(current, name)]) for name, columns in _TABLES.items()
        },
    }


def typed_into(form: Fields) -> Typed:
    return {
        **{name: form.text(name).strip() for name in (*_TEXTS, *_LINES)},
        "root_causes": [text for cause in form.getlist("root_causes") if (text := cause.strip())],
        **{name: _filled(_rows_in(form, name, columns)) for name, columns in _TABLES.items()},
    }


def digests(typed: Typed) -> dict[str, str]:
    return {name: digest_of(repr(typed[name])) for name in NAMES}


def touched(form: Fields) -> Typed:
    """The fields that differ from what the form was opened with."""
    typed = typed_into(form)
    return {name: typed[name] for name, digest in digests(typed).items() if form.get(f"was.{name}", digest) != digest}


def refuse_clashes(form: Fields, incident: Incident) -> None:
    stored = shown(incident)
    now = digests(stored)
    clashing = [
        name for name, mine in touched(form).items() if form[f"was.{name}"] != now[name] and mine != stored[name]
    ]
    if clashing:
        message = (
            "somebody else changed this while you were editing. Look at theirs; saving again replaces it with yours"
        )
        raise ConflictError(*(FieldProblem((name,), message) for name in clashing))


def fields_of(typed: Typed, incident: Incident | None = None) -> dict[str, Any]:
    """What `memory` takes."""
    times = TypedTimes(incident)
    course = times.course(typed.get("started_at"), typed.get("resolved_at"))
    fields: dict[str, Any] = typed | course
    for name in typed.keys() & set(_LINES):
        fields[name] = [line.strip() for line in typed[name].splitlines() if line.strip()]
    for name in typed.keys() & _TABLES.keys():
        stored = {repr(_row(each, _TABLES[name])): each for each in (getattr(incident, name) if incident else [])}
        fields[name] = [
            stored.get(repr(row)) or {key: text for key, text in row.items() if text} for row in typed[name]
        ]
    shown_times = {_text(entry.at): entry.at for entry in (incident.timeline if incident else [])}
    for number, row in enumerate(fields.get("timeline", [])):
        if isinstance(row, dict) and (text := row.get("at")):
            row["at"] = shown_times.get(text) or times.entry(("timeline", number, "at"), text, course.get("started_at"))
    if "status" in fields:
        fields["status"] = fields["status"] or None
    return fields


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return editable(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return as_typed(str(value or "")).strip()


def _row(item: Value, columns: Sequence[str]) -> dict[str, str]:
    return {column: _text(getattr(item, column)) for column in columns}


def _rows_in(form: Fields, name: str, columns: Sequence[str]) -> list[dict[str, str]]:
    cells = zip(*(form.getlist(f"{name}.{column}") for column in columns), strict=False)
    return [{column: cell.strip() for column, cell in zip(columns, row, strict=True)} for row in cells]


def _filled(rows: list[dict[str, str]]) -> list[dict[str, str]]:
    """Emptying a row's text removes the row."""
    return [row for row in rows if row["text"]]
