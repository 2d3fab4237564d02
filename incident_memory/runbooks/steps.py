"""A runbook's first steps, to show beside an answer."""

from itertools import pairwise

from incident_memory.model.phrasing import shortened

MOST_STEPS = 8
_WIDTH = 300
_READ = 20_000
_SHORT_TEXT = 600


def first_steps(body: str) -> list[str]:
    """Its first numbered list that is no table of contents. A runbook of a few lines is given whole."""
    from incident_memory.documents.blocks import tokens_of

    tokens = tokens_of(body[:_READ])
    items: list[list[str]] = []
    in_list = False
    for token in tokens:
        if token.tag == "ol" and token.level == 0:
            in_list = token.nesting > 0
            steps = [" ".join(lines) for lines in items if lines and "](#" not in lines[0][:_WIDTH]]
            if steps:
                more = ["…"] if len(steps) > MOST_STEPS else []
                return [*(shortened(step, _WIDTH) for step in steps[:MOST_STEPS]), *more]
            items = []
        elif in_list and token.type == "list_item_open" and token.level == 1:
            items.append([])
        elif in_list and token.content:
            items[-1].append(token.content if token.type == "inline" else f"`{token.content.strip()}`")
    if len(body) > _SHORT_TEXT:
        return []
    texts = (token for before, token in pairwise([None, *tokens]) if not (before and before.type == "heading_open"))
    return [shortened(token.content, _SHORT_TEXT) for token in texts if token and token.content]
