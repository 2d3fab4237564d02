"""Recognises a file by its content, and hands it to its reader."""

import json
import re
from collections.abc import Iterator
from pathlib import PurePath

from incident_memory.errors import InvalidInputError
from incident_memory.model.imports import ImportOptions, Reading, Skipped, digest_of
from incident_memory.model.incident import NewIncident
from incident_memory.model.runbook import NewRunbook
from incident_memory.sources.files import MAX_DOCUMENT, SourceFile


def _titled(file: SourceFile) -> tuple[str, str]:
    text = file.text(MAX_DOCUMENT, "document")
    found = re.search(r"^(?:title *[:=] *\"?|#+ +)(.+?)\"?$", text, re.M)
    return found[1] if found else PurePath(file.name).stem, re.sub(r"(?s)\A(---|\+\+\+)\n.*?\n\1\n", "", text)


def read_runbook(file: SourceFile) -> NewRunbook:
    title, text = _titled(file)
    return NewRunbook.checked(title=title, body=text, source=file.name)


def read_incidents(file: SourceFile, options: ImportOptions) -> Iterator[Reading | Skipped]:
    if not file.head.startswith("{"):
        title, text = _titled(file)
        told = NewIncident.checked(title=title, description=text, source=file.name, status="resolved")
        yield Reading(incident=told, key=f"text:{digest_of(text)}", place=file.name, where=file.name)
        return
    for number, line in enumerate(file.lines(), 1):
        where = f"{file.name}, line {number}"
        try:
            told = NewIncident.checked(**json.loads(line), source=file.name)
            yield Reading(incident=told, key=f"id:{told.external_id}", place=file.name, where=where)
        except (InvalidInputError, ValueError) as error:
            yield Skipped(source=where, reason=str(error))
