"""A Markdown document as a flat list of lines that know their place: heading, list item, table row or code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

from incident_memory.documents.html import markdown_of_fragment
from incident_memory.model.imports import SectionRole

LONGEST_LINE = 5_000
_TYPED_BULLET = re.compile(r"^(?:[•◦▪‣·–] |\(?[a-z]\) |(?=\[[ xX]\] |[☐☑☒✅]))")
_TAG = re.compile(r"</?(?:a|b|i|u|em|strong|span|sub|sup|code|kbd|img|font|small|mark|p|div|ul|ol|li|time)\b", re.I)


class Shape(Enum):
    HEADING = auto()
    TEXT = auto()
    ITEM = auto()
    ROW = auto()
    CODE = auto()


@dataclass
class Block:
    shape: Shape
    text: str = ""
    depth: int = 0
    """A heading's level; otherwise how many lists it lies in."""
    wrapped: bool = False
    """It is a further line of the paragraph or item before it."""
    bold: str = ""
    """The bold words that it starts with."""
    struck: bool = False
    quoted: bool = False
    links: list[str] = field(default_factory=list)
    cells: list[str] = field(default_factory=list)
    headers: list[str] | None = None
    """Those of its table; None for the header row itself."""
    roles: tuple[SectionRole, ...] = ()
    """Of the sections it lies in, outermost first."""
    titles: tuple[str, ...] = ()
    opens: SectionRole | None = None
    """It is the heading or label of such a section, and `text` is what follows the name."""
    label: str = ""

    @property
    def role(self) -> SectionRole | None:
        return self.roles[-1] if self.roles else None

    @property
    def is_task(self) -> bool:
        """It has a tick box, or is a row of a table that says who will do something."""
        has_owner = any(
            re.fullmatch(r"(?i)owners?|assignee|assigned to|dri|due(?: date)?|deadline", h) for h in self.headers or []
        )
        return (has_owner and SectionRole.TIMELINE not in self.roles) or self.text.lower().startswith(("[ ] ", "[x] "))

    @property
    def whole(self) -> str:
        return f"{self.label}: {self.text}" if self.label and self.text else self.label or self.text


def tokens_of(markdown: str) -> list[Token]:
    """Parsing time grows faster than a line's length, and a line so long is a pasted log or an image."""
    return _parser().parse("\n".join(line[:LONGEST_LINE] for line in markdown.split("\n")))


@cache
def _parser() -> MarkdownIt:
    # People indent prose, above all in plain text, far more often than they mean it as code.
    return MarkdownIt("commonmark", {"maxNesting": 40}).enable(["table", "strikethrough"]).disable("code")


def blocks_of(markdown: str, *, with_html: bool = True) -> list[Block]:
    blocks: list[Block] = []
    tokens = iter(tokens_of(markdown))
    depth = quotes = 0
    shape, level = Shape.TEXT, 0
    for token in tokens:
        if token.type.startswith("list_item"):
            depth, shape = depth + token.nesting, Shape.ITEM if token.nesting > 0 else Shape.TEXT
        elif token.type.startswith("blockquote"):
            quotes += token.nesting
        elif token.type == "heading_open":
            shape, level = Shape.HEADING, int(token.tag[1])
        elif token.type == "table_open":
            blocks += _rows(tokens, depth)
        elif token.type == "fence":
            blocks.append(Block(Shape.CODE, token.content.rstrip(), depth))
        elif token.type == "html_block" and with_html:
            blocks += blocks_of(markdown_of_fragment(token.content), with_html=False)
        elif token.type == "inline":
            blocks += _placed(_lines(token), shape, level if shape is Shape.HEADING else depth, quoted=quotes > 0)
            shape = Shape.TEXT
    return blocks


def _placed(lines: list[Block], shape: Shape, depth: int, *, quoted: bool) -> Iterator[Block]:
    """A rule right under a paragraph makes a heading of all of it, though at most its last line was meant."""
    is_underlined = shape is Shape.HEADING and len(lines) > 1
    for number, line in enumerate(lines):
        line.quoted, line.depth, line.wrapped = quoted, 0 if is_underlined else depth, number > 0
        if is_underlined and line is lines[-1] and len(line.text) < 60 and not re.search(r": |\.$", line.text):
            line.shape, line.depth, line.wrapped = shape, depth, False
        elif not number and not is_underlined:
            line.shape = shape
        if line.shape is Shape.TEXT and (bullet := _TYPED_BULLET.match(line.text)):
            line.shape, line.depth, line.wrapped, line.text = (
                Shape.ITEM,
                line.depth + 1,
                False,
                line.text[bullet.end() :],
            )
        yield line


def _lines(inline: Token) -> list[Block]:
    lines, is_leading = [Block(Shape.TEXT)], False
    for token in inline.children or []:
        line = lines[-1]
        if token.type.endswith("break") or (token.type == "html_inline" and re.match(r"(?i)<br\b", token.content)):
            lines.append(Block(Shape.TEXT))
        elif token.type == "strong_open":
            is_leading = not re.search(r"\w", line.text)
        elif token.type == "strong_close" and is_leading:
            line.bold, is_leading = " ".join(line.text.split()), False
        elif token.type == "s_open":
            line.struck |= len(line.text) < 5
        elif token.type == "link_open":
            line.links.append(str(token.attrs["href"]))
        elif token.type == "code_inline":
            line.text += f"`{token.content}`"
        elif token.type == "text" or (token.type == "html_inline" and not _TAG.match(token.content)):
            line.text += token.content
    for line in lines:
        line.text = " ".join(line.text.split())
    return [line for line in lines if line.text]


def _rows(tokens: Iterator[Token], depth: int) -> list[Block]:
    rows: list[Block] = []
    for token in tokens:
        if token.type == "table_close":
            break
        if token.type == "tr_open":
            rows.append(Block(Shape.ROW, depth=depth, headers=rows[0].cells if rows else None))
        elif token.type == "inline":
            lines = _lines(token)
            rows[-1].cells.append(" ".join(line.text for line in lines))
            rows[-1].links += [link for line in lines for link in line.links]
            rows[-1].struck |= any(line.struck for line in lines)
    for row in rows:
        row.text = " | ".join(filter(None, row.cells))
    return [row for row in rows if row.text]


def paragraphs(blocks: list[Block]) -> list[Block]:
    """With wrapped lines joined again, and without code."""
    joined: list[Block] = []
    for block in blocks:
        if block.wrapped and joined and not block.opens:
            joined[-1].text = f"{joined[-1].text} {block.text}".strip()
            joined[-1].links += block.links
        elif block.shape is not Shape.CODE:
            joined.append(replace(block, links=list(block.links)))
    return [block for block in joined if block.text]


_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.)\s+(?=[A-Z`\"“])")


def sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(text)
