"""A draft as its five sections: read from the shared outline, and replaced one at a time."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from itertools import pairwise

from incident_memory.documents.action_lists import StatedAction, listed_actions
from incident_memory.documents.blocks import Block, Shape, blocks_of, unwrapped
from incident_memory.documents.cleaning import is_placeholder, without_front_matter
from incident_memory.documents.clocks import nearest
from incident_memory.documents.names import Names, plain_name
from incident_memory.documents.outline import outlined
from incident_memory.model.imports import SectionRole
from incident_memory.model.postmortem import Section

WHOLE = "document"
QUESTION = "Question for the editor:"
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")
_LINE_END = re.compile(r"\r\n?|\n")
_LEADING_LABEL = r".{1,80}?(?:[:：][*_]*|(?<=\S)(?:\*\*|__):?)"
_HEADING_LINES = r"[^\r\n]*(?:(?:\r\n?|\n)[=-]+[ \t]*(?![^\r\n]))?"
_LABEL = 7
"""A label ranks below every level of heading."""
_SECTIONS = {
    SectionRole.SUMMARY: Section.SUMMARY,
    SectionRole.IMPACT: Section.IMPACT,
    SectionRole.TIMELINE: Section.TIMELINE,
    SectionRole.CAUSE: Section.ROOT_CAUSE,
    SectionRole.FACTORS: Section.ROOT_CAUSE,
    SectionRole.ACTIONS: Section.ACTION_ITEMS,
}


@dataclass
class Part:
    name: str
    sections: Sequence[Section]
    """A heading such as "Summary and impact" stands for two."""
    heading: Block | None
    """None before the first heading, and where a section goes on after another that lay inside it."""
    blocks: list[Block] = field(default_factory=list)
    """One for each paragraph, item, row or subheading."""

    @property
    def content(self) -> list[Block]:
        return [block for block in self.blocks if self._is_content(block)]

    def _is_content(self, block: Block) -> bool:
        text = block.text.strip()
        is_header = block.shape is Shape.ROW and block.headers is None and not block.label
        is_reminder = re.match(r"(?i)\W*todo\b", text) and Section.ACTION_ITEMS not in self.sections
        is_blank = not re.search(r"\w", text) or is_placeholder(text.strip("()"))
        return not (block.shape is Shape.HEADING or is_header or is_reminder or is_blank or is_question(block))


def read_parts(markdown: str, names: Names) -> list[Part]:
    title, blocks = title_and_blocks(markdown, names)
    parts = _parts(blocks, names)
    parts[0].blocks[:0] = [title] if title else []
    return [replace(part, blocks=unwrapped(part.blocks)) for part in parts]


def read_blocks(markdown: str, names: Names) -> list[Block]:
    """As an import outlines them, without the title and the questions."""
    return [block for block in unwrapped(title_and_blocks(markdown, names)[1]) if not is_question(block)]


def title_and_blocks(markdown: str, names: Names) -> tuple[Block | None, list[Block]]:
    blocks = blocks_of(without_front_matter(_normalised(markdown)), as_rendered=True)
    # A question stands inside a section, and its bold words must not end it as a label would.
    blocks = [replace(block, bold="") if is_question(block) else block for block in blocks]
    title = next((block for block in blocks if block.shape is Shape.HEADING), None)
    if title and (title.depth > 1 or sections_named(title.text, names)):
        title = None
    return title, outlined(_with_headed_labels_as_text([b for b in blocks if b is not title], names), names)


def _with_headed_labels_as_text(blocks: list[Block], names: Names) -> list[Block]:
    """Where a section has its heading, a lesson that begins "Impact: " is still a lesson."""
    headed = {names.exactly(block.text) for block in blocks if block.shape is Shape.HEADING} & _SECTIONS.keys()

    def is_text(block: Block) -> bool:
        is_plain = block.shape in (Shape.TEXT, Shape.ITEM) and not block.bold
        return is_plain and ": " in block.text and names.exactly(block.text.partition(": ")[0]) in headed

    return [replace(block, is_literal=True) if is_text(block) else block for block in blocks]


def read_actions(parts: Sequence[Part], near: date | None) -> list[StatedAction]:
    """A date without a year, or one that can be read two ways, is the one nearest to `near`."""
    blocks = [block for part in parts if Section.ACTION_ITEMS in part.sections for block in part.content]
    prose = [block for block in blocks if block.shape is not Shape.CODE]
    return listed_actions(prose, partial(nearest, near=near), terse=True)


def question(text: str) -> str:
    """A gap, put to the editor. The checker does not take it for content."""
    return f"\n> **{QUESTION}** {text}\n"


def section_text(markdown: str, section: Section, names: Names) -> str:
    body = _body(markdown, section, names)
    return markdown[body].strip() if body else ""


def with_section(markdown: str, section: Section, text: str, names: Names) -> str:
    """The document with that section's text replaced, or added at its end."""
    if not (body := _body(markdown, section, names)):
        return f"{markdown.rstrip()}\n\n## {section.spoken.capitalize()}\n\n{text.strip()}\n"
    following = markdown[body.stop :]
    return f"{markdown[: body.start].rstrip()}\n\n{text.strip()}\n" + (following and f"\n{following}")


