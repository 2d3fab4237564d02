"""Finds the action items in a document's lists, tables and prose. Where it is read as `terse`, every line is one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from incident_memory.documents.action_words import Owners, actions_of_paragraph, is_no_action, reads_as_done
from incident_memory.documents.actions import (
    OWNER_LABEL,
    TICK_BOX,
    Dating,
    action_in,
    first_day,
    in_our_form,
    open_if_unknown,
    person_named,
    state_in,
    with_ticket,
)
from incident_memory.documents.blocks import Block, Shape, paragraphs, sentences
from incident_memory.documents.cleaning import is_placeholder
from incident_memory.documents.names import plain_name
from incident_memory.model.imports import SectionRole
from incident_memory.model.incident import ActionItem, ActionState

_ASIDE = re.compile(
    r" [(\[](?!(?i:see|e\.g|i\.e|via|in|on|for|if|or|and|not|link|issue|pr|optional|high|medium|low)\b)"
    r"([^\W\d][\w&' -]{1,30}?)(?<!\d)(?:, ([^()]{6,20}))?[)\]]\.?$"
)
_PROMISE = re.compile(
    r"(?i)\b(?:we|team)(?:['’]ll| (?:also |now )?(?:will|should|must|(?:needs?|plans?|intends?|are going) to))\b"
    r"(?! (?:have|not|never))"
)
_COLUMNS = {
    "owner": "owner|assignee|assigned|who|dri|responsible|team|lead|verantwortlich",
    "due": "due|deadline|eta|target|when|date|termin|^by$",
    "state": "status|state|done|complete|progress",
    "text": "action|task|description|what|item|summary|title|follow|measure|recommendation|improvement|fix|maßnahme",
}


@dataclass(frozen=True)
class StatedAction:
    item: ActionItem
    line: int


def actions_in(blocks: list[Block], dated: Dating) -> list[ActionItem]:
    """Those of the action section. A document without one may still have tick boxes, or promises among its lessons."""
    joined = paragraphs(blocks)
    if any(block.opens is SectionRole.ACTIONS for block in blocks):
        section = paragraphs(_with_lines_apart([block for block in blocks if block.role is SectionRole.ACTIONS]))
        found = [one.item for one in listed_actions(section, dated, owners=Owners(blocks))]
    else:
        boxes = [
            block
            for block in joined
            if (block.is_task or TICK_BOX.match(block.text)) and block.role is not SectionRole.OTHER
        ]
        found = [one.item for one in listed_actions(boxes, dated)] or list(_promised(joined, dated))
    return list(
        {
            action.text: action for action in found if not (is_placeholder(action.text) or is_no_action(action.text))
        }.values()
    )


def listed_actions(
    blocks: list[Block], dated: Dating, *, terse: bool = False, owners: Owners | None = None
) -> list[StatedAction]:
    """Of one section's paragraphs, items and rows. Prose counts only where nothing is listed."""
    rows = [block for block in blocks if block.headers]
    stated = [
        StatedAction(with_ticket(action, [row.text, *row.links]), row.line)
        for row in rows
        if (action := _row_action(row, dated, terse=terse))
    ]
    items = list(_items(blocks, owners))
    if not (items or rows):
        items = list(_unlisted([line for block in blocks for line in _lines(block)] if terse else blocks, terse=terse))
    actions = [action_in(text, dated, terse=terse) for _, text in items]
    if not terse:
        # In "Add an alert (platform)" the brackets hold the owner only if that is how the list is written.
        is_habit = sum(bool(_ASIDE.search(action.text)) for action in actions) * 3 >= len(actions) * 2
        actions = [
            action if in_our_form(text, dated, terse=False) else _with_bracketed_owner(action, dated, is_habit)
            for action, (_, text) in zip(actions, items, strict=True)
        ]
    for (block, text), action in zip(items, actions, strict=True):
        if owners and not in_our_form(text, dated, terse=False):
            action = _as_its_document_tells(action, block, blocks, owners)
        stated.append(StatedAction(with_ticket(_as_placed(action, block), [text, *block.links]), block.line))
    return stated


def _as_placed(action: ActionItem, block: Block) -> ActionItem:
    """With the state that its line's look or its heading gives it."""
    if block.struck or _under_done(block):
        return action if action.dropped else action.with_state(ActionState.DONE)
    is_listed_as_open = block.titles and re.match(r"(?i)(?:open|outstanding|in.progress|pending)\b", block.titles[-1])
    return open_if_unknown(action) if is_listed_as_open else action


def _with_bracketed_owner(action: ActionItem, dated: Dating, is_habit: bool) -> ActionItem:
    aside = None if action.owner else _ASIDE.search(action.text)
    if not (aside and len(aside[1].split()) <= 3 and (is_habit or aside[1].lower().endswith("team"))):
        return action
    due = action.due or first_day(aside[2] or "", dated)
    return action.model_copy(update={"text": action.text[: aside.start()], "owner": person_named(aside[1]), "due": due})


def _as_its_document_tells(action: ActionItem, item: Block, section: list[Block], owners: Owners) -> ActionItem:
    """With the owner whose name it opens with or stands under, and done if it is told as done."""
    owner, text = (action.owner, action.text) if action.owner else owners.leading(action.text)
    above = (b for b in reversed(section) if b.line < item.line and (b.shape is Shape.HEADING or b.depth < item.depth))
    if not owner and (group := next(above, None)) and owners.is_one(name := group.text.strip(":@ ")):
        owner = name
    state = ActionState.DONE if reads_as_done(text) and not (item.is_task or action.dropped) else action.state
    return action.model_copy(update={"text": text, "owner": owner}).with_state(state)


