"""One-pagers and answers as Slack messages, escaped and within Slack's limits."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass

from incident_memory.answer.outline import VERDICTS, Item, Outline, answer_outline, headline, one_pager_outline
from incident_memory.connectors.slack import Message, post
from incident_memory.model.incident import Incident
from incident_memory.model.runbook import RecordedOutcome
from incident_memory.model.search import SHORT_UID, Answer, Mark
from incident_memory.model.triage import OnePager
from incident_memory.settings.loading import Settings

MAX_HEADER = 150
MAX_SECTION = 3_000
_WEB_ADDRESS = re.compile(r"https?://[^\s<>|]{1,500}")


def one_pager_message(page: OnePager, public_url: str | None) -> Message:
    verdict = VERDICTS[page.verdict]
    lead = [f"*{verdict}.* {escaped(page.summary)}", *map(escaped, filter(None, [page.recurrence]))]
    if public_url and _WEB_ADDRESS.fullmatch(public_url):
        lead.append(f"<{escaped(public_url.rstrip('/'))}/incidents/{page.incident.id}|Open {page.incident.id}>")
    header = {"type": "header", "text": {"type": "plain_text", "text": _cut(escaped(headline(page)), MAX_HEADER)}}
    blocks = [header, _section(lead), *_sections(one_pager_outline(page)), *_small_print(page.notices)]
    return _message(f"{headline(page)}. {verdict}. {page.summary}", blocks)


def answer_message(answer: Answer) -> Message:
    verdict = VERDICTS[answer.verdict]
    lead = [f"*{verdict}.*", *([escaped(answer.recurrence.summary)] if answer.recurrence else [])]
    best = f": {match.incident.id} {match.incident.title}" if (match := answer.lead_match) else "."
    sections = _sections(answer_outline(answer, brief=True))
    return _message(verdict + best, [_section(lead), *sections, *_small_print(answer.notices)])


def outcome_message(outcome: RecordedOutcome, runbook_title: str) -> Message:
    sentence = outcome.sentence("For a real second attempt, put `--again` after the result.")
    return plain_message(f"{runbook_title}\n{sentence}")


def usage_message(command: str) -> Message:
    outcome = f"`{command} outcome RUNBOOK INCIDENT worked|partial|failed [--again] [note]` records how a runbook did."
    mark = f"`{command} mark MATCH same|different INCIDENT or ALERT TEXT` says whether a match is the same failure."
    marks = f"`{command} marks [INCIDENT]` lists the marks, and `{command} unmark MARK` takes one back."
    return plain_message("\n".join([f"`{command} ALERT TEXT` asks whether we have seen this.", outcome, mark, marks]))


def marks_message(marks: list[Mark]) -> Message:
    return plain_message("\n".join(f"`{mark.uid[:SHORT_UID]}` {mark.sentence}" for mark in marks) or "No marks.")


def only_for_the_asker(message: Message) -> Message:
    return message | {"response_type": "ephemeral"}


@dataclass(frozen=True)
class SlackChannel:
    """The channel of the incoming webhook."""

    settings: Settings
    stage = "post to Slack"

    @property
    def is_automatic(self) -> bool:
        return bool(self.settings.slack_new_incidents and self.settings.slack_webhook_url)

    def takes(self, incident: Incident) -> bool:
        return True

    def why_not(self, incident: Incident) -> str | None:
        return None if self.settings.slack_webhook_url else "set INCIDENT_MEMORY_SLACK_WEBHOOK_URL to post to Slack"

    def rendered(self, page: OnePager) -> str:
        return json.dumps(one_pager_message(page, self.settings.public_url))

    def send(self, incident: Incident, rendered: str) -> None:
        if url := self.settings.slack_webhook_url:
            post(url.get_secret_value(), json.loads(rendered))


def plain_message(text: str) -> Message:
    return _message(text, [_section([escaped(text)])])


def escaped(text: str) -> str:
    """Otherwise an alert's text could ping a channel or disguise a link."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _message(text: str, blocks: list[Message]) -> Message:
    return {"text": _cut(escaped(text), MAX_SECTION), "blocks": blocks, "unfurl_links": False}


def _sections(sections: Outline) -> list[Message]:
    return [_section([f"*{heading}*", *map(_bullet, items)]) for heading, items in sections.items() if items]


def _bullet(item: Item) -> str:
    return escaped("\n      ".join([f"• {item.text}", *item.detail_lines]))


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
