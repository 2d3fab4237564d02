"""Notion's exports: mentions, relations, call-outs and date ranges, in Markdown, HTML and CSV."""

import re
from pathlib import PurePath
from typing import TYPE_CHECKING

from incident_memory.documents.conversion.converted import mention
from incident_memory.documents.stamps import stamp_at

if TYPE_CHECKING:
    from bs4 import BeautifulSoup

_EXPORTED = re.compile(r".* [0-9a-f]{32}(?:_all)?\.(?:md|html|csv)", re.IGNORECASE)
_RELATION = re.compile(
    r"(?<!\]) \((?:https://(?:www\.|app\.)?notion\.(?:so|com)/[^\s()]*|[^\s()]*%20[0-9a-f]{32}\.\w+)\)"
)
_MARK = re.compile(r"(?m)^<aside>$|%20[0-9a-f]{32}\.md\)|(?<!\S)@[A-Z][a-z]+ \d\d?, \d{4}|^[\w ]{1,30}: .{8,50} → ")
_ASIDE = re.compile(r"(?m)^[ \t]*</?aside>[ \t]*$")
_PERSON = re.compile(r"(?<![\w`/])@([^\W\d][\w'’-]*(?: [^\W\d][\w'’-]*){1,2})(?= *(?:$|[@,.;:)(|–—-]))", re.MULTILINE)
_PROPERTY = re.compile(r"(?m)^(?:([\w ]{1,30}): (.+)|\| ([\w ]{1,30}) \| ([^|\n]+) \|(\n\| --- \| --- \|)?)$")
_WHEN = re.compile(r"(?i)(?:(?:incident|outage|impact) )?(?:dates?|when|time|window|period|duration)")
_UNTIL = re.compile(r" ?(?:→|->) ?| (?:[-–—]|to|until|bis) |(?<=\d)[–—](?=\d)|(?<=[ ]\d\d:\d\d)-(?=\d\d:\d\d(?: |$))")


def is_exported(name: str) -> bool:
    return bool(_EXPORTED.fullmatch(PurePath(name).name))


def is_page(text: str, name: str) -> bool:
    return is_exported(name) or bool(_MARK.search(text))


def plain(text: str) -> str:
    """A page's Markdown, as others would write it."""
    text = _PERSON.sub(lambda found: mention(found[1]) if found[1].istitle() else found[0], text)
    text = re.sub(r"(?<![\w`/])@", lambda at: "" if stamp_at(at.string, at.end()) else "@", text)
    return _PROPERTY.sub(_with_own_end, without_relations(_ASIDE.sub("", text)))


def rewrite(page: "BeautifulSoup") -> None:
    for item in page.select("ul.to-do-list > li"):
        item["aria-checked"] = str(bool(item.find(class_="checkbox-on", recursive=False))).lower()
    for icon in page.select("table.properties .icon, .page-header-icon"):
        icon.extract()
    for value in page.select("table.properties .selected-value + .selected-value"):
        value.insert_before(", ")


def without_relations(text: str) -> str:
    """A related page is written as its name, and its address in brackets."""
    return _RELATION.sub("", text)


def dates_of(page: str) -> list[str]:
    values = (found[2] or found[4] for found in _PROPERTY.finditer(page[:5_000]))
    return [value for value in values if stamp_at(value.lstrip("@"))]


def ends_of(written: str) -> tuple[str, str] | None:
    """The start and end of `April 7, 2025 2:10 PM (GMT+2) → 3:25 PM`. A zone at either holds for both."""
    for until in _UNTIL.finditer(written[:100]):
        ends = written[: until.start()].strip(), written[until.end() :].strip()
        start, end = map(stamp_at, ends)
        if start and end and start.day and (start.end, end.end) == tuple(map(len, ends)) and (start.clock or end.day):
            zone = f" ({start.zone or end.zone})" if start.zone or end.zone else ""
            first, last = (
                text + zone * bool(one.clock and not one.zone) for text, one in zip(ends, (start, end), strict=True)
            )
            return first, last
    return None


def _with_own_end(line: re.Match[str]) -> str:
    label, value = line[1] or line[3], line[2] or line[4]
    if not ("→" in value and _WHEN.fullmatch(label) and (ends := ends_of(value))):
        return line[0]
    if line[1]:
        return f"Start: {ends[0]}\nEnd: {ends[1]}"
    return f"| Start | {ends[0]} |{line[5] or ''}\n| End | {ends[1]} |"
