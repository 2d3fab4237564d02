"""Reads a postmortem in any team's template."""

import re
from datetime import datetime
from pathlib import PurePath
from typing import Any, NamedTuple

from incident_memory.documents.action_lists import actions_in
from incident_memory.documents.blocks import Block, Shape, blocks_of
from incident_memory.documents.calendar import Calendar
from incident_memory.documents.cleaning import is_placeholder, page_of, without_leftovers
from incident_memory.documents.context import Context
from incident_memory.documents.conversion.converted import Converted
from incident_memory.documents.names import Names
from incident_memory.documents.outline import FACTS, outlined
from incident_memory.model.base import MAX_LINE
from incident_memory.model.imports import Reading, SectionRole, digest_of
from incident_memory.model.incident import Basis, How, NewIncident, Status
from incident_memory.model.phrasing import shortened
from incident_memory.model.severity import read_severity
from incident_memory.sources.files import NotHistoryError
from incident_memory.sources.records.notion import row_names
from incident_memory.sources.references import ids_in, links_in, names_of, references_in
from incident_memory.sources.writeups.chronology import Dates, chronology_of
from incident_memory.sources.writeups.findings import CauseAndFix, ReadFact, best_sentences, findings_in
from incident_memory.sources.writeups.lessons import lessons_in
from incident_memory.sources.writeups.picker import Fact, Weights
from incident_memory.sources.writeups.prose import section, section_text
from incident_memory.sources.writeups.title import file_label, opening_for_id, take_title

_HAS_SECTIONS = re.compile(
    r"(?im)^(?:#{1,4} |\*\*)[\w ]{0,20}(?:cause|impact|timeline|action items|follow.ups?)\b|^root cause:"
)
_HOUSEKEEPING = re.compile(
    r"(?i)_?(?:readme|index|contributing|changelog|licen[cs]e|code.of.conduct|summary|toc)(?:\.|$)"
)
_SENTENCE_WORD = re.compile(
    r"(?i)\b(?:all|some|any|every\w*|most|the|an?|our|we|is|are|was|were|that|who|which|in|on|to|of|with|not?"
    r"|\w+(?:ed|ing))\b"
)
_ONGOING = re.compile(r"(?i)ongoing|investigating|unresolved|active")


class Writeup(NamedTuple):
    page: Converted
    text: str
    """Without what its template left behind."""
    front: dict[SectionRole, str]
    heading: str | None
    blocks: list[Block]


def writeup_of(document: str, name: str, context: Context) -> Writeup:
    names = Names(context.section_names)
    page = page_of(document, name)
    text = without_leftovers(page.text)
    front = {
        role: value
        for key, value in reversed(page.front.items())
        if (role := names.exactly(key)) and not is_placeholder(value)
    }
    heading, body = take_title(blocks_of(text), front.get(SectionRole.TITLE), names)
    return Writeup(page, text, front, heading, outlined(body, names))


def candidate_sentences(document: str, context: Context, most: int = 5) -> dict[Fact, list[str]]:
    """The sentences likeliest to be the cause and the fix, best first and with no cut-off, for a person to pick."""
    writeup = writeup_of(document, "", context)
    return best_sentences(writeup.blocks, writeup.heading or "", most)


