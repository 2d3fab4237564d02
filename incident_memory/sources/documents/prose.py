"""Takes a postmortem's prose sections: its causes, its impact and its fix."""

import re

from incident_memory.model.imports import Role
from incident_memory.sources.documents.blocks import Block, Shape, paragraphs
from incident_memory.sources.documents.page import is_placeholder
from incident_memory.sources.stamps import stamp_at

MOST_CAUSES = 20
MOST_STATED = 3
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.)\s+(?=[A-Z`\"“])")
_STATEMENTS = (
    r"\b(?:root|underlying|actual|real|main|primary|likely|probable) (?:cause|problem|issue|reason)s?\b(?: \w+){0,6}?(?: (?:is|was|were|are|turned out|appears|seems)\b|:| [-–—] )"
    r"|\bthe (?:cause|culprit)\b(?: \w+){0,5}? (?:is|was|turned out)\b|\b(?:caused|triggered|brought on) by\b"
    r"|\btrac(?:ed|ked) (?:\w+ ){0,3}to\b|\bas the (?:root )?(?:cause|culprit)\b|\bstem(?:s|med) from\b"
    r"|\b(?:was|is|were) (?:\w+ly )?(?:due to|because|the result of|down to)\b|\bhappened because\b",
    r"\bcaus(?:ed|es|ing)\b|\bdue to\b|\b(?:led|leading|leads) to\b|\bresult(?:ed|ing|s) in\b|\bas a (?:result|consequence) of\b"
    r"|\bbecause\b|\bturn(?:ed|s) out\b|\b(?:a|the) (?:bug|misconfiguration|regression|typo|race condition) (?:in|was)\b",
    r"\b(?:discover|determin|realis|realiz|identifi)(?:e|ed|es|s)? (?:that|the)\b|\bfound that\b|\b(?:the )?(?:issue|problem) (?:was|is)\b(?! (?:\w+ )?(?:resolved|fixed|closed|reported|detected))"
    r"|\b(?:accidental|inadvertent|unintentional|mistaken|erroneous)ly\b|\bby mistake\b|\bran out of\b|\bexpired\b|\bmisconfigured\b",
)
_STATED = [re.compile(statement, re.I) for statement in _STATEMENTS]
_UNSETTLED = re.compile(
    r"(?i)\?$|\bnot (?:yet )?(?:been )?(?:known|clear|sure|caused|found|identified|determined|due)\b|\bun(?:known|clear|sure)\b"
    r"|\b(?:don|didn|couldn|wasn)['’]t (?:know|find|cause)|\bno (?:root )?cause|\bruled? out|\b(?:alert|alarm|page)s? (?:\w+ )?triggered by"
)
_TELLING = (Role.SUMMARY, None, Role.BACKGROUND, Role.FAULTS, Role.FIX, Role.LESSONS, Role.IMPACT, Role.TIMELINE)
"""Where a cause is looked for when it has no section, best first."""


def sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(text)


def section_text(blocks: list[Block], role: Role) -> str | None:
    lines = [
        f"- {block.text}" if block.shape is Shape.ITEM and not block.opens else block.text
        for block in _within(blocks, role)
    ]
    return (lines[0].removeprefix("- ") if len(lines) == 1 else "\n".join(lines)) or None


def causes_in(blocks: list[Block]) -> list[str]:
    """The cause sections' paragraphs and items. Failing those, the sentences elsewhere that state a cause."""
    causes = [cause for role in (Role.CAUSE, Role.FACTORS) for cause in _points(_within(blocks, role))]
    if not causes and not any(block.opens is Role.CAUSE for block in blocks):
        causes = _stated(blocks, _STATED) or _points(_within(blocks, Role.FAULTS))[:MOST_STATED] * _has_no_lessons(
            blocks
        )
    return list(dict.fromkeys(causes or _stated(blocks, _STATED[:1])))[:MOST_CAUSES]


def _has_no_lessons(blocks: list[Block]) -> bool:
    """Beside "What went well", "What went wrong" judges the response. Alone, it tells what broke."""
    return not any(re.search(r"(?i)went well|lesson", block.label) for block in blocks)


def _within(blocks: list[Block], role: Role) -> list[Block]:
    found = paragraphs([block for block in blocks if block.role is role])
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


def _stated(blocks: list[Block], patterns: list[re.Pattern[str]]) -> list[str]:
    prose = [block for block in paragraphs(blocks) if block.role in _TELLING and block.shape is not Shape.HEADING]
    prose.sort(key=lambda block: _TELLING.index(block.role))
    said = [(block.role, _untimed(sentence)) for block in prose for sentence in sentences(block.text[:5_000])]
    said = [
        (role, sentence) for role, sentence in said if len(sentence.split()) > 4 and not _UNSETTLED.search(sentence)
    ]
    for pattern in patterns:
        if found := [(role, sentence) for role, sentence in said if pattern.search(sentence)]:
            return [sentence for role, sentence in found if role is found[0][0]][:MOST_STATED]
    return []


def _untimed(sentence: str) -> str:
    stamp = stamp_at(sentence)
    return sentence[stamp.end :].lstrip(" -–—:|,") if stamp else sentence
