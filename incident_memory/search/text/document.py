"""What the search reads of an incident or a runbook."""

import math
import re
from pathlib import PurePath
from typing import NamedTuple

from incident_memory.model.incident import Category, Incident
from incident_memory.model.lessons import split_lesson
from incident_memory.model.runbook import Runbook
from incident_memory.model.service import service_key
from incident_memory.search.text.codes import codes_in
from incident_memory.search.text.logs import is_frame, read_lines
from incident_memory.search.text.signature import alert_name_in, comparable, extract_signature
from incident_memory.search.text.terms import without_accents
from incident_memory.search.text.wording import URL, key_of, wording

MAX_INDEXED = 200_000
"""Characters of one record that are embedded and compared for folding."""
_MOST_TEXTS = 2_000
_BOOKKEEPING_WORDS = 8
_OPENING = 1_000
_FOLLOW_UP_LETTERS = 30
_NO_FAILURES = (Category.FALSE_ALARM, Category.MAINTENANCE)
LONGEST_ALERT = 1_000
"""Characters. A longer description that no webhook sent is somebody's account."""
_NOT_A_LETTER = re.compile(r"\W+")


class RecordNames(NamedTuple):
    """What a record is compared by as a whole, and not word by word."""

    service: str = ""
    signature: str = ""
    """Comparable; found in its text if none was stated."""
    stated_signature: str = ""
    alert_name: str = ""
    codes: str = ""
    """Those that it opens with, with commas between."""
    service_keys: str = ""
    """Of all of an incident's services, with tabs between."""
    no_failure: str = ""
    """Its category, if that is a false alarm or maintenance."""
    further_alerts: str = ""
    """The names of an outage's other alerts, with tabs between."""

    def has_further_alert(self, name: str | None) -> bool:
        return bool(name and self.further_alerts and name.casefold() in self.further_alerts.casefold().split("\t"))


class Document(NamedTuple):
    id: str
    title: str
    body: str
    name: str = ""
    """Further words that count like the title: a runbook's folder and file name."""
    names: RecordNames = RecordNames()
    started: float = -math.inf
    has_cause: bool = False
    has_fix: bool = False
    is_long: bool = False
    """Its description is longer than an alert's usually is."""
    is_bare_report: bool = False
    """A ticket or an alert: an incident that states neither a cause nor a fix."""
    further: str = ""
    """Searched for its words, but not embedded: the chat, the logs and the rest of a very long text."""
    follow_ups: tuple[str, ...] = ()
    labels: str = ""
    references: tuple[str, ...] = ()
    """The ids and links that name it."""
    page: str = ""
    """What must be alike for two records to fold into one match."""

    @property
    def digest(self) -> int:
        """Names the text that its vectors stand for. They hold whether or not it was read as a bare report."""
        return key_of(f"{self.title}\n{self.body}")

    def holds(self, phrase: str) -> bool:
        """Whatever the letter case, accents and punctuation."""
        text = "\n".join([self.title, self.name, self.body, self.further, self.labels])
        wanted, words = (_NOT_A_LETTER.sub(" ", without_accents(each).casefold()).strip() for each in (phrase, text))
        return f" {wanted} " in f" {words} " if wanted.isascii() else wanted in words

    @property
    def fold_key(self) -> int:
        kind = f"{self.names.no_failure}{service_key(self.names.service)}"
        return key_of(f"{kind}\n{wording(self.page)}" if self.page else self.id)


def searchable_text(incident: Incident) -> str:
    """Everything but the title."""
    return "\n".join(filter(None, (_body(incident), _further(incident), " ".join(incident.labels))))


def account_and_aside(document: Document) -> tuple[str, str]:
    """What went wrong; and what is only found by its words: follow-ups, stack frames, links and labels."""
    text = f"{document.body}\n{document.further}"
    promised = {_letters(URL.sub(" ", each)) for each in document.follow_ups} - {""}
    account: list[str] = []
    aside = [document.labels, *URL.findall(text)]
    for line in URL.sub(" ", text).splitlines():
        (aside if is_frame(line) or (promised and _letters(line) in promised) else account).append(line)
    return "\n".join(account), "\n".join(aside)


