"""Jira's CSV export, and the issues of its REST search."""

import re
from typing import Any

from incident_memory.documents.stamps import stamp_at
from incident_memory.sources.records.general import Fields
from incident_memory.sources.records.values import Record, first, inside, items, text


def recognises(record: Record) -> bool:
    return "summary" in record and ("issuekey" in record or {"key", "issuetype"} <= record.keys())


def fields_of(record: Record) -> Fields:
    """The key changes when an issue moves to another project, and the id does not."""
    comments = inside(record.get("comment"), "comments") or record.get("comment")
    own_id = text(first(record, "issueid", "id"))
    return {
        "external_id": first(record, "issuekey", "key"),
        "hints": [f"jira:{own_id}"] if own_id else [],
        "postmortem": _as_markdown(text(record.get("description"))),
        "timeline": [_comment(comment) for comment in items(comments) if inside(comment, "total") != 0],
    }


def _comment(comment: Any) -> Any:
    """A cell is `date;author;text`, and the text may hold semicolons too."""
    if not isinstance(comment, str):
        return comment
    at, *rest = comment.split(";", 2)
    return {"at": at, "text": rest[1]} if len(rest) == 2 and stamp_at(at) else {"text": comment}


def _as_markdown(wiki: str) -> str:
    wiki = re.sub(r"(?m)^#+ ", "1. ", wiki)
    wiki = re.sub(r"(?m)^h([1-6])\. ", lambda found: "#" * int(found[1]) + " ", wiki)
    return re.sub(r"\{(?:code|noformat)[^}\n]{0,80}\}", "\n```\n", wiki)