def _body(markdown: str, section: Section, names: Names) -> slice | None:
    """The characters between a section's heading or label and the next part. A cell of a table has no room for one."""
    offsets = [0, *(found.end() for found in _LINE_END.finditer(markdown)), len(markdown)]
    parts = read_parts(markdown, names)[1:]
    lines = [(part.heading or part.blocks[0]).line for part in parts]
    for part, (line, following) in zip(parts, pairwise([*lines, len(offsets)]), strict=True):
        if part.heading and part.sections[:1] == (section,) and not part.heading.cells and line < following:
            start, end = offsets[line - 1], offsets[following - 1]
            is_inline = part.heading.depth == _LABEL and part.blocks and part.blocks[0].line == line
            head = re.match(_LEADING_LABEL if is_inline else _HEADING_LINES, markdown[start:end])
            return slice(start + head.end(), end) if head else None
    return None


def _normalised(markdown: str) -> str:
    """Pasted text brings no-break spaces, after which a `-` or a `#` would begin no item or heading."""
    text = _INVISIBLE.sub("", unicodedata.normalize("NFC", _LINE_END.sub("\n", markdown)))
    return re.sub(r"(?<!\d)\xa0", " ", text)


def is_question(block: Block) -> bool:
    return block.text.startswith(QUESTION)


def _parts(blocks: list[Block], names: Names) -> list[Part]:
    """Of the outline's sections, a draft keeps its five and those with a heading. The others are text within them."""
    headed = {one for block in blocks if block.shape is Shape.HEADING for one in _sections(block, names)}
    parts = [Part(WHOLE, (), None)]
    around = [(0, parts[0])]
    for block in blocks:
        is_heading = block.shape is Shape.HEADING
        level = len(block.titles)
        while around[-1][0] > level - bool(is_heading or block.opens):
            around.pop()
        outer = around[-1][1]
        if part := _headed_part(block, outer, names) if is_heading else _labelled_part(block, outer, headed, names):
            parts.append(part)
            around.append((level, part))
            continue
        if outer is not parts[-1]:
            parts.append(replace(outer, heading=None, blocks=[]))
            around[-1] = around[-1][0], parts[-1]
        parts[-1].blocks.append(_as_written(block))
    return parts


def _headed_part(heading: Block, outer: Part, names: Names) -> Part | None:
    """A subheading belongs to the section above it, unless it is plainly another."""
    is_nested = outer.sections and Section.SUMMARY not in outer.sections
    sections = sections_named(heading.label, names) if is_nested else _sections(heading, names)
    if outer.sections and set(sections) <= set(outer.sections):
        return None
    heading = _as_written(heading)
    slug = plain_name(heading.text).replace(" ", "_")[:60] or WHOLE
    return Part(sections[0] if sections else slug, sections, heading)


def _labelled_part(block: Block, outer: Part, headed: set[Section], names: Names) -> Part | None:
    """Where a section has no heading, a line such as "**Impact:** ..." begins it."""
    sections = _sections(block, names)
    in_a_timeline = Section.TIMELINE in outer.sections and not (outer.heading and outer.heading.depth == _LABEL)
    if not sections or headed.intersection(sections) or in_a_timeline or set(sections) <= set(outer.sections):
        return None
    label = replace(block, shape=Shape.HEADING, depth=_LABEL, text=block.label)
    value = replace(block, shape=Shape.TEXT, depth=0, opens=None, headers=None)
    return Part(sections[0], sections, label, [value] if block.text else [])


def _as_written(block: Block) -> Block:
    return replace(block, text=block.written, opens=None) if block.opens else block


def _sections(block: Block, names: Names) -> tuple[Section, ...]:
    by_role = (_SECTIONS[block.opens],) if block.opens in _SECTIONS else ()
    return (sections_named(block.label, names) or by_role) if block.opens else ()


def sections_named(name: str, names: Names) -> tuple[Section, ...]:
    """Those that a name stands for exactly, as a whole or in each of its halves."""
    halves = [names.exactly(half) for half in re.split(r" and | & | ?/ ?", name[:200])]
    roles = halves if all(halves) else [names.exactly(name)]
    return tuple(dict.fromkeys(_SECTIONS[role] for role in roles if role in _SECTIONS))
