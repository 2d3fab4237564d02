"""The text of a postmortem's own sections."""

from incident_memory.documents.blocks import Block, Shape, paragraphs
from incident_memory.documents.cleaning import is_placeholder
from incident_memory.model.imports import SectionRole


def section_text(blocks: list[Block]) -> str | None:
    lines = [f"- {block.text}" if block.shape is Shape.ITEM and not block.opens else block.text for block in blocks]
    return (lines[0].removeprefix("- ") if len(lines) == 1 else "\n".join(lines)) or None


def section(blocks: list[Block], role: SectionRole) -> list[Block]:
    found = paragraphs([block for block in blocks if block.role is role and not block.is_task])
    return [
        b for b in found if not is_placeholder(b.text) and not (b.shape is Shape.ROW and not (b.headers or b.opens))
    ]


def points_of(blocks: list[Block]) -> list[str]:
    """One text for each paragraph or outer item. A subheading or a lead-in joins what follows it."""
    points: list[str] = []
    top = min((block.depth for block in blocks if block.shape is Shape.ITEM and not block.opens), default=0)
    lead = ""
    for block in blocks:
        is_detail = block.depth > top > 0 or (block.depth and block.shape is Shape.TEXT and not block.opens)
        if (block.shape is Shape.HEADING and not block.opens) or block.text == block.bold:
            lead = block.text.rstrip(":") + ": "
        elif points and not lead and (is_detail or (points[-1].endswith(":") and block.shape is not Shape.ITEM)):
            points[-1] += f" {block.text}"
        else:
            points.append(lead + block.text)
            lead = ""
    return [point for point in points if not point.endswith(":") or len(point.split()) > 12] or [lead[:-2]] * bool(lead)
