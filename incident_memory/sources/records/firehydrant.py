"""FireHydrant's incidents, from its API or a webhook."""

from incident_memory.sources.files import NotHistoryError
from incident_memory.sources.records.general import Fields
from incident_memory.sources.records.values import Record, first, inside, items, text

_OVER = ("resolved", "postmortem", "retrospective", "closed")


def recognises(record: Record) -> bool:
    return "currentmilestone" in record and "name" in record


def fields_of(record: Record) -> Fields:
    """Its times are milestones, which newer accounts group in phases."""
    if (severity := text(record.get("severity"))).upper() in ("GAMEDAY", "MAINTENANCE"):
        raise NotHistoryError(f'"{text(record["name"])}" is a drill or maintenance (severity {severity})')
    phased = [each for phase in items(record.get("lifecyclephases")) for each in items(inside(phase, "milestones"))]
    reached = {
        text(inside(each, "slug") or inside(each, "type")).strip().lower(): at
        for each in phased + items(record.get("milestones"))
        if (at := inside(each, "occurred_at"))
    }
    milestone = text(record["currentmilestone"]).lower()
    is_over = milestone.startswith(_OVER) or record.get("active") is False
    return {
        "severity": None if severity.upper() == "UNSET" else severity,
        "status": "resolved" if is_over else "open",
        "started_at": reached.get("started") or first(record, "startedat", "createdat"),
        "resolved_at": reached.get("resolved") or record.get("resolvedat"),
        "impact": first(record, "customerimpactsummary", "impact"),
        "service": items(record.get("services")) or items(record.get("functionalities")),
        "source": record.get("incidenturl"),
        "labels": first(record, "taglist", "tags"),
        "timeline": [{"at": at, "text": name.replace("_", " ").capitalize()} for name, at in reached.items()],
        "responders": [
            {"name": inside(each, "user"), "role": inside(each, "incident_role")}
            for each in items(record.get("roleassignments"))
        ],
    }
