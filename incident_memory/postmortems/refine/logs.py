"""An incident's error logs, cut down to what a model can be shown."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from incident_memory.connectors.loki import ERROR_WORDS, error_logs
from incident_memory.errors import ServiceError
from incident_memory.model.incident import LogLine
from incident_memory.model.phrasing import counted, shortened
from incident_memory.model.secrets import mask_secrets
from incident_memory.postmortems.record import Record
from incident_memory.search.text.logs import LONGEST_LINE, folded
from incident_memory.settings import Settings

_MARGIN = timedelta(minutes=15)
_WITHOUT_AN_END = timedelta(days=1)
_LONGEST_WINDOW = timedelta(days=30)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def logs_of(record: Record, settings: Settings) -> tuple[list[LogLine], list[str]]:
    """The error lines in the incident's window, stored and from Loki, and what the user should know about them."""
    window = _window(record)
    stored = [one for one in record.incident.logs if not (window and one.at) or window[0] <= one.at < window[1]]
    # Somebody chose the stored lines, so they are worth showing even if none has an error's words.
    lines = [one for one in stored if re.search(rf"{ERROR_WORDS}|warn|\b5\d\d\b", one.text)] or stored
    if not settings.loki_url:
        return lines, []
    if not (window and record.incident.service):
        return lines, ["Loki was not asked, because the incident has no service or no start."]
    try:
        fetched = error_logs(settings, record.incident.service, *window)
    except ServiceError as error:
        return lines, [f"{error}. Only the stored log lines were used."]
    cut = (
        [] if fetched.complete else [f"Loki has more error lines than the first {len(fetched.lines):,} that were read."]
    )
    return lines + fetched.lines, cut


def condensed(lines: Sequence[LogLine], budget: int) -> str:
    """Lines that differ only in their numbers and ids are shown once, with their count."""
    rows = [_row(group, min(LONGEST_LINE, budget // 3)) for group in folded(lines)]
    note = f"[{counted(len(lines), 'line')}; those that repeat are shown once.]\n" if len(rows) < len(lines) else ""
    return note + within(rows, budget - len(note))


def within(rows: Sequence[str], budget: int) -> str:
    """The first and the last rows that fit, and a line that says how many were cut between them."""
    if sum(len(row) + 1 for row in rows) <= budget:
        return "\n".join(rows)
    head: list[str] = []
    tail: list[str] = []
    room, first, last = budget - 60, 0, len(rows) - 1
    while first <= last:
        side, row = (head, rows[first]) if len(head) <= len(tail) else (tail, rows[last])
        if (room := room - len(row) - 1) < 0:
            break
        side.append(row)
        first, last = len(head), len(rows) - 1 - len(tail)
    return "\n".join([*head, f"[{last - first + 1:,} of {len(rows):,} lines were cut here to fit.]", *reversed(tail)])


def excerpt(text: str, width: int) -> str:
    """Masked before it is cut, because half a secret is no longer recognised as one."""
    return shortened(mask_secrets(_COLOUR.sub("", text))[0], width)


def _row(group: list[LogLine], width: int) -> str:
    first, last = group[0], group[-1]
    repeats = f" [{len(group):,} times{f', last at {last.at:%H:%M}' if last.at else ''}]" if len(group) > 1 else ""
    return f"{f'{first.at:%H:%M} ' if first.at else ''}{excerpt(first.text, width)}{repeats}"


def _window(record: Record) -> tuple[datetime, datetime] | None:
    if not (start := record.incident.started_at):
        return None
    end = record.incident.resolved_at if record.start else None
    return start - _MARGIN, min(end or start + _WITHOUT_AN_END, start + _LONGEST_WINDOW) + _MARGIN
