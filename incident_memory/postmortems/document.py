"""A Markdown postmortem as sections of plain lines, whoever wrote it."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from incident_memory.documents.names import Names
from incident_memory.documents.stamps import stamp_at
from incident_memory.model.imports import SectionRole
from incident_memory.model.postmortem import Section

_QUESTION = "Question for the editor:"
WHOLE = "document"
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)\n.*?\n\1[ \t]*(?=\n)", re.DOTALL)
_PLACEHOLDER = re.compile(
    r"\W*(?:tbd|tbc|tba|todo\b.*|n/?a|none(?: yet| recorded)?|unknown|pending|to be \w+(?: in)?|no action items?)?\W*",
    re.IGNORECASE,
)
_NUMBERING = re.compile(r"^\d\d?(?:(?:\.\d\d?)*[.):]|(?:\.\d\d?)*(?= [A-Z][a-z])(?! Why))\s+")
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
_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


class Shape(Enum):
    PROSE = auto()
    ITEM = auto()
    ROW = auto()
    CODE = auto()
    HEADING = auto()
    QUESTION = auto()


_MAY_HOLD_A_LABEL = ((Shape.PROSE, 0), (Shape.ITEM, 1))


@dataclass(frozen=True)
class Block:
    text: str
    line: int
    shape: Shape
    depth: int = 0
    """A heading's level, or how deep in lists it is."""
    cells: dict[str, str] = field(default_factory=dict)
    """A table row's cells by their column's name."""

    def line_at(self, position: int) -> int:
        return self.line + self.text.count("\n", 0, position)


@dataclass
class Part:
    name: str
    sections: Sequence[Section]
    """A heading such as "Summary and impact" stands for two."""
    heading: Block | None
    blocks: list[Block] = field(default_factory=list)

    @property
    def content(self) -> list[Block]:
        body = [block for block in self.blocks if block.shape not in (Shape.HEADING, Shape.QUESTION)]
        return [block for block in body if not _PLACEHOLDER.fullmatch(block.text[:200])]


def read_parts(markdown: str, names: Names) -> list[Part]:
    body = _FRONT_MATTER.sub(lambda matter: "\n" * matter[0].count("\n"), markdown.lstrip("\ufeff"))
    blocks = list(_blocks(_PARSER.parse(unicodedata.normalize("NFC", body))))
    headings = [block for block in blocks if block.shape is Shape.HEADING]
    title = next((block for block in headings[:1] if block.depth == 1), None)
    headed = {one for block in headings for one in _sections(block.text, names, exactly=block is title)}
    parts = [Part(WHOLE, (), None)]
    for block in blocks:
        if block.shape is Shape.HEADING:
            _enter(parts, block, names, is_title=block is title)
        elif (block.shape, block.depth) in _MAY_HOLD_A_LABEL and len(headed) < len(Section):
            _add_labelled(parts, block, headed, names)
        else:
            parts[-1].blocks.append(block)
    return parts


def question(text: str) -> str:
    """A gap, put to the editor. The checker does not take it for content."""
    return f"\n> **{_QUESTION}** {text}\n"


def section_text(markdown: str, section: Section, names: Names) -> str:
    body = _body_lines(markdown, section, names)
    return "\n".join(markdown.split("\n")[body]).strip() if body else ""


def with_section(markdown: str, section: Section, text: str, names: Names) -> str:
    """The document with that section's text replaced, or added at its end."""
    if not (body := _body_lines(markdown, section, names)):
        return f"{markdown.rstrip()}\n\n## {section.spoken.capitalize()}\n\n{text.strip()}\n"
    lines = markdown.split("\n")
    lines[body] = ["", text.strip(), ""]
    return "\n".join(lines)


def _body_lines(markdown: str, section: Section, names: Names) -> slice | None:
    lines = markdown.split("\n")
    starts = [(part.heading.line, part.sections) for part in read_parts(markdown, names) if part.heading]
    for (line, sections), (following, _) in pairwise([*starts, (len(lines) + 1, ())]):
        if sections[:1] == (section,):
            underlined = line < following - 1 and re.fullmatch(r"[=-]+\s*", lines[line])
            return slice(line + bool(underlined), following - 1)
    return None


def _sections(heading: str, names: Names, *, exactly: bool) -> tuple[Section, ...]:
    halves = [names.exactly(half) for half in re.split(r" and | & | ?/ ?", heading[:200])]
    roles = halves if all(halves) else [names.exactly(heading) if exactly else names.loosely(heading, 7)]
    return tuple(dict.fromkeys(_SECTIONS[role] for role in roles if role in _SECTIONS))


