"""The files that drafts are made from and checked in."""

import json
import re
import sys
from contextlib import nullcontext
from pathlib import Path

from incident_memory.documents.context import Context
from incident_memory.errors import InvalidInputError
from incident_memory.model.incident import Incident, NewIncident
from incident_memory.postmortems.notes import read_notes
from incident_memory.settings import Settings
from incident_memory.sources.files import MAX_DOCUMENT, MEGABYTE, decoded
from incident_memory.sources.writeups.postmortem import read_postmortem

_NOTES = re.compile(r"^[#*\t ]*(?:log|chat)\b(?: \(.*\))?[:*\t \r]*$", re.IGNORECASE | re.MULTILINE)
_FINISHED = re.compile(r"^[#*\t ]*(?:\d+\. )?(?:\w+ )?(?:summary|overview|time ?line)\b", re.IGNORECASE | re.MULTILINE)


def read_text(path: Path) -> str:
    """`-` is standard input."""
    try:
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as stream:
            raw = stream.read(MAX_DOCUMENT + 1)
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be read: {error.strerror}") from None
    if len(raw) > MAX_DOCUMENT:
        raise InvalidInputError(f"{path} is larger than {MAX_DOCUMENT // MEGABYTE} MB; leave long logs out of it")
    text = decoded(raw)
    if "\0" in text:
        raise InvalidInputError(f"{path} is not text; save it as Markdown")
    return text


def read_incident(path: Path, settings: Settings) -> NewIncident:
    """From notes, from one incident as JSON, or from a postmortem that is already written."""
    text = read_text(path)
    if path.suffix.lower() in (".json", ".jsonl") or text.lstrip().startswith("{"):
        return _from_json(text, path)
    if _FINISHED.search(text) and not _NOTES.search(text):
        return read_postmortem(
            text, str(path), Context(section_names=settings.section_names, usual_zone=settings.zone.key)
        ).incident
    return read_notes(text, str(path), settings.zone)


def _from_json(text: str, path: Path) -> NewIncident:
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"{path} is not one incident as JSON: {error}") from None
    if not isinstance(fields, dict):
        raise InvalidInputError(f"{path} is not one incident as JSON; `import` reads a list of them")
    # What `incident show --json` and `export` print is taken too.
    kept_by_a_store = {"kind", *Incident.model_fields} - {*NewIncident.model_fields} | {"edit_log"}
    try:
        return NewIncident.checked(**{name: value for name, value in fields.items() if name not in kept_by_a_store})
    except InvalidInputError as error:
        raise InvalidInputError(f"{path}: {error}") from None
