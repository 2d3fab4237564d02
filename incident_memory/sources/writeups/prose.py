"""Takes a postmortem's prose sections: its causes, its impact and its fix."""

import re
from itertools import takewhile

from incident_memory.documents.blocks import Block, Shape, paragraphs, sentences
from incident_memory.documents.cleaning import is_placeholder
from incident_memory.documents.stamps import stamp_at
from incident_memory.model.imports import SectionRole

MOST_CAUSES = 20
MOST_STATED = 3
_SAYS_SO = re.compile(
    r"(?i)\b(?:root|underlying|actual|real|main|primary|likely|probable) causes?\b(?: \w+){0,6}?"
    r"(?: (?:is|was|were|are|turned out|appears|seems|might be)\b|:| [-–—] )"
    r"|\bthe (?:cause|culprit)\b(?: \w+){0,5}? (?:is|was|turned out)\b"
    r"|\b(?:was|were|as) the (?:root )?(?:cause|culprit)\b"
    r"|\b(?:this|it|which|that|incident|outage|issue|problem|failure|error|downtime|disruption|degradation)s?,? "
    r"(?:(?:was|were|is|had been) )?(?:\w+ly )?(?:(?:caused|triggered) (?:\w+ly )?(?:by|due to)|the result of)\b"
    r"|\b(?:this|incident|outage|issue|problem|failure|downtime)s? (?:was|were|happened|occurred) (?:due to|because)\b"
    r"|\b(?:underlying|actual|real) (?:problem|issue) (?:is|was)\b"
    r"|\btraced (?:\w+ ){0,3}to\b|\bstem(?:s|med) from\b"
)
_IMPLIES_IT = re.compile(
    r"(?i)^(?!(?:this|that|it|these|as)\b)(?:.*\b(?:caused|led to|resulted in|causing|due to|because|this meant)\b"
    r"|an? (?:bug|misconfigur\w+|regression|typo|race condition)\b)"
)
_POINTS_BACK = re.compile(r"(?:This|That) (?:in turn )?(?:caused|meant|led|resulted|was causing)\b")
_UNSETTLED = re.compile(
    r"(?i)\?$|\bnot (?:yet )?(?:been )?(?:known|clear|sure|caused|found|identified|determined|due)\b"
    r"|\bun(?:known|clear|sure)\b|\b(?:don|didn|couldn|wasn)['’]t (?:know|find|cause)|\bno (?:root )?cause"
    r"|\bruled? out|\b(?:noticed|detected|lucky|luckily|whilst)\b|\bstill (?:being|under)\b"
)
_TELLING = (
    SectionRole.SUMMARY,
    None,
    SectionRole.BACKGROUND,
    SectionRole.FAULTS,
    SectionRole.FIX,
    SectionRole.LESSONS,
    SectionRole.IMPACT,
    SectionRole.TIMELINE,
)
"""Where a cause is looked for when it has no section, best first."""


def section_text(blocks: list[Block], role: SectionRole) -> str | None:
    lines = [
        f"- {block.text}" if block.shape is Shape.ITEM and not block.opens else block.text
        for block in _within(blocks, role)
    ]
    return (lines[0].removeprefix("- ") if len(lines) == 1 else "\n".join(lines)) or None


def causes_in(blocks: list[Block]) -> list[str]:
    """The cause sections' paragraphs and items; else a sentence that names the cause, or a summary's hint at it."""
    causes = [cause for role in (SectionRole.CAUSE, SectionRole.FACTORS) for cause in _points(_within(blocks, role))]
    causes = causes or _stated(blocks, _TELLING, _SAYS_SO)
    if not causes and not any(block.opens is SectionRole.CAUSE for block in blocks):
        faults = _points(_within(blocks, SectionRole.FAULTS))[:MOST_STATED] if _has_no_lessons(blocks) else []
        causes = faults or _stated(blocks, (SectionRole.SUMMARY, None), _IMPLIES_IT)[:1]
    return list(dict.fromkeys(causes))[:MOST_CAUSES]


def causes_stated(text: str) -> list[str]:
    """The sentences of a plain text that name a cause outright."""
    statements = [sentence.strip() for line in text[:5_000].splitlines() for sentence in _statements(line)]
    return [each for each in statements if _is_a_statement(each, _SAYS_SO) and not each.endswith(":")][:MOST_STATED]


def _is_a_statement(sentence: str, pattern: re.Pattern[str]) -> bool:
    return len(sentence.split()) > 4 and bool(pattern.search(sentence)) and not _UNSETTLED.search(sentence)


def _has_no_lessons(blocks: list[Block]) -> bool:
    """Beside "What went well", "What went wrong" judges the response. Alone, it tells what broke."""
    return not any(re.search(r"(?i)went well|lesson", block.label) for block in blocks)


def _within(blocks: list[Block], role: SectionRole) -> list[Block]:
    found = paragraphs([block for block in blocks if block.role is role and not block.is_task])
    return [
        b for b in found if not is_placeholder(b.text) and not (b.shape is Shape.ROW and not (b.headers or b.opens))
    ]


def _points(blocks: list[Block]) -> list[str]:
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


def _stated(blocks: list[Block], roles: tuple[SectionRole | None, ...], pattern: re.Pattern[str]) -> list[str]:
    prose = [block for block in paragraphs(blocks) if block.shape is not Shape.HEADING]
    for role in roles:
        found = []
        for at, block in enumerate(prose):
            for sentence in _statements(block.text[:5_000]) if block.role is role else []:
                if _is_a_statement(sentence, pattern):
                    found += _points(_under(block, prose[at + 1 :])) if sentence.endswith(":") else [sentence]
        if found:
            return found[:MOST_STATED]
    return []


def _under(block: Block, following: list[Block]) -> list[Block]:
    return list(takewhile(lambda item: item.depth > block.depth, following))


def _statements(text: str) -> list[str]:
    """Without a leading time. "This caused an outage" needs the sentence before it, which is the cause."""
    stamp = stamp_at(text)
    statements: list[str] = []
    for sentence in sentences(text[stamp.end :].lstrip(" -–—:|,") if stamp else text):
        statements.append(f"{statements.pop()} {sentence}" if statements and _POINTS_BACK.match(sentence) else sentence)
    return statements
