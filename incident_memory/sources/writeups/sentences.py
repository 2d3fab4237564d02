"""A write-up's sentences, each with its place, and those that can never be its cause or its fix."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from incident_memory.documents.blocks import Block, Shape, paragraphs, sentences
from incident_memory.documents.cleaning import is_placeholder
from incident_memory.documents.outline import FACTS
from incident_memory.documents.stamps import stamp_at, with_colons
from incident_memory.model.imports import SectionRole
from incident_memory.model.remedy import is_only_a_status

MOST_SENTENCES = 2_000
_LONGEST_SENTENCE = 700
_NO_FACT = re.compile(
    r"\b(?:(?:we|i)\b[^.]{0,60}\b(?:apologi[sz]e|sorry|regret)|apologies|thank(?:s| you)(?! to)|your patience)\b"
    r"|^(?:\w+,? ){0,3}no (?:\w+ ){0,2}(?:data|action|information)s? (?:\w+ ){1,2}(?:lost|required|needed|affected)\b"
    r"|\bno data loss\b|\?\W*$|^not yet\b|\b(?:can be found|is available|are available) (?:in|at|here|on)\b"
    r"|^(?:please )?see \S+ for (?:more|further|details)\b"
    r"|\b(?:analysis|rca|report|post.?mortem|details|updates?) (?:\w+ ){0,3}will (?:be|follow)\b"
)
_PLAN = re.compile(
    r"^(?:[^,]{0,60}, )?(?:we|i|the team|our \w+)(?:['’]ll| (?:also |now )?(?:will|should|must|(?:needs?|plans?"
    r"|intends?"
    r"|are going|are planning) to|(?:are|is) (?:\w+ )?(?:working|investigating|continuing|looking|discussing"
    r"|considering)))\b"
    r"|^(?:going forward|in the future|todo)\b"
)
_UNSETTLED = re.compile(
    r"\b(?:difficult|hard|unable|trying) to (?:identify|find|determine)\b|\b(?:cause"
    r"|reason)s?\b[^.,;]{0,40}\b(?:un(?:known|clear)|still (?:being|under)"
    r"|(?:not|never) (?:yet )?(?:been )?(?:known|clear|found|identified|determined))"
    r"|\b(?:not|n['’]t) (?:yet )?(?:know|sure|clear) (?:yet )?(?:why|what)|\bno (?:root )?cause|\bruled? out"
    r"|\b(?:have|has) (?:identified|found) (?:the|an?) (?:\w+ )?(?:cause|issue|problem|source)"
    r"(?: (?:of|for) (?:(?! (?:as|to be) )[^,.:;])*?)?(?:\.?$| and (?:are|is)\b)"
)
_IN_VAIN_OR_UNDER_WAY = re.compile(
    r"(?:(?:n['’]t|\bnot) (?:seem to )?(?:help|work|fix|resolve|solve)|\bno (?:effect|avail|luck)"
    r"|without success)[^,;]*$"
    r"|\b(?:is|are) (?:\w+ly |still )?(?:working (?:on|to)|implementing|investigating)\b"
)


@dataclass(frozen=True)
class Sentence:
    text: str
    """Without the time that a timeline puts before it."""
    block: Block
    number: int
    """Its place in its paragraph, item or row."""
    is_timed: bool


def sentences_of(blocks: list[Block]) -> list[Sentence]:
    found: list[Sentence] = []
    prose = [block for block in paragraphs(_with_entries_apart(blocks)) if _is_prose(block)][:MOST_SENTENCES]
    for at, block in enumerate(prose):
        text = _untimed(block)
        if block.shape is Shape.HEADING and text == block.text and not block.opens:
            continue
        if text.endswith(":"):
            text = " ".join(
                [text, "; ".join(item.text.rstrip(".") for item in _listed_under(block, prose[at + 1 : at + 5]))]
            )
        found += [
            Sentence(part.strip(), block, number, text[:20] != block.text[:20])
            for number, part in enumerate(sentences(text))
            if " " in part.strip() and len(part) <= _LONGEST_SENTENCE
        ]
    return found[:MOST_SENTENCES]


def may_be_cause(text: str) -> bool:
    words = text.lower()
    return not (_NO_FACT.search(words) or _PLAN.match(words) or _UNSETTLED.search(words))


def may_be_fix(text: str) -> bool:
    words = text.lower()
    return not (
        _NO_FACT.search(words) or _PLAN.match(words) or _IN_VAIN_OR_UNDER_WAY.search(words) or is_only_a_status(text)
    )


def _is_prose(block: Block) -> bool:
    is_form = block.role in FACTS and len(block.text) < 80
    is_header = block.shape is Shape.ROW and not (block.headers or block.opens)
    return not (is_form or is_header or block.is_task or is_placeholder(block.text))


def _with_entries_apart(blocks: list[Block]) -> list[Block]:
    """In a plain log each line with a time stands alone, though Markdown makes one paragraph of them."""
    return [replace(block, wrapped=False) if block.wrapped and _is_entry(block) else block for block in blocks]


def _is_entry(line: Block) -> bool:
    stamp = stamp_at(with_colons(line.text.lstrip("[("), is_entry=SectionRole.TIMELINE in line.roles))
    return bool(
        stamp and (SectionRole.TIMELINE in line.roles or re.match(r"\W*[|:–—-] |\W*[A-Z]", line.text[stamp.end :]))
    )


def _untimed(block: Block) -> str:
    if block.shape is Shape.ROW and not block.opens:
        return max(block.cells, key=len)
    text = with_colons(block.text, is_entry=True) if SectionRole.TIMELINE in block.roles else block.text
    while (stamp := stamp_at(bare := text.lstrip("[(`"))) and not bare[stamp.end :].startswith(("'", "’")):
        text = bare[stamp.end :].removeprefix("`").lstrip(" ])-–—:|,>→")
    return text


def _listed_under(lead: Block, following: list[Block]) -> Iterator[Block]:
    depth = 0 if lead.shape is Shape.HEADING else lead.depth
    return takewhile(
        lambda item: item.depth > depth and item.shape is Shape.ITEM and not stamp_at(item.text), following
    )
