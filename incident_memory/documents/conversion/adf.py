"""The Atlassian Document Format, in which Jira's REST API version 3 gives descriptions and comments."""

import re
from datetime import UTC, datetime
from html import escape
from typing import Any

from incident_memory.documents.conversion.converted import mention

_TAGS = {
    **dict.fromkeys(("bulletList", "taskList", "decisionList"), "ul"),
    **dict.fromkeys(("listItem", "decisionItem"), "li"),
    "paragraph": "p",
    "orderedList": "ol",
    "codeBlock": "pre",
    "blockquote": "blockquote",
    "table": "table",
    "tableRow": "tr",
    "tableHeader": "th",
    "tableCell": "td",
}
_MARKS = {"strong": "strong", "em": "em", "strike": "del", "code": "code"}


def is_adf(value: Any) -> bool:
    return isinstance(value, dict) and value.get("type") == "doc" and isinstance(value.get("content"), list)


def markdown_of_adf(document: dict[str, Any]) -> str:
    from incident_memory.documents.conversion.html import markdown_of_fragment

    return markdown_of_fragment(_html(document))


def _html(node: Any) -> str:
    if not isinstance(node, dict):
        return ""
    kind, given = str(node.get("type")), _attributes(node)
    inner = "".join(map(_html, _listed(node.get("content"))))
    match kind:
        case "text":
            return _marked(node)
        case "hardBreak":
            return "<br>"
        case "heading":
            level = given["level"] if re.fullmatch("[1-6]", given.get("level", "")) else "2"
            return f"<h{level}>{inner}</h{level}>"
        case "taskItem" | "blockTaskItem":
            return f'<li aria-checked="{str(given.get("state") == "DONE").lower()}">{inner}</li>'
        case "mention":
            return mention(given["text"]) if given.get("text") else ""
        case "date" if re.fullmatch(r"[0-9]{9,13}", stamp := given.get("timestamp", "")):
            return f"{datetime.fromtimestamp(int(stamp) / (1000 if len(stamp) > 10 else 1), UTC):%Y-%m-%d}"
        case "status" | "emoji" | "inlineCard":
            return given.get("text") or given.get("url") or given.get("shortName", "")
    spans = "".join(f' {name}="{given[name]}"' for name in ("colspan", "rowspan") if name in given)
    tag, title = _TAGS.get(kind, "div"), f"<summary>{given['title']}</summary>" if "title" in given else ""
    return f"<{tag}{spans}>{title}{inner or given.get('url', '')}</{tag}>"


def _marked(node: dict[str, Any]) -> str:
    html = escape(str(node.get("text") or ""))
    for mark in (mark for mark in _listed(node.get("marks")) if isinstance(mark, dict)):
        if tag := _MARKS.get(str(mark.get("type"))):
            html = f"<{tag}>{html}</{tag}>"
        elif link := _attributes(mark).get("href"):
            html = f'<a href="{link}">{html}</a>'
    return html


def _attributes(node: dict[str, Any]) -> dict[str, str]:
    given = node.get("attrs")
    return {name: escape(str(value)) for name, value in given.items() if value} if isinstance(given, dict) else {}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
