"""An action item with its owner, due date and state: read from one line, and written as one.

Notes and drafts are read as `terse`: there a short aside names the owner, and an item is open unless it says
otherwise. Anywhere else, one that does not give its state is of unknown state.
"""

import re
from collections.abc import Callable
from datetime import date

from incident_memory.documents.cleaning import is_placeholder
from incident_memory.documents.clocks import days_in
from incident_memory.documents.stamps import Day, stamp_at, stamps_in
from incident_memory.model.incident import ActionItem, ActionState
from incident_memory.model.phrasing import shortened
from incident_memory.model.ticket import ticket_link

Dating = Callable[[Day | None], date | None]

_UNSET = "to be set"
_DONE = r"done|completed?|closed|fixed|resolved|shipped|finished|merged|deployed|implemented|erledigt"
_OPEN = r"to ?do|open|in.progress|pending|planned|not started|wip|ongoing|blocked"
_DROPPED = (
    r"dropped|cancell?ed|abandoned|declined|rejected|obsolete|(?:won['’]?t|will not) ?(?:do|fix)|not (?:doing|needed)"
)
_WRITTEN = {ActionState.DONE: "done", ActionState.DROPPED: "dropped", ActionState.UNKNOWN: "state unknown"}
TICK_BOX = re.compile(r"^(?:\[([ xX✓]?)\]|([☐⬜])|([☑☒✅✔✓]))\ufe0f?\s*")
_STATE = re.compile(
    rf"(?i)[(\[](?:status: ?)?(?:({_DONE})(?:(?:[,:]| on| in| \d)[^()\[\]]{{0,40}})?|{_OPEN})[)\]]"
    rf"|\b(?:status|state): ?(?:({_DONE})|{_OPEN})\b|(?:[-–—,:;] |(?<=[.)] ))(?:({_DONE})|{_OPEN})[.!]?(?=$|\))"
    rf"|^(?:({_DONE})|{_OPEN})(?::| [-–—] )|(?-i:(?<!NOT )\b(DONE|COMPLETED?)\b|\bTODO\b)|([✅✔✓])\ufe0f?"
)
_DROPPED_ASIDE = re.compile(rf"(?i)[(\[](?:status: ?)?(?:{_DROPPED})[)\]]|\b(?:status|state): ?(?:{_DROPPED})\b")
_TICKET_ASIDE = re.compile(r" \(ticket: <?(https?://[^\s<>\"]{1,900}?)>?\)(?= \(|$)")
_STATE_FIRST = re.compile(r"(?:(DONE)|TODO):? ")
_PLAIN_OWNER = r"(?:(?!\b(?i:due|eta|deadline|by)\b|\s[-–—]\s)[^,;:|()]|\([^()]*\)){0,200}?"
_TERMS_START = re.compile(r" \((?:owner: |due |(?:done|dropped|state unknown)\))")
_OUR_TERMS = re.compile(
    rf'(?<=\S) \((?=\w)(?:owner: (?:"(?P<quoted>.{{1,200}}?)"|(?P<owner>{_PLAIN_OWNER}))(?:, |(?=\)$)))?'
    rf"(?:due (?P<due>\d{{4}}-\d\d-\d\d|{_UNSET})(?:, )?)?(?P<state>done|dropped|state unknown|open)?\)$"
)
_NOBODY = re.compile(
    r"(?i)\W*(?:nobody|no one|unassigned|unowned|someone|somebody|anyone|everyone|all|we|us|(?:the |our )?team"
    r"|(?:no )?owner|not \w+(?: \w+)?|to be \w+|tb[dca]|done|open|optional|p\d|high|medium|low)?\W*"
)
OWNER_LABEL = re.compile(
    r"(?i)\b(?:owner|assignee|dri|responsible) ?[:=] ?|\b(?:assigned to|owned by):? |(?<=\()(?:owner|team:) "
)
_NAME = re.compile(r"(?:(?!\s+(?i:due|eta|deadline|status|priority|by)\b|\s[-–—]\s|\.(?:\s|$))[^,;()\[\]|]){1,60}")
_BETWEEN_DASHES = re.compile(r" [-–—] ([A-Z][\w.]*(?: [\w.]+)?) [-–—]\s*$")
_MENTION = re.compile(r"(?<![\w`/])@(\w[\w\u2060./-]*\w)")
_DUE = re.compile(r"(?i)\b(?:due(?: date| by| on)?|deadline|eta|target(?: date)?|by)\b[:= ]*")
_NO_DUE = re.compile(rf"(?i)\bdue(?: date)?:? (?:{_UNSET}|tb[dca])(?=[,;.)\]]|$)")
_TERSE_ASIDE = re.compile(r"^\[([^\[\]]+)\](?=.)|[(\[]([^()\[\]]+)[)\]]\W*$|\s[-–—]\s([^–—()]+)$")
_REMARK = re.compile(r"(?i)^(?:see|e\.?g|i\.?e|if|for|in|to|as|not|with|from|via|at|due|by)\b|\d\d|[#:%]|//")
_ACTING_TEAM = re.compile(r"(?i)(?:the )?((?:[\w-]+ ){1,2}team)(?::| (?:will|to|should)\b)")