def _with_lines_apart(blocks: list[Block]) -> list[Block]:
    """After a lead-in, plain text lists one action a line."""
    apart: list[Block] = []
    is_listing = False
    for block in blocks:
        is_listing = is_listing and block.wrapped
        is_a_new_line = block.text[:1].isupper() or (apart and apart[-1].whole.endswith((".", ":")))
        apart.append(replace(block, wrapped=False) if is_listing and is_a_new_line else block)
        is_listing = is_listing or (not block.depth and block.whole.endswith(":"))
    return apart


def _items(blocks: list[Block], owners: Owners | None) -> Iterator[tuple[Block, str]]:
    """What is nested under an item is its detail, unless the item only names a group."""
    listed = [block for block in blocks if block.depth and block.shape in (Shape.ITEM, Shape.TEXT)]
    item: tuple[Block, str] | None = None
    for block, following in zip(listed, [*listed[1:], None], strict=False):
        is_its_own = TICK_BOX.match(block.text) or (owners and owners.leading(block.text)[0])
        if item and (block.shape is Shape.TEXT or (block.depth > item[0].depth and not is_its_own)):
            item = item[0], f"{item[1]}{' ' if item[1][-1] in '.:;?!' else '; '}{block.text}"
            continue
        yield from [item] if item else []
        has_children = following and following.depth > block.depth and not re.match(r"\w+(?: \w+)?:", following.text)
        item = None if following and has_children and _names_a_group(block, following) else (block, _with_link(block))
    yield from [item] if item else []


def _names_a_group(item: Block, child: Block) -> bool:
    words = len(item.text.split())
    if OWNER_LABEL.search(child.text, 1) and child.shape is Shape.ITEM and not OWNER_LABEL.search(item.text):
        return item.text.endswith(":") or item.bold == item.text or words <= 3
    return words <= 2 or (words <= 4 and (item.text.endswith(":") or item.bold == item.text))


def _lines(paragraph: Block) -> list[Block]:
    """A block for each line, unless the lines are one wrapped sentence."""
    lines = [(line, text) for line, text in enumerate(paragraph.text.split("\n"), paragraph.line) if text]
    is_a_list = all(text[0].isupper() for _, text in lines)
    return [replace(paragraph, text=text, line=line) for line, text in lines] if is_a_list else [paragraph]


def _unlisted(blocks: list[Block], *, terse: bool) -> Iterator[tuple[Block, str]]:
    prose = [block for block in blocks if block.shape is not Shape.ROW and not block.text.endswith(":")]
    prose = [block for block in prose if not (block.quoted and "?" in block.text)]
    if not any(block.shape is Shape.HEADING and not block.opens for block in prose):
        yield from ((b, text) for b in prose for text in ([b.text] if terse else actions_of_paragraph(b.text)))
        return
    for at, heading in enumerate(prose):
        if heading.shape is Shape.HEADING and (
            under := [b.text for b in prose[at + 1 :] if b.titles == heading.titles]
        ):
            yield heading, f"{heading.text}: {' '.join(under)}"


def _promised(blocks: list[Block], dated: Dating) -> Iterator[ActionItem]:
    for block in blocks:
        if block.role in (SectionRole.LESSONS, SectionRole.FAULTS, SectionRole.FIX):
            yield from (action_in(sentence, dated) for sentence in sentences(block.text) if _PROMISE.search(sentence))


def _row_action(row: Block, dated: Dating, *, terse: bool) -> ActionItem | None:
    cells: dict[str, str] = {}
    for header, cell in zip(row.headers or [], row.cells, strict=False):
        part = next((part for part, names in _COLUMNS.items() if re.search(rf"\b(?:{names})", plain_name(header))), "")
        if not is_placeholder(cell) and not (part == "text" and re.search(r"(?i)\b(?:id|type|no)\b|#", header)):
            cells.setdefault(part, cell)
    has_column = any(re.search(_COLUMNS["text"], plain_name(header)) for header in row.headers or [])
    if not (text := cells.get("text") or ("" if has_column else max(row.cells, key=len))):
        return None
    action = action_in(text, dated, terse=terse and "owner" not in cells)
    owner, due = person_named(cells.get("owner", "")), first_day(cells.get("due", ""), dated)
    action = action.model_copy(update={"owner": owner or action.owner, "due": due or action.due})
    state = state_in(cells.get("state", ""))
    if action.done or state is ActionState.UNKNOWN:
        state = ActionState.DONE if re.search(r"\bDONE\b|✅", row.text) else action.state
        is_unticked = any(re.fullmatch("done|completed?", plain_name(header)) for header in row.headers or [])
        action = _as_placed(action.with_state(state), row)
        return open_if_unknown(action) if is_unticked or re.search(r"\bTODO\b", row.text) else action
    return action.with_state(ActionState.DONE if row.struck and state is ActionState.OPEN else state)


def _under_done(block: Block) -> bool:
    group = block.titles[-1] if block.titles else ""
    return bool(re.search(r"(?i)\b(?:completed|done|already|taken)\b", group)) and not re.search(
        r"(?i)\b(?:be|not|and|planned)\b", group
    )


def _with_link(block: Block) -> str:
    """An item that is only `#2127` says nothing without its link."""
    return f"{block.text} {block.links[0]}" if block.links and len(block.text) < 12 else block.text
