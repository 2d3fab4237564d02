"""Atlassian Statuspage's incidents."""

import re

from incident_memory.sources.files import NotHistoryError
from incident_memory.sources.records.general import Fields
from incident_memory.sources.records.values import Record, inside, items, text

_REGION = re.compile(
    r"[A-Z]{3}\d\d?|.*\([A-Z]{3}\)|(?i:(?:.*\b)?[a-z]{2,12}-(?:north|south|east|west|central)\w*(?:-\d)?\b.*"
    r"|(?:global|us|usa|eu|uk|emea|apac|europe|asia|(?:north |south |latin )?america|australia|canada|united states)"
    r"(?:[ -](?:east|west|central|north|south|pacific|region|\d))*)"
)


def recognises(record: Record) -> bool:
    return "incidentupdates" in record and "id" in record


def fields_of(record: Record) -> Fields:
    if record.get("impact") == "maintenance":
        raise NotHistoryError(f'"{text(record.get("name"))}" is planned maintenance')
    updates = items(record["incidentupdates"])
    written = [inside(update, "body") for update in updates if inside(update, "status") == "postmortem"]
    return {
        "key": f"statuspage:{text(record['id'])}",
        "description": record.get("postmortembody") or written,
        "service": _services(record),
    }


def _services(record: Record) -> list[str]:
    """Under a group, a component is often only a region. The updates name it as `group - component`."""
    updates = items(record["incidentupdates"])
    full = {
        text(inside(each, "code")): text(each) for one in updates for each in items(inside(one, "affected_components"))
    }
    names = []
    for component in items(record.get("components")):
        name = text(component)
        whole = full.get(text(inside(component, "id")), name)
        names.append(whole.removesuffix(f" - {name}") if _REGION.fullmatch(name[:100]) else name)
    parted = (whole.partition(" - ") for whole in full.values())
    return names or [name if name and not _REGION.fullmatch(name[:100]) else group for group, _, name in parted]