def state_in(status: str) -> ActionState:
    """Of a status cell or field."""
    if re.match(rf"(?i)\W*(?:{_DONE}|yes|true|y|x)\b|.*(?:[✅✔✓☑]|(?-i:(?<!NOT )\bDONE\b))", status):
        return ActionState.DONE
    if re.match(rf"(?i)\W*(?:{_DROPPED})\b", status):
        return ActionState.DROPPED
    is_silent = re.fullmatch(r"(?i)[\s?–—-]*(?:unknown|n/?a)?|\W*(?:https?://\S+|[a-z]*[#-]\d+)\W*", status)
    return ActionState.UNKNOWN if is_silent else ActionState.OPEN


def action_line(item: ActionItem) -> str:
    """What is not open needs no owner and no date, unless its text would then be taken for them."""
    owner = _written_owner(item.owner) if item.owner else None
    ticket = f" (ticket: <{item.ticket_url}>)" if item.ticket_url and item.ticket_url not in item.text else ""
    if state := _WRITTEN.get(item.state):
        terms = [f"owner: {owner}" if owner else "", f"due {item.due}" if item.due else "", state]
        short = f"{item.text}{ticket} ({', '.join(filter(None, terms))})"
        read = action_in(short)
        if (read.text, read.owner, read.due, read.state) == (item.text, item.owner, item.due, item.state):
            return f"- {short}"
    ending = f", {state}" if state else ""
    return f"- {item.text}{ticket} (owner: {owner or _UNSET}, due {item.due or _UNSET}{ending})"


def without_unset_terms(line: str) -> str:
    """An item's line without the terms that only say what is not known, unless it would then be read as another."""
    marker = re.match(r"\s*(?:[-*+]|\d+[.)]) ", line)
    if not (marker and (terms := _OUR_TERMS.search(line))):
        return line
    unset = (f"owner: {_UNSET}", f"due {_UNSET}", _WRITTEN[ActionState.UNKNOWN])
    kept = ", ".join(term for term in terms[0][2:-1].split(", ") if term not in unset)
    short = line[: terms.start()] + (f" ({kept})" if kept else "")
    was, now = (
        action_in(each[marker.end() :], terse=True).model_dump(exclude={"unknown", "state"}) for each in (line, short)
    )
    return short if was == now else line


def _written_owner(owner: str) -> str:
    is_plain = re.fullmatch(_PLAIN_OWNER, owner) and person_named(owner) in (owner, None) and owner[0] != '"'
    return owner if is_plain else f'"{owner}"'


def _plainly_dated(day: Day | None) -> date | None:
    return day.on(0, None) if day and not day.in_figures else None


def action_in(text: str, dated: Dating = _plainly_dated, *, terse: bool = False) -> ActionItem:
    text = " ".join(text.split())
    aside = _TICKET_ASIDE.search(text)
    action = _action_in(text.replace(aside[0], "") if aside else text, dated, terse=terse)
    return action.model_copy(update={"ticket_url": aside[1]}) if aside else with_ticket(action, [text])


def _action_in(text: str, dated: Dating, *, terse: bool) -> ActionItem:
    box = TICK_BOX.match(text)
    words = text[box.end() :] if box else text
    if not (action := in_our_form(words, dated, terse=terse)):
        action = _in_any_form(words or text, dated)
        action = _with_terse_owner(action, dated) if terse and not action.owner else action
        action = open_if_unknown(action) if terse else action
    if box and (box[3] or (box[1] or "").strip()):
        return action.with_state(ActionState.DONE)
    return open_if_unknown(action) if box else action


def with_ticket(action: ActionItem, texts: list[str]) -> ActionItem:
    url = action.ticket_url or ticket_link(texts)
    return action.model_copy(update={"ticket_url": url}) if url else action


def open_if_unknown(action: ActionItem) -> ActionItem:
    return action.with_state(ActionState.OPEN) if action.unknown else action


