"""Atlassian Statuspage's incidents."""

from incident_memory.sources.files import NotHistoryError
from incident_memory.sources.records.general import Fields
from incident_memory.sources.records.values import Record, inside, items, text


def recognises(record: Record) -> bool:
    return "incidentupdates" in record and "id" in record


def fields_of(record: Record) -> Fields:
    if record.get("impact") == "maintenance":
        raise NotHistoryError(f'"{text(record.get("name"))}" is planned maintenance')
    updates = items(record["incidentupdates"])
    written = [inside(update, "body") for update in updates if inside(update, "status") == "postmortem"]
    return {"key": f"statuspage:{text(record['id'])}", "description": record.get("postmortembody") or written}
