"""Datadog's incidents. What a team fills in lies under `fields`, each with its type and value."""

from incident_memory.sources.files import NotHistoryError
from incident_memory.sources.records.general import Fields
from incident_memory.sources.records.values import Record, first, inside, text


def recognises(record: Record) -> bool:
    return "publicid" in record and "title" in record and ("fields" in record or "customerimpacted" in record)


def fields_of(record: Record) -> Fields:
    """It is declared, and resolved, later than customers feel it."""
    if record.get("istest") is True:
        raise NotHistoryError(f'"{text(record["title"])}" is a drill')
    names = ("severity", "state", "summary", "root_cause", "services", "teams")
    filled = {name: inside(record.get("fields"), name, "value") for name in names}
    severity = text(record.get("severity") or filled["severity"])
    return {
        "severity": None if severity.upper() == "UNKNOWN" else severity,
        "status": record.get("state") or filled["state"],
        "description": filled["summary"],
        "root_causes": filled["root_cause"],
        "service": filled["services"],
        "labels": filled["teams"],
        "impact": record.get("customerimpactscope"),
        "started_at": first(record, "customerimpactstart", "detected", "created"),
        "resolved_at": first(record, "customerimpactend", "resolved"),
        "updated_at": record.get("modified"),
    }
