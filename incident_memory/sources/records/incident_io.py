"""incident.io's list of incidents."""

import re
from typing import Any

from incident_memory.sources.files import NotHistoryError
from incident_memory.sources.records.general import Fields
from incident_memory.sources.records.values import Record, first, inside, is_private, items, record_of, text

_VALUES = ("value_catalog_entry", "value_option", "value_text")


def recognises(record: Record) -> bool:
    return "reference" in record and isinstance(record.get("incidentstatus"), dict)


def fields_of(record: Record) -> Fields:
    """For an incident that was entered afterwards, `created_at` is when it was typed in."""
    if (mode := text(record.get("mode"))) in ("test", "tutorial"):
        raise NotHistoryError(f"{text(record['reference'])} is a drill (mode {mode})")
    stamps = items(record.get("incidenttimestampvalues"))
    times = {text(inside(stamp, "incident_timestamp")): inside(stamp, "value", "value") for stamp in stamps}
    named = record_of(times.items())
    return {
        "key": f"incident.io:{text(first(record, 'id', 'reference'))}",
        "external_id": record["reference"],
        "names": [text(record.get("id"))],
        "status": inside(record["incidentstatus"], "category"),
        "started_at": first(named, "impactstartedat", "impactstarted", "reportedat") or record.get("createdat"),
        "resolved_at": first(named, "resolvedat", "closedat"),
        "service": _custom(record, "service|component|system|product"),
        "root_causes": _custom(record, "cause"),
        "timeline": [{"at": at, "text": name.removesuffix(" at")} for name, at in times.items() if at],
        "responders": [
            {"name": inside(each, "assignee"), "role": inside(each, "role")}
            for each in items(record.get("incidentroleassignments"))
        ],
        "labels": ["private"] * is_private(record),
        "hints": [f"channel:{name}" for name in items(record.get("slackchannelname"))],
    }


def _custom(record: Record, names: str) -> list[Any]:
    entries = [
        e for e in items(record.get("customfieldentries")) if re.search(names, text(inside(e, "custom_field")).lower())
    ]
    values = [value for entry in entries for value in items(entry.get("values"))]
    return items([inside(value, name) for value in values for name in _VALUES])
