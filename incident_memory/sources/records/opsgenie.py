"""Opsgenie's alerts and incidents, as JSON or CSV."""

from incident_memory.sources.records.general import Fields
from incident_memory.sources.records.values import Record, first, inside, text


def recognises(record: Record) -> bool:
    return "tinyid" in record and "message" in record


def fields_of(record: Record) -> Fields:
    """An alias and a tiny id are used again, so only the long id names an alert. `impactedServices` holds only ids."""
    own_id = text(first(record, "id", "alertid", "incidentid"))
    milliseconds = inside(record.get("report"), "closeTime")
    return {
        "key": own_id and f"opsgenie:{own_id}",
        "external_id": own_id,
        "service": record.get("entity"),
        "duration_seconds": round(milliseconds / 1000) if isinstance(milliseconds, int) else None,
    }
