"""What a header leaves open and the first rows settle."""

import re
from collections.abc import Sequence
from statistics import median

from incident_memory.documents.stamps import stamp_at
from incident_memory.sources.records.columns import FIELDS, Layout
from incident_memory.sources.records.spans import as_clock
from incident_memory.sources.records.values import Record, text

_PERSON = re.compile(r"[^\W\d][\w'’.-]*(?:,? (?:(?:van|von|de|der|da|la) )*[^\W\d][\w'’.-]*){0,2}|[\w.+-]+@[\w.-]+")
_TROUBLE = re.compile(
    r"(?i)outage|error|fail|slow|latency|timeout|crash|\b(?:down|full|lag|loop|leak|loss|lost|stuck|spike|bug|issue"
    r"|alert|incident|drop|stall|delay|expir\w+|broken|degrad\w+|unavailable|offline|high|api|db|dns|database)s?\b"
)
_PLAUSIBLE_MINUTES = range(13, 600)


def names_people(sample: Sequence[Record]) -> bool:
    """Whether the `Name` column holds whoever reported or handled each incident."""
    names = [name for record in sample if (name := text(record.get("name")).strip())]
    people = [
        name
        for name in names
        if _PERSON.fullmatch(name) and (name.split()[-1][0].isupper() or " " not in name) and name.isprintable()
    ]
    return bool(names) and len(people) >= 0.8 * len(names) and not any(map(_TROUBLE.search, names))


def misleading_columns(sample: Sequence[Record]) -> set[str]:
    """`From` and `To` also head people, places and versions."""
    return {
        name
        for name in (*FIELDS["from"], *FIELDS["to"])
        if (cells := [text(as_clock(record[name])).strip() for record in sample if text(record.get(name))])
        and sum(bool(stamp_at(cell) or re.fullmatch(r"\d{5}[.,]\d+", cell)) for cell in cells) * 2 < len(cells)
    }


def counts_minutes(sample: Sequence[Record], layout: Layout) -> bool:
    """Whether a duration column's bare numbers can only sensibly be minutes. Small ones may be hours, large seconds."""
    cells = [text(record.get(name)).strip() for record in sample for name in layout.get("duration", ())]
    numbers = [cell for cell in cells if re.fullmatch(r"[0-9]{1,7}(?:[.,][0-9]+)?", cell)]
    return bool(numbers) and all(map(str.isdigit, numbers)) and int(median(map(int, numbers))) in _PLAUSIBLE_MINUTES
