"""Folds log lines that say the same, and tells an alarming line from a routine one."""

import re
from collections.abc import Iterable

from incident_memory.model.incident import LogLine
from incident_memory.search.text.wording import wording

LONGEST_LINE = 400
"""Characters of a line that are read."""
_ALARMING = re.compile(r"\b(?:err(?:or)?|fatal|panic|crit(?:ical)?|fail\w*|traceback)\b|exception|error\b", re.I)
_NUMBERED = re.compile(r"\b(?!(?:40[01348]|429|50[0234])\b)\w*\d\w*")
"""Any word with a digit, except an HTTP status."""


def is_alarming(line: str) -> bool:
    return bool(_ALARMING.search(line[:LONGEST_LINE]))


def line_kind(line: str) -> str:
    """Equal for lines that differ only in ids, times and readings."""
    return " ".join(_NUMBERED.sub("", wording(line[:LONGEST_LINE])).split())


def folded(lines: Iterable[LogLine]) -> list[list[LogLine]]:
    """The lines of each kind, in the order in which the kinds first appear."""
    kinds: dict[str, list[LogLine]] = {}
    for line in lines:
        kinds.setdefault(line_kind(line.text), []).append(line)
    return list(kinds.values())