def read_postmortem(document: str, name: str, context: Context, weights: Weights | None = None) -> Reading:
    """`weights` stand in for the sentence picker's own, to measure a fit."""
    page, text, front, heading, blocks = writeup_of(document, name, context)
    published = front.pop(SectionRole.DATE, "") if "date" in page.front else ""
    facts = _facts(blocks) | {role: value for role, value in front.items() if role in FACTS}
    label = shortened(heading or facts.get(SectionRole.TITLE) or file_label(name), 300)
    title = label if heading or SectionRole.TITLE in facts else opening_for_id(name, blocks) or label
    dates = Dates(title, _dated_name(name), published)
    telling = [facts.get(SectionRole.START, ""), facts.get(SectionRole.DATE, ""), title, dates.file_name, published]
    calendar = Calendar([*filter(None, telling), *(b.whole for b in blocks if b.shape is not Shape.CODE)], context)
    course = chronology_of(blocks, facts, dates, calendar)
    times = course.span.fields()
    _refuse_if_no_incident(name, blocks, times.get("started_at"))
    is_open = bool(_ONGOING.match(facts.get(SectionRole.STATUS, ""))) and not course.span.end
    parts = _parts(blocks, _with_front_matter(findings_in(blocks, heading or "", weights), front), calendar)
    parts["impact"] = parts["impact"] or front.get(SectionRole.IMPACT)
    declared = f"{title} {facts.get(SectionRole.ID, '')}"
    incident = NewIncident.checked(
        **times | _described(facts, title) | parts | {"basis": times["basis"] | parts["basis"]},
        timeline=course.timeline,
        title=title,
        source=name,
        description="\n\n".join(filter(None, [front.get(SectionRole.SUMMARY), text])),
        status=Status.OPEN if is_open else Status.RESOLVED,
        links=links_in(text)[:100],
    )
    return Reading(
        incident=incident,
        key=f"text:{digest_of(' '.join([label, *document.split()]))}",
        raw=digest_of(" ".join(document.split())),
        place=name,
        where=name,
        hints=[f"file:{PurePath(name).name}", f"title:{title}"],
        about=list(
            dict.fromkeys(references_in(declared) + names_of(incident.external_id) + row_names(document, name, title))
        ),
        mentions=references_in(" ".join(_mentioning(blocks))),
        assumptions=sorted({*calendar.assumptions, *page.unread}),
    )


def sections_in(description: str, start: datetime | None, context: Context) -> dict[str, Any]:
    """The fields that a ticket's description holds, where it is written as a postmortem."""
    if not _HAS_SECTIONS.search(description):
        return {}
    blocks = outlined(blocks_of(without_leftovers(page_of(description).text)), Names(context.section_names))
    day = start and start.date()
    calendar = Calendar([block.whole for block in blocks], context, day)
    return _parts(blocks, findings_in(blocks, ""), calendar) | {
        "timeline": chronology_of(blocks, {}, Dates(known=day), calendar).timeline
    }


def _parts(blocks: list[Block], findings: CauseAndFix, calendar: Calendar) -> dict[str, Any]:
    return findings.fields() | {
        "impact": section_text(section(blocks, SectionRole.IMPACT)),
        "detection": section_text(section(blocks, SectionRole.DETECTION)),
        "lessons": lessons_in(blocks),
        "action_items": actions_in(blocks, calendar.dated),
    }


def _with_front_matter(findings: CauseAndFix, front: dict[SectionRole, str]) -> CauseAndFix:
    cause, fix = findings
    if written := front.get(SectionRole.CAUSE):
        cause = ReadFact(written.splitlines(), Basis(how=How.STATED, quote=written))
    if (written := front.get(SectionRole.FIX)) and not (fix.basis and fix.basis.how is How.STATED):
        fix = ReadFact([written], Basis(how=How.STATED, quote=written))
    return CauseAndFix(cause, fix)


def _facts(blocks: list[Block]) -> dict[SectionRole, str]:
    """The first value given for each. One under a heading may be a list."""
    facts: dict[SectionRole, str] = {}
    openers: dict[SectionRole, Block] = {}
    for block in blocks:
        if (role := block.role) not in FACTS or not role or block.shape is Shape.CODE:
            continue
        if block.opens and role not in facts:
            openers[role] = block
        is_first = (
            role in openers and block.titles == openers[role].titles and (not block.opens or block is openers[role])
        )
        if is_first and not is_placeholder(block.text) and (role not in facts or block.shape is Shape.ITEM):
            zone = (
                re.search(r"\((.*)\)", openers[role].label)
                if role in (SectionRole.START, SectionRole.END, SectionRole.DATE)
                else None
            )
            value = " ".join([block.text, *(block.links if role is SectionRole.ID else zone.groups() if zone else ())])
            facts[role] = f"{facts[role]}\n{value}" if role in facts else value
    return facts


