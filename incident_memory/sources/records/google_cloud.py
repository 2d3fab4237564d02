"""The `incidents.json` of Google Cloud's status page, and of Google's other status pages."""

import re

from incident_memory.model.phrasing import shortened
from incident_memory.sources.records.general import Fields
from incident_memory.sources.records.values import Record, first, inside, items, text

_REPORT = re.compile(r"(?im)^(?:#+ |\*\*)[\w ]{0,20}root cause")


def recognises(record: Record) -> bool:
    return "externaldesc" in record and "begin" in record


def fields_of(record: Record) -> Fields:
    """The incident report is posted as one more update, and the newest is the fullest."""
    updates = items(record.get("updates")) or items(record.get("mostrecentupdate"))
    dated = sorted(
        (text(inside(each, "when") or inside(each, "created")), text(inside(each, "text"))) for each in updates
    )
    reports = [words for _, words in dated if _REPORT.search(words)]
    summary = text(record["externaldesc"]).strip()
    lines = [line.strip(" *#") for line in summary.splitlines()]
    title = next((line for line in lines if line and line.lower().rstrip(":") not in ("title", "summary")), "")
    own_id = text(first(record, "id", "number"))
    return {
        "key": own_id and f"google:{own_id}",
        "title": shortened(title, 200),
        "description": "\n\n".join(filter(None, [summary * (summary != title or len(title) > 200), *reports[-1:]])),
        "service": items(record.get("affectedproducts")) or [record.get("servicename")],
        "status": "resolved" if record.get("end") else "open",
        "updated_at": record.get("modified"),
        "timeline": [{"at": at, "text": words} for at, words in dated if words not in reports],
        "labels": [text(inside(each, "id")) for each in items(record.get("previouslyaffectedlocations"))],
    }
