"""One-pagers and answers as Slack messages and PagerDuty notes, escaped and within their limits."""

import re
from collections.abc import Iterable

from incident_memory.connectors.slack import Message
from incident_memory.model.phrasing import shortened
from incident_memory.model.search import Answer
from incident_memory.model.triage import NOTE_HEADING, OnePager
from incident_memory.model.triage_text import (
    VERDICTS,
    Item,
    Sections,
    headline,
    precedent_item,
    runbook_item,
    sections_of,
)
from incident_memory.triage.page import cautions, failed_before, precedents_of

MAX_HEADER = 150
MAX_SECTION = 3_000
MAX_NOTE = 2_000
_WEB_ADDRESS = re.compile(r"https?://[^\s<>|]{1,500}")


def one_pager_message(page: OnePager, public_url: str | None) -> Message:
    verdict = VERDICTS[page.verdict]
    lead = [f"*{verdict}.* {escaped(page.summary)}", *map(escaped, filter(None, [page.recurrence]))]
    if public_url and _WEB_ADDRESS.fullmatch(public_url):
        lead.append(f"<{escaped(public_url.rstrip('/'))}/incidents/{page.incident.id}|Open {page.incident.id}>")
    header = {"type": "header", "text": {"type": "plain_text", "text": _cut(escaped(headline(page)), MAX_HEADER)}}
    blocks = [header, _section(lead), *_sections(sections_of(page)), *_small_print(page.notices)]
    return _message(f"{headline(page)}. {verdict}. {page.summary}", blocks)


def answer_message(answer: Answer) -> Message:
    verdict, precedents = VERDICTS[answer.verdict], precedents_of(answer)
    nearest = [match.incident for match in answer.matches if not match.is_precedent]
    sections = {
        "Take care": [Item(warning) for warning in cautions(answer)],
        "Precedents": [precedent_item(match) for match in precedents],
        "Nearest, not a precedent": [Item(f"{each.id} {shortened(each.title, 160)}") for each in nearest],
        "Runbooks to try": [runbook_item(runbook) for runbook in answer.runbooks if not runbook.avoid],
        "Failed before": [Item(line) for line in failed_before(answer)],
    }
    lead = [f"*{verdict}.*", *([escaped(answer.recurrence.summary)] if answer.recurrence else [])]
    best = f": {precedents[0].incident.id} {precedents[0].incident.title}" if precedents else "."
    return _message(verdict + best, [_section(lead), *_sections(sections), *_small_print(answer.notices)])


def plain_message(text: str) -> Message:
    return _message(text, [_section([escaped(text)])])


def note_text(page: OnePager) -> str:
    lines = [f"{NOTE_HEADING} ({page.incident.id})", f"{VERDICTS[page.verdict]}. {page.summary}", page.recurrence or ""]
    for heading, items in sections_of(page).items():
        lines += [f"{heading}:", *(f"- {'; '.join([item.text, *item.details[:1]])}" for item in items)]
    text = "\n".join(filter(None, lines))
    return text if len(text) <= MAX_NOTE else text[: MAX_NOTE - 2].rpartition("\n")[0] + "\n…"


def escaped(text: str) -> str:
    """Otherwise an alert's text could ping a channel or disguise a link."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _message(text: str, blocks: list[Message]) -> Message:
    return {"text": _cut(escaped(text), MAX_SECTION), "blocks": blocks, "unfurl_links": False}


def _sections(sections: Sections) -> list[Message]:
    return [_section([f"*{heading}*", *map(_bullet, items)]) for heading, items in sections.items() if items]


def _bullet(item: Item) -> str:
    return escaped("\n      ".join([f"• {item.text}", *item.details]))


def _section(lines: Iterable[str]) -> Message:
    return {"type": "section", "text": _mrkdwn(lines)}


def _small_print(notices: list[str]) -> list[Message]:
    return [{"type": "context", "elements": [_mrkdwn(map(escaped, notices))]}] if notices else []


def _mrkdwn(lines: Iterable[str]) -> Message:
    """`verbatim` stops Slack from making a mention of a bare @channel."""
    return {"type": "mrkdwn", "text": _cut("\n".join(lines), MAX_SECTION), "verbatim": True}


def _cut(text: str, most: int) -> str:
    """Never inside an entity or a link. An emoji counts twice, as it does in UTF-16."""
    units = text.encode("utf-16-le", "replace")
    if len(units) <= 2 * most:
        return text
    return re.sub(r"&\w*$|<[^>]*$", "", units[: 2 * (most - 1)].decode("utf-16-le", "ignore")) + "…"
