"""Action items, seen apart from their incidents: which are open, how late, and ticking one off."""

from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from incident_memory.errors import ConflictError, NotFoundError
from incident_memory.model.incident import ActionItem, Incident, NewIncident
from incident_memory.model.phrasing import counted, shortened
from incident_memory.model.review import FollowUp, Tick
from incident_memory.review.facts import Facts

MOST_SHOWN = 10


class Promise(NamedTuple):
    """An open action item. There may be very many, so only those that are shown become a `FollowUp`."""

    incident: Facts
    number: int
    owner: str | None
    days_overdue: int

    def follow_up(self, today: date) -> FollowUp:
        item = ActionItem(**self.incident.action_items[self.number - 1])
        return follow_up_of(self.incident.id, self.number, item, today)


def promises(incidents: Iterable[Facts], today: date) -> list[Promise]:
    return [
        Promise(incident, number, item["owner"], _days_late(item["due"] and date.fromisoformat(item["due"]), today))
        for incident in incidents
        for number, item in enumerate(incident.action_items, 1)
        if not item["done"]
    ]


def open_follow_ups(incidents: Iterable[Facts], today: date) -> list[FollowUp]:
    """The most overdue first, then the longest promised."""
    found = sorted(promises(incidents, today), key=lambda each: (-each.days_overdue, each.incident.age_order))
    return [promise.follow_up(today) for promise in found[:MOST_SHOWN]]


def follow_up_of(incident_id: str, number: int, item: ActionItem, today: date) -> FollowUp:
    late = 0 if item.done else _days_late(item.due, today)
    return FollowUp(incident_id=incident_id, number=number, **dict(item), days_overdue=late)


def with_promise(how_often: str, follow_ups: list[FollowUp]) -> str:
    if not follow_ups:
        return how_often
    first = follow_ups[0]
    state = f"{counted(first.days_overdue, 'day')} overdue" if first.days_overdue else "still open"
    return f"{how_often}; '{shortened(first.text, 80)}' from {first.incident_id} is {state}"


def meant_number(incident: Incident, number: int, text: str | None) -> int:
    """Where the item is now. Someone may have reordered or reworded the list since its text was read."""
    numbered = dict(enumerate(incident.action_items, 1))
    if text is None:
        if number not in numbered:
            raise NotFoundError(f"{incident.id} has no action item {number}; it has {len(numbered) or 'none'}")
        return number
    # A form sends line breaks back in its own way.
    alike = [place for place, item in numbered.items() if item.text.split() == text.split()]
    if number not in alike and len(alike) != 1:
        raise ConflictError(
            f'action item {number} of {incident.id} does not read "{shortened(text, 80)}" now; look at the list again'
        )
    return number if number in alike else alike[0]


def ticked(incident: Incident, number: int, tick: Tick) -> NewIncident:
    items = list(incident.action_items)
    items[number - 1] = items[number - 1].model_copy(update={"done": tick.done})
    return incident.as_input().model_copy(update={"action_items": items})


def _days_late(due: date | None, today: date) -> int:
    return max((today - due).days, 0) if due else 0
