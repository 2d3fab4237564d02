"""What an accepted draft teaches its incident."""

from collections.abc import Sequence
from difflib import get_close_matches

from incident_memory.documents.blocks import Shape
from incident_memory.model.incident import ActionItem, IncidentChanges
from incident_memory.model.postmortem import Audience, Section
from incident_memory.postmortems.document import Part, read_actions, read_parts
from incident_memory.postmortems.record import Record
from incident_memory.postmortems.view import TemplateView

_REWORDED = 0.75


def learned(record: Record, accepted: str, earlier: Sequence[str]) -> IncidentChanges:
    """The draft's causes and actions replace those that it or an `earlier` version showed.

    What the incident gained since was never before the editor, and stays. So does whatever is done, and everything
    under a section that the draft leaves empty.
    """
    parts = read_parts(accepted, record.names)
    shown = [part for markdown in earlier for part in read_parts(markdown, record.names)] + parts
    return IncidentChanges(root_causes=_causes(record, parts, shown), action_items=_actions(record, parts, shown))


def _causes(record: Record, parts: list[Part], shown: list[Part]) -> list[str]:
    stated, seen = _stated_causes(parts), _stated_causes(shown)
    recorded = {_as_read(cause, record): cause for cause in record.incident.root_causes}
    unseen = [cause for read, cause in recorded.items() if not stated or read not in seen]
    return list(dict.fromkeys([*(recorded.get(cause, cause) for cause in stated), *unseen]))


def _actions(record: Record, parts: list[Part], shown: list[Part]) -> list[ActionItem]:
    stated, seen = _stated_actions(record, parts), {item.text for item in _stated_actions(record, shown)}
    recorded = {_as_read(item.text, record): item for item in record.incident.action_items}
    unchanged = {item.text: recorded.pop(item.text) for item in stated if item.text in recorded}
    items = []
    for item in stated:
        if was := unchanged.get(item.text):
            item = item.model_copy(update={"text": was.text})
        elif close := get_close_matches(item.text, [text for text in recorded if text in seen], 1, _REWORDED):
            was = recorded.pop(close[0])
        was = was or item
        owner = (
            was.owner if item.owner in (None, TemplateView(record, Audience.INTERNAL).shown(was).owner) else item.owner
        )
        items.append(
            ActionItem(uid=was.uid, text=item.text, owner=owner, due=item.due or was.due, done=item.done or was.done)
        )
    return items + [item for read, item in recorded.items() if not stated or item.done or read not in seen]


def _stated_causes(parts: list[Part]) -> list[str]:
    blocks = [block for part in parts if Section.ROOT_CAUSE in part.sections for block in part.content]
    return [" ".join(block.text.split()) for block in blocks if block.shape is not Shape.CODE]


def _stated_actions(record: Record, parts: list[Part]) -> list[ActionItem]:
    near = record.days[0] if record.days else None
    return [stated.item for stated in read_actions(parts, near)]


def _as_read(text: str, record: Record) -> str:
    """What is read back from a draft that shows this text of the record."""
    *_, part = read_parts(f"## Root cause\n\n- {TemplateView(record, Audience.INTERNAL).line(text)}", record.names)
    return " ".join(word for block in part.blocks for word in block.text.split())
