"""A document's title."""

import re
from pathlib import PurePath

from incident_memory.documents.blocks import Block, Shape, paragraphs, sentences
from incident_memory.documents.cleaning import is_placeholder
from incident_memory.documents.names import Names, plain_name
from incident_memory.model.imports import SectionRole
from incident_memory.model.phrasing import shortened

_NAMES_ONLY_THE_FORM = re.compile(
    r"(?:(?:blameless|incident|outage|post|mortem|report|review|retrospective|root cause analysis|rca|template) ?)+"
)


def take_title(blocks: list[Block], stated: str | None, names: Names) -> tuple[str | None, list[Block]]:
    """The stated title, else the first heading or line unless it opens a section; and the other blocks."""
    at = next((at for at, block in enumerate(blocks[:6]) if block.shape is Shape.HEADING), 0)
    if at and blocks[at].depth > 1 and names.loosely(blocks[at].text):
        at = 0
    if not blocks or not _is_title(blocks[at], blocks[at + 1 :], names):
        return stated, blocks
    heading, rest = blocks[at].text, blocks[:at] + blocks[at + 1 :]
    if stated:
        return stated, rest if blocks[at].depth == 1 or heading == stated else blocks
    label, _, value = heading.partition(": ")
    heading = value if names.exactly(label) is SectionRole.TITLE else heading
    if is_placeholder(heading) or (
        _NAMES_ONLY_THE_FORM.fullmatch(plain_name(heading)) and not re.search(r"\d", heading)
    ):
        following = rest[at] if rest[at:] else None
        if following and following.shape is Shape.HEADING and not names.loosely(following.text):
            return following.text, rest[:at] + rest[at + 1 :]
        return None, rest
    return heading, rest


def file_label(name: str) -> str:
    """For a document with no title of its own."""
    path = PurePath(name)
    stem = re.sub(r"(?:\.[A-Za-z]{2,8})+$", "", path.name)
    stem = path.parent.name or stem if stem.lower() in ("readme", "index", "_index", "postmortem") else stem
    return re.sub(r"_|(?<!\d)-|-(?!\d)", " ", stem).strip() or path.name


def opening_for_id(name: str, blocks: list[Block]) -> str | None:
    """The first sentence, for a document with no title whose file is named by a UUID, a digest or a serial number."""
    if not re.fullmatch(
        r"(?i)[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|[0-9a-f]{12,}|\d{1,7}", PurePath(name).stem
    ):
        return None
    prose = (b.text for b in paragraphs(blocks) if b.shape is Shape.TEXT and b.role in (None, SectionRole.SUMMARY))
    return next((shortened(sentences(text)[0], 200) for text in prose), None)


def _is_title(block: Block, following: list[Block], names: Names) -> bool:
    if _NAMES_ONLY_THE_FORM.fullmatch(plain_name(block.text)):
        return True
    if names.exactly(block.text):
        return False
    if block.shape is Shape.HEADING:
        has_peers = any(other.shape is Shape.HEADING and other.depth <= block.depth for other in following)
        return not (has_peers and names.loosely(block.text, 4))
    if "://" in block.text:
        return False
    role = names.exactly(block.text.partition(":")[0])
    is_whole_line = not (following and following[0].wrapped and following[0].text[0].islower())
    is_label = role and not (
        role in (SectionRole.TITLE, SectionRole.ID, SectionRole.LESSONS, SectionRole.CAUSE)
        and len(block.text.split()) > 2
    )
    return (
        block.shape is Shape.TEXT
        and len(block.text) <= 150
        and is_whole_line
        and not is_label
        and not block.text.endswith(".")
    )
