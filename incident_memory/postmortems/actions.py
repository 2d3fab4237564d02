"""Action items as a draft states them: in a list, in a table, or a line each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from incident_memory.documents.actions import action_in, is_done
from incident_memory.model.incident import ActionItem
from incident_memory.model.postmortem import Section
from incident_memory.postmortems.checks.clocks import days_in, readings
from incident_memory.postmortems.document import Block, Part, Shape

UNSET = "to be set"
_OURS = re.compile(r"(.+) \((?=\w)(?:owner: ([^,]*?),? ?)?(?:due ([\d-]{10}|to be set),? ?)?(done)?\)")
_LABEL = re.compile(r"\b(?:owner|assignee|dri|team|due|deadline|eta|status|priority) ?(?:date)?[:=]", re.IGNORECASE)
_ASIDE = re.compile(r"^\[([^\[\]]+)\]|[(\[]([^()\[\]]+)[)\]]\W*$|\s[-–—]\s([^–—()]+)$")
_ACTING_TEAM = re.compile(r"(?:the )?((?:[\w-]+ ){1,2}team)(?::| (?:will|to|should)\b)", re.IGNORECASE)
_NOBODY = re.compile(
    rf"\W*(?:tb[dca]|todo|n/?a|none|nobody|no one|unassigned|unknown|unowned|someone|somebody|anyone|everyone|all|we"
    rf"|us|(?:the )?team|owner|no owner|not \w+(?: \w+)?|to be \w+|{UNSET}|done|open|optional|p\d|high|medium|low)?\W*",
    re.IGNORECASE,
)
_COLUMNS = {
    "owner": re.compile(r"owner|assign|who|team|dri|responsible"),
    "due": re.compile(r"due|deadline|when|eta|date|\bby\b"),
    "status": re.compile(r"status|state|done"),
}


@dataclass(frozen=True)
class StatedAction:
    item: ActionItem
    line: int


def action_line(item: ActionItem) -> str:
    if item.done:
        terms = [f"owner: {item.owner}" if item.owner else "", f"due {item.due}" if item.due else "", "done"]
        return f"- {item.text} ({', '.join(filter(None, terms))})"
    return f"- {item.text} (owner: {item.owner or UNSET}, due {item.due or UNSET})"


def read_actions(parts: Sequence[Part], near: date | None) -> list[StatedAction]:
    """`near` supplies the year of a date written without one. Prose counts only where nothing is listed."""
    blocks = [block for part in parts if Section.ACTION_ITEMS in part.sections for block in part.content]
    rows = [StatedAction(_from_row(block, near), block.line) for block in blocks if block.shape is Shape.ROW]
    in_lists = [block for block in blocks if block.depth]
    listed = list(_list_items(in_lists, min((block.depth for block in in_lists), default=1)))
    if not rows and not listed:
        prose = [block for block in blocks if block.shape is Shape.PROSE]
        lines = [(text, line) for one in prose for line, text in enumerate(one.text.split("\n"), one.line) if text]
        a_line_each = all(text[0].isupper() or text[0] == "•" for text, _ in lines)
        listed = lines if a_line_each else [(one.text, one.line) for one in prose]
    return rows + [StatedAction(action_of(text, near), line) for text, line in listed]


def _list_items(blocks: Sequence[Block], depth: int) -> Iterator[tuple[str, int]]:
    """What is nested under an item describes it, unless the item only names a group of actions."""
    starts = [at for at, block in enumerate(blocks) if block.shape is Shape.ITEM and block.depth == depth]
    for start, end in zip(starts, [*starts[1:], len(blocks)], strict=False):
        head, under = blocks[start], blocks[start + 1 : end]
        actions = [one for one in under if one.shape is Shape.ITEM and not _LABEL.match(one.text)]
        if actions and not _LABEL.search(head.text) and (head.text.endswith(":") or len(head.text.split()) < 4):
            yield from _list_items(under, depth + 1)
        else:
            yield "; ".join(block.text for block in (head, *under)), head.line


def _from_row(row: Block, near: date | None) -> ActionItem:
    columns = {key: next((name for name in row.cells if like.search(name)), "") for key, like in _COLUMNS.items()}
    cell = {key: row.cells.get(name, "") for key, name in columns.items()}
    text = max(
        (wording for name, wording in row.cells.items() if name not in columns.values()), key=len, default=row.text
    )
    stated = action_of(text, near)
    return ActionItem(
        text=stated.text,
        owner=_somebody(cell["owner"]) or stated.owner,
        due=_first_day(cell["due"], near) or stated.due,
        done=stated.done or is_done(cell["status"]),
    )


def action_of(text: str, near: date | None) -> ActionItem:
    """In our own form, as a postmortem's reader takes it, or with its team in brackets or as its subject."""
    text = " ".join(text.split())
    if ours := _OURS.fullmatch(text):
        owner, due = _somebody(ours[2] or ""), _first_day(ours[3] or "", near)
        return ActionItem(text=ours[1], owner=owner, due=due, done=bool(ours[4]) or text.lower().startswith("[x]"))
    item = action_in(text, lambda day: next(iter(readings(day, near)), None))
    wording, owner, due = item.text, _somebody(item.owner or ""), item.due
    if not item.owner and (aside := _ASIDE.search(wording)):
        inside = next(group for group in aside.groups() if group)
        owner, due = _team(inside.split(",")[0]), due or _first_day(inside, near)
        wording = (wording[aside.end() :] if aside[1] else wording[: aside.start()]) if owner else wording
    if not owner and (acting := _ACTING_TEAM.match(text)):
        owner = acting[1]
    return ActionItem(text=wording.strip() or text, owner=owner, due=due, done=item.done)


def _team(aside: str) -> str | None:
    """An aside names an owner if it reads like a name, and not like a remark, a ticket or a date."""
    remark = re.search(
        r"^(?:see|e\.?g|i\.?e|if|for|in|to|as|not|with|from|via|at|due|by)\b|\d\d|[#:%]|//", aside.strip(), re.I
    )
    return None if remark or len(aside.split()) > 4 else _somebody(aside)


def _somebody(owner: str) -> str | None:
    return None if _NOBODY.fullmatch(owner[:200]) else owner.strip()[:200]


def _first_day(text: str, near: date | None) -> date | None:
    """Of a date that can be read two ways, the reading nearest to the incident."""
    return next((day for _, written in days_in(text) for day in readings(written, near)), None)