def _described(facts: dict[SectionRole, str], title: str) -> dict[str, Any]:
    services = [name for name in _names(facts.get(SectionRole.SERVICE, "")) if _is_a_name(name)]
    own_id = facts.get(SectionRole.ID, "").strip()
    ids = (
        [own_id.lstrip("#")]
        if re.fullmatch(r"#?[\w-]*\d[\w-]*", own_id)
        else ids_in(own_id) or ids_in(title.lstrip("[").partition(" ")[0].rstrip("]:"))
    )
    return {
        "service": next(iter(services), None),
        "severity": _severity(facts.get(SectionRole.SEVERITY, ""), title),
        "external_id": shortened(ids[0], 200) if ids else None,
        "error_signature": shortened(facts.get(SectionRole.SIGNATURE, "").strip("`"), MAX_LINE),
        "labels": _names(facts.get(SectionRole.LABELS, "")) + [f"service:{name}" for name in services[1:]],
    }


def _is_a_name(text: str) -> bool:
    """A few words, or a product's longer name, and not a sentence about who was affected."""
    words = text.split()
    return len(words) <= 4 or (len(words) <= 8 and not _SENTENCE_WORD.search(text))


def _names(text: str) -> list[str]:
    parts = re.split(r"[,;\n]| and | & ", re.sub(r"\([^()]*\)", "", text))
    names = (re.sub(r"(?i)^~?\"?service::", "", part.strip()).strip(" .`\"'~") for part in parts)
    return [shortened(name, 200) for name in names if name]


def _severity(stated: str, title: str) -> str | None:
    """The grade alone, without the remark that often follows it."""
    numbered = re.search(r"(?i)\b(?:sev(?:erity)?[ :_-]{0,2}|[ps])[0-5]\b", stated) or re.search(
        r"(?i)\bsev[ -]?[0-5]\b|(?<=[\[(])P[0-5]\b", title * (not stated)
    )
    first = re.split(r"\s*[(,;:\n]|\s[-–—]\s|\.\s", re.sub(r"^\W+", "", stated))[0].strip(" .`")
    if read_severity(stated, {}) and len(stated) < 20:
        return stated
    return numbered[0] if numbered else first if 0 < len(first) <= 30 else None


def _dated_name(name: str) -> str:
    """The file's name and its folders, with a date like 20260302 or 2026/03/02 spelled out."""
    path = "/".join(PurePath(name).parts[-4:])
    found = re.findall(r"(?<!\d)((?:19|20)\d\d)[-_/.]?([01]\d)[-_/.]?([0-3]\d)(?!\d)", path)
    return "-".join(found[-1]) if found else re.sub(r"_", " ", PurePath(name).stem)


def _mentioning(blocks: list[Block]) -> list[str]:
    """Action items and references name other tickets and earlier incidents, never this one's page."""
    own = [block for block in blocks if not {SectionRole.ACTIONS, SectionRole.LESSONS} & set(block.roles)]
    own = [
        block
        for block in own
        if not re.search(r"(?i)related|similar|previous|precedent|recurrence", " ".join(block.titles))
    ]
    return [text for block in own for text in (block.text, *block.links)]


def _refuse_if_no_incident(name: str, blocks: list[Block], start: datetime | None) -> None:
    file_name = PurePath(name).name
    filled = {block.role for block in blocks if block.text and block.shape is not Shape.HEADING}
    if (not filled and any(block.opens for block in blocks)) or (
        re.search(r"(?i)(?<![a-z])template(?![a-z])", file_name) and not start
    ):
        raise NotHistoryError("it is a blank template")
    if not start and not blocks[1:] and file_name.lower().endswith(".txt"):
        raise NotHistoryError("it is a single line with no date")
    if (
        _HOUSEKEEPING.match(file_name)
        and not (
            start
            and filled
            & {SectionRole.CAUSE, SectionRole.TIMELINE, SectionRole.IMPACT, SectionRole.SUMMARY, SectionRole.FIX}
        )
        and not {SectionRole.CAUSE, SectionRole.TIMELINE} <= filled
    ):
        raise NotHistoryError("it describes the folder, and no incident")
