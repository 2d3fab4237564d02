"""What the search reads of an incident or a runbook."""

import math
import re
from pathlib import PurePath
from typing import NamedTuple

from incident_memory.model.incident import Incident
from incident_memory.model.runbook import Runbook
from incident_memory.model.service import service_key
from incident_memory.search.text.signature import comparable, extract_signature
from incident_memory.search.text.wording import key_of, wording

MAX_INDEXED = 200_000
"""Characters of one record that are searchable."""
INDEXED_LOG_LINES = 50
_MOST_TEXTS = 2_000
_BOOKKEEPING_WORDS = 8
_NOT_A_LETTER = re.compile(r"\W+")


class Document(NamedTuple):
    id: str
    title: str
    body: str
    name: str = ""
    """Further words that count like the title: a runbook's folder and file name."""
    service: str = ""
    signature: str = ""
    started: float = -math.inf
    page: str = ""
    """What must be alike for two records to fold into one match."""

    @property
    def digest(self) -> int:
        """Names the text that its vectors are computed from."""
        return key_of(f"{self.title}\n{self.body}")

    @property
    def fold_key(self) -> int:
        return key_of(f"{self.service}\n{wording(self.page)}" if self.page else self.id)


def searchable_text(incident: Incident) -> str:
    """Everything but the title and the chat."""
    timeline = [entry.text for entry in incident.timeline]
    logs = [line.text for line in incident.logs[:INDEXED_LOG_LINES]]
    return _once_each([*_main_texts(incident), *timeline, " ".join(incident.labels), *logs])


def incident_document(incident: Incident) -> Document:
    body = searchable_text(incident)
    # "Acknowledged by the on-call" does not make a page a different page; an account of what happened does.
    accounts = [entry.text for entry in incident.timeline if len(entry.text.split()) > _BOOKKEEPING_WORDS]
    return Document(
        id=incident.id,
        title=incident.title,
        body=body,
        service=service_key(incident.service),
        signature=comparable(incident.error_signature or extract_signature(f"{incident.title}\n{body}")),
        started=incident.started_at.timestamp() if incident.started_at else -math.inf,
        page="\n".join(filter(None, [incident.title, *_main_texts(incident), *accounts]))[:MAX_INDEXED],
    )


def runbook_document(runbook: Runbook) -> Document:
    path = PurePath(runbook.source or "")
    return Document(
        id=runbook.id,
        title=runbook.title,
        body=re.sub(rf"\A\s*#+ +{re.escape(runbook.title)}\s*\n", "", runbook.body)[:MAX_INDEXED],
        name=re.sub(r"[-_]", " ", f"{path.parent.name} {path.stem}"),
        service=service_key(runbook.service),
    )


def _main_texts(incident: Incident) -> list[str | None]:
    return [incident.description, incident.error_signature, incident.impact, *incident.root_causes, incident.fix]


def _once_each(texts: list[str | None]) -> str:
    """An imported document holds its sections twice, in the description and in their fields."""
    present = [text[:MAX_INDEXED] for text in texts[:_MOST_TEXTS] if text]
    if len(present) < 2:
        return "".join(present)
    whole, seen = _NOT_A_LETTER.sub("", present[0]), set()
    kept = present[:1]
    for text in present[1:]:
        if (letters := _NOT_A_LETTER.sub("", text)) not in seen and letters not in whole:
            seen.add(letters)
            kept.append(text)
    return "\n".join(kept)[:MAX_INDEXED]
