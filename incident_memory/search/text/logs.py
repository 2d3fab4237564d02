"""Reads logs: takes each line's prefix off, folds the lines that say the same, and picks the telling ones."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from incident_memory.model.incident import LogLine
from incident_memory.search.text.codes import codes_in
from incident_memory.search.text.fields import JSON_FIELD, LABEL, FieldRole, role_of, value_of
from incident_memory.search.text.wording import wording

LONGEST_LINE = 400
"""Characters of a line that are read."""
ERROR, WARNING, ROUTINE = 1.0, 0.4, 0.0
_LEVELS = {
    **dict.fromkeys(("e", "f", "c", "err", "error", "fatal", "crit", "critical", "panic", "severe"), ERROR),
    **dict.fromkeys(("emerg", "alert", "50", "60"), ERROR),
    **dict.fromkeys(("w", "warn", "warning", "40"), WARNING),
    **dict.fromkeys(("i", "d", "n", "info", "debug", "trace", "notice", "normal", "log", "10", "20", "30"), ROUTINE),
}
_ALARMING = re.compile(r"\b(?:err(?:or)?|fatal|panic|crit(?:ical)?|fail\w*|traceback)\b|exception|error\b", re.I)
_TROUBLE = re.compile(
    r"""\b(?:cannot|can't|could\ ?n[o']t|unable|refus|den(?:y|ied)|reject|forbid|time[ds]?\ ?out|kill|oom|out\ of
    |no\ (?:such|space|route)|not\ (?:found|ready|allowed)|too\ (?:many|large|long)|exceed|exhaust|invalid|corrupt|crash
    |unavailable|unreachable|unhealthy|expired|deadlock|segfault|abort|halt|stuck|stall|missing|mismatch|bad\b|wrong
    |full\b|lost\b|blocked|evict|back-?off|read-only|throttl)""",
    re.VERBOSE,
)
_NUMBERED = re.compile(r"\b\w*\d\w*")
_LONG_ID = re.compile(r"\b[\da-f]{8,}\b|\b\d+(?:\.\d+)*m?s\b")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_CLOCK = re.compile(r"\d:\d\d:\d\d|^\[ *\d+\.\d{6}\]")
_LOUD = "TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERROR|ERR|FATAL|CRIT(?:ICAL)?|SEVERE|PANIC|LOG"
_LEVEL = re.compile(
    rf"\b({_LOUD})\b|\[ ?((?i:{_LOUD}|emerg|alert))\]|^\[? ?([DINWEFC])(?=\d{{4}} |,? \[?\d{{4}}-|/\w)|\b([EW])! "
    r"|(?:^|[\dZsmh] +)(Normal|Warning) +(?=[A-Z])|(?:^|[\dZ] |console\.)(error|warn(?:ing)?|fatal|panic)\b"
)
_PREFIX = re.compile(
    rf"""(?:[\w.-]+(?=\ (?:{_LOUD})\ )|[\w.-]+\ +\|)?(?:\s*(?:
        (?:[A-Z][a-z]{{2}}\ +\d\d?\ [\d:]{{8}}|\d{{4}}-[\d-]{{5}}T[\d:.+Z]+)
            \ [\w.-]+\ (?P<program>[\w./-]+)(?:\[\d+\])?:
      | (?:[A-Z][a-z]{{2}}\ +){{0,2}}[DIWEF]?\d[\d/:.,TZ+\#-]*(?<!\s\d{{3}})(?=[\s\[]|$) | UTC\b
      | (?:{_LOUD}|Normal|Warning)\b!? | [DIWEF][,!](?=\ ) | (?:\#\#)?\[[^\]]{{0,100}}\] | \*\d+ | [-:|]+(?=\s)
      | (?:\d+\ )?[\w.-]+\.\w+:\d+\]? | \w+\[[\w.]+\]:
      | (?:[a-z_]\w*\.)+\w+(?<!Error)(?<!Exception)(?=:?\ +(?:-\ |{_LOUD}\b)|:\ )
      | \w+(?=\ -\ ) | (?:std(?:out|err)\ [FP])\b
    ))*+\s*""",
    re.VERBOSE,
)
_REQUEST = re.compile(r'"([A-Z]{3,7} [^\s?"]+)\S* HTTP/[\d.]+" (\d{3})\b')
_POD_ROW = re.compile(r"(?:\S+ +){1,2}\d+/\d+ +([A-Z][\w:/]+) +\d+")
_FRAME = re.compile(
    r"""\s*(?:at\ \S+.*(?:[):]\d*|\])$|File\ ".*",\ line\ \d|from\ \S+:\d+:in\ |\.\.\.\ \d+\ (?:more|common)
    |goroutine\ \d+\ \[|Traceback\ \(most|During\ handling\ of|The\ above\ exception
    |/\S+\.\w+:\d+|[\w./*()-]+\((?:0x.*|\.\.\.)?\)$)""",
    re.VERBOSE,
)
_RAISED = re.compile(r"\s*(?:Caused by: |Exception in thread |[\w.$:]*(?:Exception|Error|Fault)\b(?::|$))")


class LogEntry(NamedTuple):
    message: str
    gravity: float
    """From `ROUTINE` to `ERROR`."""
    place: str = ""
    """The program or service that wrote it."""


def is_alarming(line: str) -> bool:
    return bool(_ALARMING.search(line[:LONGEST_LINE]))


def line_kind(line: str) -> str:
    """Equal for lines that differ only in ids, times and readings."""
    line = line[:LONGEST_LINE]
    return " ".join([*_NUMBERED.sub("", wording(line)).split(), *codes_in(line)])


def folded(lines: Iterable[LogLine]) -> list[list[LogLine]]:
    """The lines of each kind, in the order in which the kinds first appear."""
    kinds: dict[str, list[LogLine]] = {}
    for line in lines:
        kinds.setdefault(line_kind(line.text), []).append(line)
    return list(kinds.values())


def read_lines(lines: Iterable[str]) -> Iterator[LogEntry | str]:
    """An entry for each line of a log, and any other line as it is. A stack trace gives what was raised."""
    gravity, is_source = ERROR, False
    for line in lines:
        line = _COLOUR.sub("", line[: 10 * LONGEST_LINE]).rstrip()
        if entry := _entry(line):
            # An exception that was logged as a warning was handled.
            gravity = WARNING if ROUTINE < entry.gravity < ERROR else ERROR
            yield entry
        elif _RAISED.match(line):
            yield LogEntry(line.strip()[:LONGEST_LINE], gravity)
        elif is_frame(line):
            yield LogEntry(line.strip()[:LONGEST_LINE], ROUTINE)
        elif line and not (is_source and line.startswith("    ")):
            yield line
        is_source = line.lstrip().startswith('File "')


def is_frame(line: str) -> bool:
    return bool(_FRAME.match(line[:LONGEST_LINE].rstrip()))


def bare_entry(line: str) -> LogEntry:
    """Of a line that has no prefix."""
    return LogEntry(line := line.strip()[:LONGEST_LINE], _gravity(None, line))


def telling(entries: Iterable[LogEntry], most: int) -> list[LogEntry]:
    """One entry of each kind, gravest first. Routine lines count only in a log that has nothing else."""
    distinct = [entry for entry in dict.fromkeys(entries) if entry.message]
    kinds: dict[str, LogEntry] = {}
    shapes: set[str] = set()
    for entry in sorted([each for each in distinct if each.gravity] or distinct, key=lambda each: -each.gravity):
        if len(kinds) == most:
            break
        # Far quicker than the kind, and it settles most repeats.
        if (shape := _LONG_ID.sub("", entry.message)) not in shapes:
            shapes.add(shape)
            kinds.setdefault(line_kind(entry.message), entry)
    return list(kinds.values())


def _entry(line: str) -> LogEntry | None:
    if '{"' in line[:80] and line.endswith("}") and (entry := _structured(JSON_FIELD.finditer(line))):
        return entry
    if ("level=" in line or "msg=" in line) and (entry := _structured(LABEL.finditer(line))):
        return entry
    if " HTTP/" in line and (request := _REQUEST.search(line)):
        return LogEntry(f"{request[2]} {request[1]}"[:LONGEST_LINE], _gravity_of_status(request[2]))
    if pod := _POD_ROW.match(line[:LONGEST_LINE]):
        return LogEntry(f"pod {pod[1]}", ROUTINE if pod[1] in ("Running", "Completed") else ERROR, line.split()[0])
    level = _LEVEL.search(line[:120])
    is_logged = (level.start() < 8 or _CLOCK.search(line[:80])) if level else _CLOCK.search(line[:45])
    if not (is_logged and (prefix := _PREFIX.match(line)) and (level or prefix[0].strip())):
        return None
    message = line[prefix.end() :][:LONGEST_LINE]
    stated = _LEVELS.get(level[level.lastindex or 0].lower()) if level else None
    return LogEntry(message, _gravity(stated, message), prefix["program"] or "")


def _structured(fields: Iterable[re.Match[str]]) -> LogEntry | None:
    level, messages, places, gravest = None, [], [], ROUTINE
    for field in fields:
        role = role_of(field["key"])
        if role is FieldRole.NAME:
            return None
        if role is FieldRole.LEVEL:
            level = _LEVELS.get(value_of(field).lower(), level)
        elif role is FieldRole.MESSAGE:
            messages.append(value_of(field).strip().partition("\n")[0])
        elif role is FieldRole.PLACE:
            places.append(value_of(field))
        elif role is FieldRole.CODE and (codes := codes_in(f"{field['key']}={value_of(field)}")):
            messages += codes
            gravest = _gravity_of_status(codes[0])
    message = " ".join(messages)[:LONGEST_LINE]
    return LogEntry(message, max(gravest, _gravity(level, message)), " ".join(places)) if message else None


def _gravity(level: float | None, message: str) -> float:
    """Words of trouble raise a line above its level, and stand in for a level that is not stated."""
    if level == ERROR:
        return ERROR
    if not (is_alarming(message) or _TROUBLE.search(message.lower())):
        return level or ROUTINE
    return ERROR if level is None else level + 0.3


def _gravity_of_status(status: str) -> float:
    return {"5": ERROR, "4": WARNING}.get(status[0], ROUTINE)
