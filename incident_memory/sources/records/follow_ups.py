"""Action items whose owner and due date have their own columns: beside the incident, or in a sheet of their own."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from incident_memory.sources.records.columns import FIELDS
from incident_memory.sources.records.parts import BULLET
from incident_memory.sources.records.values import Record, column_name, first, items, text

_ACTION = "|".join([*FIELDS["action_items"], "action", "task", "followupaction", "correctiveaction", "nextstep"])
_PARTS = {
    "owner": "owner|assignee|assignedto|responsible|who|dri|verantwortlich|responsable",
    "due": "due|duedate|dueby|dueon|deadline|targetdate|eta|bywhen|fallig|frist|termin",
    "status": "status|state|done|completed?",
}
_NUMBER = re.compile(r"\d+")
_SHEET = re.compile(r"(?i)action|follow|task|to.?do|maßnahme|acciones")
_INCIDENT = ("incidentid", "incidentnumber", "incidentref", "incidentno", "incidentkey", "incident", "parent", "ticket")
_OWN_SHEET = ("incidenttitle", "relatedincident", "incidentname", "id", "ref", "key", "number")
_WHAT = ("description", "title", "summary", "item", "what")
_OF_INCIDENTS = {name for field in ("severity", "root_causes", "service", "fix") for name in FIELDS[field]} - {
    "priority"
}

Plan = list[dict[str, int]]
"""For each action column, where its text, owner, due date and status stand."""


@lru_cache(maxsize=64)
def plan_of(headers: tuple[str, ...], chosen: tuple[tuple[str, str], ...]) -> Plan:
    """A bare `Owner` or `Status` may be the incident's, so it counts only right after the action's own columns."""
    fields = {column_name(column): field for field, column in chosen}
    names = [_NUMBER.sub("", column_name(header)) for header in headers]
    plan: Plan = []
    loose: dict[str, int] = {}
    for at, name in enumerate(names):
        field = fields.get(column_name(headers[at]), "")
        is_beside = bool(plan) and at - 1 in plan[-1].values()
        if field == "action_items" or (not field and re.fullmatch(_ACTION, name)):
            plan.append({"text": at})
        elif part := field.removeprefix("action_") if field else _part(name, names, is_beside=is_beside):
            (plan[-1] if plan else loose).setdefault(part, at)
    if len(plan) == 1 and "due" not in plan[0]:
        loose = _around_due(names, plan[0]["text"]) | loose
    plan = [{part: at for part, at in (loose | group).items() if part in (*_PARTS, "text")} for group in plan]
    return plan if len(plan) > 1 or any(len(group) > 1 for group in plan) else []


def with_actions(pairs: Sequence[tuple[str, Any]], chosen: Mapping[str, str]) -> Sequence[tuple[str, Any]]:
    """The row with those columns as one list of action items."""
    if not (plan := plan_of(tuple(header for header, _ in pairs), tuple(chosen.items()))):
        return pairs
    used = {at for group in plan for at in group.values()}
    actions = [each for group in plan for each in _actions({part: pairs[at][1] for part, at in group.items()})]
    rest = [pair for at, pair in enumerate(pairs) if at not in used]
    return [*rest, (chosen.get("action_items", "action items"), actions)]


def lists_follow_ups(sample: Sequence[Record], sheet: str) -> bool:
    """Whether each row is an action item that names its incident. Without a telling name, it takes an id to be sure."""
    names = {name for record in sample for name in record}
    if names & _OF_INCIDENTS or not any(follow_up_of(record, sheet)[1]["text"] for record in sample[:5]):
        return False
    if _SHEET.search(sheet):
        return bool(names & {*_INCIDENT, *_OWN_SHEET})
    has_terms = any(re.fullmatch(f"(?:{_ACTION})?(?:{_PARTS['owner']}|{_PARTS['due']})", name) for name in names)
    ids = [text(first(record, *_INCIDENT)) for record in sample]
    is_incidents = names & {*_WHAT, *FIELDS["started_at"]}
    return has_terms and not is_incidents and all(re.fullmatch(r"#?[\w-]*\d", own_id) for own_id in ids)


def follow_up_of(record: Record, sheet: str) -> tuple[str, dict[str, Any]]:
    """The id or title of its incident, and the action item."""
    action = {
        part: next((cell for name, cell in record.items() if re.fullmatch(f"(?:{_ACTION})?(?:{names})", name)), None)
        for part, names in _PARTS.items()
    }
    texts = [name for name in record if re.fullmatch(_ACTION, name)] + list(_WHAT) * bool(_SHEET.search(sheet))
    column = next((name for name in (*_INCIDENT, *_OWN_SHEET) if name in record), "")
    return text(record.get(column)).strip(), action | {"text": first(record, *texts)}


def _around_due(names: list[str], action: int) -> dict[str, int]:
    """An incident has no due date, so one is its action's wherever it stands, as is an `Owner` next to either."""
    due = next((at for at, name in enumerate(names) if re.fullmatch(_PARTS["due"], name)), None)
    if due is None:
        return {}
    owners = [at for at, name in enumerate(names) if name == "owner" and 1 in (abs(at - due), abs(at - action))]
    return {"due": due} | ({"owner": owners[0]} if len(owners) == 1 else {})


@lru_cache(maxsize=4096)
def is_due_column(header: str) -> bool:
    return bool(re.fullmatch(f"(?:{_ACTION})?(?:{_PARTS['due']})", _NUMBER.sub("", column_name(header))))


def _part(name: str, names: list[str], *, is_beside: bool) -> str | None:
    for part, words in _PARTS.items():
        if re.fullmatch(f"(?:{_ACTION})(?:{words})", name):
            return part
        is_the_incidents = name in FIELDS["status"] and sum(other in FIELDS["status"] for other in names) == 1
        if is_beside and re.fullmatch(words, name) and not is_the_incidents:
            return part
    return None


def _actions(cells: dict[str, Any]) -> list[Any]:
    """Several lines in each cell go line by line; one owner or date holds for them all."""
    if isinstance(cells["text"], list | dict):
        return items(cells["text"])
    lines = {part: [line for line in text(cell).splitlines() if line.strip()] for part, cell in cells.items()}
    count = len(lines["text"])
    lines["text"] = [BULLET.sub("", line) for line in lines["text"]]
    actions = (
        {part: each[at if len(each) == count else 0] for part, each in lines.items() if len(each) in (1, count)}
        for at in range(count)
    )
    return [action if len(action) > 1 else action["text"] for action in actions]
