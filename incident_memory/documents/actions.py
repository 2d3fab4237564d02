"""Reads action items, with their owner, due date and state, from lists, tables and prose."""

import re
from collections.abc import Callable, Iterator
from datetime import date

from incident_memory.documents.blocks import Block, Shape, paragraphs, sentences
from incident_memory.documents.cleaning import is_placeholder
from incident_memory.documents.names import plain_name
from incident_memory.documents.stamps import Day, stamp_at, stamps_in
from incident_memory.model.imports import SectionRole
from incident_memory.model.incident import ActionItem
from incident_memory.model.phrasing import shortened

Dating = Callable[[Day | None], date | None]

_DONE = r"done|completed?|closed|fixed|resolved|shipped|finished|merged|deployed|implemented|erledigt"
_OPEN = r"to ?do|open|in.progress|pending|planned|not started|wip|ongoing|blocked"
_BOX = re.compile(r"^(?:\[([ xX✓]?)\]|([☐⬜])|([☑☒✅✔✓]))\ufe0f?\s*")
_STATE = re.compile(
    rf"(?i)[(\[](?:status: ?)?(?:({_DONE})(?:(?:[,:]| on| in| \d)[^()\[\]]{{0,40}})?|{_OPEN})[)\]]"
    rf"|\b(?:status|state): ?(?:({_DONE})|{_OPEN})\b|(?:[-–—,:;] |(?<=[.)] ))(?:({_DONE})|{_OPEN})[.!]?(?=$|\))"
    rf"|^(?:({_DONE})|{_OPEN})(?::| [-–—] )|(?-i:(?<!NOT )\b(DONE|COMPLETED?)\b|\bTODO\b)|([✅✔✓])\ufe0f?"
)
_OWNER = re.compile(
    r"(?i)\b(?:owner|assignee|dri|responsible) ?[:=] ?|\b(?:assigned to|owned by):? |(?<=\()(?:owner|team:) "
)
_NAME = re.compile(r"(?:(?!\s+(?i:due|eta|deadline|status|priority|by)\b|\s[-–—]\s|\.(?:\s|$))[^,;()\[\]|]){1,60}")
_BETWEEN_DASHES = re.compile(r" [-–—] ([A-Z][\w.]*(?: [\w.]+)?) [-–—]\s*$")
_MENTION = re.compile(r"(?<![\w`/])@(\w[\w\u2060./-]*\w)")
_DUE = re.compile(r"(?i)\b(?:due(?: date| by| on)?|deadline|eta|target(?: date)?|by)\b[:= ]*")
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
    "due": "due|deadline|eta|target|when|date|termin",
    "state": "status|state|done|complete|progress",
    "text": "action|task|description|what|item|summary|title|follow|measure|recommendation|improvement|fix|maßnahme",
}


def actions_in(blocks: list[Block], dated: Dating) -> list[ActionItem]:
    """Those of the action section. A document without one may still have tick boxes, or promises among its lessons."""
    joined = paragraphs(blocks)
    if any(block.opens is SectionRole.ACTIONS for block in blocks):
        found = list(_listed([block for block in joined if block.role is SectionRole.ACTIONS], dated))
    else:
        boxes = [
            block
            for block in joined
            if (block.is_task or _BOX.match(block.text)) and block.role is not SectionRole.OTHER
        ]
        found = list(_listed(boxes, dated)) or list(_promised(joined, dated))
    return list({action.text: action for action in found if not is_placeholder(action.text)}.values())


def is_done(state: str) -> bool:
    return bool(re.match(rf"(?i)\W*(?:{_DONE}|yes|true|y|x)\b|.*(?:[✅✔✓☑]|(?-i:(?<!NOT )\bDONE\b))", state))


def action_in(
    text: str, dated: Dating = lambda day: day.on(0, None) if day and not day.in_figures else None
) -> ActionItem:
    box = _BOX.match(text)
    words = text[box.end() :] if box else text
    done = bool(box and (box[3] or (box[1] or "").strip())) or any(
        any(state.groups()) for state in _STATE.finditer(words)
    )
    words, due = _without_due(_STATE.sub("", words), dated)
    words, owner = _without_owner(words)
    if due and not owner and (between := _BETWEEN_DASHES.search(words)):
        words, owner = words[: between.start()], between[1]
    words = _tidied(words) if words != text else text
    return ActionItem(text=words or text, owner=owner, due=due, done=done)


def _listed(blocks: list[Block], dated: Dating) -> Iterator[ActionItem]:
    rows = [block for block in blocks if block.headers]
    yield from filter(None, (_row_action(row, dated) for row in rows))
    items = list(_items(blocks))
    if not (items or rows):
        items = list(_unlisted(blocks))
    actions = [action_in(text, dated) for _, text in items]
    asides = [_ASIDE.search(action.text) for action in actions]
    # In "Add an alert (platform)" the brackets hold the owner only if that is how the list is written.
    is_habit = sum(map(bool, asides)) * 3 >= len(actions) * 2
    for (block, _), action, aside in zip(items, actions, asides, strict=True):
        changes: dict[str, object] = {"done": action.done or block.struck or _under_done(block)}
        if (
            aside
            and not action.owner
            and len(aside[1].split()) <= 3
            and (is_habit or aside[1].lower().endswith("team"))
        ):
            due = stamp_at(aside[2] or "")
            changes |= {
                "text": action.text[: aside.start()],
                "owner": aside[1],
                "due": action.due or dated(due and due.day),
            }
        yield action.model_copy(update=changes)