def _enter(parts: list[Part], heading: Block, names: Names, *, is_title: bool) -> None:
    """A subheading belongs to the section above it, unless it is plainly another."""
    above = parts[-1]
    nested = bool(above.sections and above.heading and heading.depth > above.heading.depth)
    sections = _sections(heading.text, names, exactly=is_title or (nested and Section.SUMMARY not in above.sections))
    sections = () if nested and set(sections) <= set(above.sections) else sections
    if (is_title or nested) and not sections:
        above.blocks.append(heading)
        return
    if not sections and stamp_at(heading.text) and any(Section.TIMELINE in part.sections for part in parts):
        sections = (Section.TIMELINE,)
    parts.append(Part(sections[0] if sections else _slug(heading), sections, heading))


def _add_labelled(parts: list[Part], block: Block, headed: set[Section], names: Names) -> None:
    """Where a section has no heading, a line such as "**Impact:** ..." begins it, and the next label ends it."""
    lines = block.text.split("\n")
    run: list[str] = []
    for number, line in enumerate(lines, block.line):
        label, _, rest = line.partition(":")
        if part := _labelled_part(Block(label, number, Shape.HEADING, _LABEL), parts[-1], headed, names):
            parts[-1].blocks += [replace(block, text="\n".join(run), line=number - len(run))] if any(run) else []
            parts.append(part)
            block, run, line = Block("", number, Shape.PROSE), [], rest.strip()
        run.append(line)
        last = number
    parts[-1].blocks += [replace(block, text="\n".join(run), line=last + 1 - len(run))] if any(run) else []


def _labelled_part(label: Block, above: Part, headed: set[Section], names: Names) -> Part | None:
    under_a_label = bool(above.heading and above.heading.depth == _LABEL)
    if not under_a_label and {Section.TIMELINE, Section.ACTION_ITEMS} & {*above.sections}:
        return None
    if (sections := _sections(label.text, names, exactly=True)) and not headed.intersection(sections):
        return Part(sections[0], sections, label)
    ends_it = under_a_label and names.exactly(label.text) in (
        SectionRole.BACKGROUND,
        SectionRole.FIX,
        SectionRole.LESSONS,
        SectionRole.STATUS,
    )
    return Part(_slug(label), (), label) if ends_it else None


def _slug(heading: Block) -> str:
    return "_".join(re.findall(r"\w+", heading.text.lower()))[:60] or WHOLE


def _blocks(tokens: list[Token]) -> Iterator[Block]:
    depth, header, cells = 0, list[str](), list[str]()
    for at, token in enumerate(tokens):
        line = token.map[0] + 1 if token.map else 0
        opener = tokens[at - 1]
        if token.tag == "li":
            depth += token.nesting
        elif token.type in ("fence", "code_block"):
            yield Block(token.content, line + (token.type == "fence"), Shape.CODE, depth)
        elif token.type == "html_block":
            text = re.sub(
                r"<!--.*?(?:-->|\Z)|<[^<>]*>", lambda tag: "\n" * tag[0].count("\n"), token.content, flags=re.S
            )
            yield Block(text, line, Shape.PROSE, depth)
        elif token.type == "tr_open":
            cells, row_line = [], line
        elif token.type == "thead_close":
            header = [cell.lower() or str(column) for column, cell in enumerate(cells)]
        elif token.type == "tr_close" and tokens[at - 1].tag == "td":
            numbered = cells[0].isdigit() and len(cells[0]) < 3 and len(cells) > 1
            yield Block(" | ".join(cells[numbered:]), row_line, Shape.ROW, cells=dict(zip(header, cells, strict=False)))
        elif token.type == "inline" and opener.tag in ("th", "td"):
            cells.append(_plain(token))
        elif token.type == "inline" and opener.type == "heading_open":
            yield Block(_NUMBERING.sub("", _plain(token)), line, Shape.HEADING, int(opener.tag[1]))
        elif token.type == "inline":
            text = _plain(token)
            shape = Shape.ITEM if tokens[at - 2].type == "list_item_open" else Shape.PROSE
            yield Block(text, line, Shape.QUESTION if text.startswith(_QUESTION) else shape, depth)


def _plain(inline: Token) -> str:
    pieces = [
        "\n" if child.type.endswith("break") else child.content if child.type in ("text", "code_inline") else ""
        for child in inline.children or ()
    ]
    return re.sub("[\u00ad\u200b\u2060\ufeff]", "", "".join(pieces))