def in_our_form(words: str, dated: Dating, *, terse: bool) -> ActionItem | None:
    """As `action_line` writes it. The terms at its end say everything, so the text is taken as it stands."""
    starts = (found.start() for found in reversed(list(_TERMS_START.finditer(words))))
    if not (terms := next(filter(None, (_OUR_TERMS.match(words, start) for start in starts)), None)):
        return None
    is_ours = terms["state"] in ("dropped", "state unknown") or (terms["due"] and (terms["quoted"] or terms["owner"]))
    if not (terse or is_ours):
        return None
    text = words[: terms.start()]
    first, due = _STATE_FIRST.match(text), stamp_at(terms["due"] or "")
    word = (first and first[1]) or terms["state"] or ("open" if terse or first else "unknown")
    return ActionItem(
        text=text[first.end() :] if first else text,
        owner=terms["quoted"] or person_named(terms["owner"] or ""),
        due=dated(due and due.day),
    ).with_state(ActionState(word.lower().removeprefix("state ")))


def _in_any_form(text: str, dated: Dating) -> ActionItem:
    words, due = _without_due(_NO_DUE.sub("", _STATE.sub("", _DROPPED_ASIDE.sub("", text))), dated)
    words, owner = _without_owner(words)
    if due and not owner and (between := _BETWEEN_DASHES.search(words)):
        words, owner = words[: between.start()], person_named(between[1])
    action = ActionItem(text=(words != text and _tidied(words)) or text, owner=owner, due=due)
    return action.with_state(_state_of_line(text))


def _state_of_line(text: str) -> ActionState:
    are_done = [any(state.groups()) for state in _STATE.finditer(text)]
    if any(are_done):
        return ActionState.DONE
    if _DROPPED_ASIDE.search(text):
        return ActionState.DROPPED
    return ActionState.OPEN if are_done else ActionState.UNKNOWN


def _with_terse_owner(action: ActionItem, dated: Dating) -> ActionItem:
    """An aside that reads like a name, and not like a remark, a ticket or a date; else the team that is to act."""
    text, owner, due = action.text, None, action.due
    if aside := _TERSE_ASIDE.search(text):
        inside = next(filter(None, aside.groups()))
        name, due = inside.split(",")[0].strip(), due or first_day(inside, dated)
        if not _REMARK.search(name) and len(name.split()) <= 4 and (owner := person_named(name)):
            text = (text[aside.end() :] if aside[1] else text[: aside.start()]).strip() or text
    if not owner and (acting := _ACTING_TEAM.match(text)):
        owner = person_named(acting[1])
    return action.model_copy(update={"text": text, "owner": owner, "due": due})


def first_day(text: str, dated: Dating) -> date | None:
    return next((dated(day) for _, day in days_in(text)), None)


def _without_due(words: str, dated: Dating) -> tuple[str, date | None]:
    for found in _DUE.finditer(words):
        if (stamp := stamp_at(words, found.end())) and (due := dated(stamp.day)):
            return words[: found.start()] + words[stamp.end :], due
    last = next((stamp for stamp in stamps_in(words) if not words[stamp.end :].strip(" .)]")), None)
    if last and re.search(r"@\S+[ ,]+$|[-–—,] $", words[: last.start]) and (due := dated(last.day)):
        return words[: last.start] + words[last.end :], due
    return words, None


def _without_owner(words: str) -> tuple[str, str | None]:
    if (found := OWNER_LABEL.search(words)) and (name := _NAME.match(words, found.end())):
        return words[: found.start()] + words[name.end() :], person_named(name[0])
    if mention := _MENTION.search(words):
        stands_apart = not words[mention.end() :].strip(" .,)]") or words[mention.end() : mention.end() + 1] == ":"
        rest = words.replace(mention[0], "") if stands_apart else words.replace("\u2060", " ")
        return rest, person_named(mention[1])
    return words, None


def person_named(name: str) -> str | None:
    name = re.sub(r"(?<=[a-z]{3})\.$", "", name.replace("\u2060", " ").strip(" @*"))
    return None if is_placeholder(name) or _NOBODY.fullmatch(name[:200]) else shortened(name, 200)


def _tidied(words: str) -> str:
    words = re.sub(r"(?<=\s)[(\[][\s,;|–—-]*[)\]]|(?<=\()[\s,;]+|[\s,;]+(?=\))", "", words)
    words = re.sub(r"(?:\s*[;,]){2,}", ";", re.sub(r"(?<=\.)[\s,;]*(?<=\s)\.", "", " ".join(words.split())))
    return re.sub(r"[\s,;|:–—-]+\.$", "", words).strip(" ,;:|–—-")