def _items(blocks: list[Block]) -> Iterator[tuple[Block, str]]:
    """What is nested under an item is its detail, unless the item only names a group."""
    listed = [block for block in blocks if block.depth and block.shape in (Shape.ITEM, Shape.TEXT)]
    item: tuple[Block, str] | None = None
    for block, following in zip(listed, [*listed[1:], None], strict=False):
        if item and (block.shape is Shape.TEXT or (block.depth > item[0].depth and not _BOX.match(block.text))):
            item = item[0], f"{item[1]}{' ' if item[1][-1] in '.:;?!' else '; '}{block.text}"
            continue
        yield from [item] if item else []
        has_children = following and following.depth > block.depth and not re.match(r"\w+(?: \w+)?:", following.text)
        is_group = (
            has_children
            and len(block.text.split()) <= 4
            and (block.text.endswith(":") or block.bold == block.text or len(block.text.split()) <= 2)
        )
        item = None if is_group else (block, _with_link(block))
    yield from [item] if item else []


def _unlisted(blocks: list[Block]) -> Iterator[tuple[Block, str]]:
    prose = [block for block in blocks if block.shape is not Shape.ROW and not block.text.endswith(":")]
    if not any(block.shape is Shape.HEADING and not block.opens for block in prose):
        yield from ((block, block.text) for block in prose)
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


def _row_action(row: Block, dated: Dating) -> ActionItem | None:
    cells: dict[str, str] = {}
    for header, cell in zip(row.headers or [], row.cells, strict=False):
        part = next((part for part, names in _COLUMNS.items() if re.search(rf"\b(?:{names})", plain_name(header))), "")
        if not is_placeholder(cell) and not (part == "text" and re.search(r"(?i)\b(?:id|type|no)\b|#", header)):
            cells.setdefault(part, cell)
    has_column = any(re.search(_COLUMNS["text"], plain_name(header)) for header in row.headers or [])
    if not (text := cells.get("text") or ("" if has_column else max(row.cells, key=len))):
        return None
    action = action_in(text, dated)
    state = cells.get("state")
    return ActionItem(
        text=action.text,
        owner=_person(cells.get("owner", "")) or action.owner,
        due=next((dated(stamp.day) for stamp in stamps_in(cells.get("due", ""))), action.due),
        done=action.done
        or row.struck
        or (is_done(state) if state else bool(re.search(r"\bDONE\b|✅", row.text)) or _under_done(row)),
    )


def _under_done(block: Block) -> bool:
    group = block.titles[-1] if block.titles else ""
    return bool(re.search(r"(?i)\b(?:completed|done|already|taken)\b", group)) and not re.search(
        r"(?i)\b(?:be|not|and|planned)\b", group
    )


def _with_link(block: Block) -> str:
    """An item that is only `#2127` says nothing without its link."""
    return f"{block.text} {block.links[0]}" if block.links and len(block.text) < 12 else block.text


def _without_due(words: str, dated: Dating) -> tuple[str, date | None]:
    for found in _DUE.finditer(words):
        if (stamp := stamp_at(words, found.end())) and (due := dated(stamp.day)):
            return words[: found.start()] + words[stamp.end :], due
    last = next((stamp for stamp in stamps_in(words) if not words[stamp.end :].strip(" .)]")), None)
    if last and re.search(r"@\S+[ ,]+$|[-–—,] $", words[: last.start]) and (due := dated(last.day)):
        return words[: last.start] + words[last.end :], due
    return words, None


def _without_owner(words: str) -> tuple[str, str | None]:
    if (found := _OWNER.search(words)) and (name := _NAME.match(words, found.end())):
        return words[: found.start()] + words[name.end() :], _person(name[0])
    if mention := _MENTION.search(words):
        stands_apart = not words[mention.end() :].strip(" .,)]") or words[mention.end() : mention.end() + 1] == ":"
        return (words.replace(mention[0], "") if stands_apart else words.replace("\u2060", " ")), _person(mention[1])
    return words, None


def _person(name: str) -> str | None:
    name = name.replace("\u2060", " ").strip(" @*")
    return None if is_placeholder(name) or name.lower() == "unassigned" else shortened(name, 200)


def _tidied(words: str) -> str:
    words = re.sub(r"(?<=\s)[(\[][\s,;|–—-]*[)\]]|(?<=\()[\s,;]+|[\s,;]+(?=\))", "", words)
    words = re.sub(r"(?:\s*[;,]){2,}", ";", re.sub(r"(?<=\.)[\s,;]*(?<=\s)\.", "", " ".join(words.split())))
    return re.sub(r"[\s,;|:–—-]+\.$", "", words).strip(" ,;:|–—-")