def reference_key(name: str) -> int:
    return key_of(name.casefold().removeprefix("https://").removeprefix("http://").strip("#/.,"))


def incident_text(incident: Incident) -> Document:
    is_bare = not (incident.root_causes or incident.fix)
    return Document(incident.id, incident.title, _body(incident), is_bare_report=is_bare)


def incident_document(incident: Incident) -> Document:
    text = incident_text(incident)
    # "Acknowledged by the on-call" does not make a page a different page; an account of what happened does.
    accounts = [entry.text for entry in incident.timeline if len(entry.text.split()) > _BOOKKEEPING_WORDS]
    return text._replace(
        names=_names(incident, text.body),
        started=incident.started_at.timestamp() if incident.started_at else -math.inf,
        has_cause=bool(incident.root_causes),
        has_fix=bool(incident.remedy),
        is_long=len(incident.description) > LONGEST_ALERT,
        further=_further(incident),
        follow_ups=(*(item.text for item in incident.action_items), *_lessons(incident)),
        labels=" ".join(incident.labels),
        references=tuple(
            filter(None, (incident.id, incident.external_id, *URL.findall(incident.source or ""), *incident.links))
        ),
        page="\n".join(filter(None, [incident.title, *_main_texts(incident), *accounts]))[:MAX_INDEXED],
    )


def runbook_document(runbook: Runbook) -> Document:
    path = PurePath(runbook.source or "")
    return Document(
        id=runbook.id,
        title=runbook.title,
        body=re.sub(rf"\A\s*#+ +{re.escape(runbook.title)}\s*\n", "", runbook.body)[:MAX_INDEXED],
        name=re.sub(r"[-_]", " ", f"{path.parent.name} {path.stem}"),
        names=RecordNames(service=runbook.service or ""),
    )


def _names(incident: Incident, body: str) -> RecordNames:
    opening = "\n".join([incident.title, incident.error_signature or "", incident.description[:_OPENING]])
    return RecordNames(
        service=incident.service or "",
        signature=comparable(incident.error_signature or extract_signature(f"{incident.title}\n{body}")),
        stated_signature=incident.error_signature or "",
        alert_name=alert_name_in("\n".join([*incident.labels, opening])),
        codes=",".join(codes_in(opening)),
        service_keys="\t".join(map(service_key, incident.services)),
        no_failure=incident.category if incident.category in _NO_FAILURES else "",
        further_alerts="\t".join(
            [alert_name_in(each) for each in incident.labels if each.startswith("alertname=")][1:]
        ),
    )


def _body(incident: Incident) -> str:
    return _once_each([*_main_texts(incident), *(entry.text for entry in incident.timeline)])


def _further(incident: Incident) -> str:
    beyond = [text[MAX_INDEXED:] for text in _main_texts(incident) if text]
    logged = [each if isinstance(each, str) else each.message for each in read_lines(one.text for one in incident.logs)]
    written = _NOT_A_LETTER.sub("", incident.description) if incident.lessons else ""
    lessons = [lesson for lesson in _lessons(incident) if _letters(lesson) not in written]
    chat = [message.text for message in incident.chat]
    return "\n\n".join(filter(None, dict.fromkeys([*beyond, *chat, *logged, *lessons])))


def _lessons(incident: Incident) -> list[str]:
    return [" ".join(split_lesson(lesson)[1].split()) for lesson in incident.lessons]


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text[:400].removeprefix("- [x]"))[:_FOLLOW_UP_LETTERS]


def _main_texts(incident: Incident) -> list[str | None]:
    symptoms = [incident.description, incident.error_signature, incident.impact, incident.detection]
    return [*symptoms, *incident.root_causes, incident.fix]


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
