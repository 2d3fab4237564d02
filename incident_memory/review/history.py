"""Every incident's facts and the recurring failures among them, kept in step with the store by its revision."""

import re
import threading
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any

from sqlmodel import Session, col

from incident_memory.model.incident import TimelineKind
from incident_memory.model.search import Mode
from incident_memory.review.facts import FACTS, MINUTE, Facts
from incident_memory.review.grouping import Grouping, grouped
from incident_memory.review.marked import corrected, marked_pairs
from incident_memory.review.pages import Pages
from incident_memory.search.engine import Engine
from incident_memory.search.index.feed import INCIDENTS
from incident_memory.search.marks import all_marks
from incident_memory.search.ranking.ranker import rankers_in_force
from incident_memory.store.database import Database, latest_revision
from incident_memory.store.tables.incidents import IncidentRow

_NAMES_A_POSTMORTEM = re.compile(r"post[\W_]?mortem|post[\W_]?incident|retrospective|\brca\b", re.IGNORECASE)
_PLANNED = re.compile(r"maintenance|(?:scheduled|planned) (?:[\w-]+ ){0,3}maintenance(?: for .*|:.*)?", re.IGNORECASE)
_ROWS = FACTS.add_columns(*(getattr(IncidentRow, name) for name in ("timeline", "links", "labels", "severity_raw")))


@dataclass(frozen=True)
class History:
    revision: int = -1
    facts: dict[str, Facts] = field(default_factory=dict)
    planned: dict[str, Facts] = field(default_factory=dict)
    """Maintenance is no failure and loses no time, so it is kept apart."""
    minutes_to_detect: dict[str, float | None] = field(default_factory=dict)
    written_up: dict[str, bool] = field(default_factory=dict)
    """Whether a link or label says that it has a postmortem elsewhere."""
    groups: list[list[str]] = field(default_factory=list)

    @cached_property
    def families(self) -> list[list[Facts]]:
        """The incidents of each recurring failure, oldest first."""
        known = ([self.facts[each] for each in members if each in self.facts] for members in self.groups)
        return [sorted(family, key=lambda each: each.age_order) for family in known if len(family) > 1]


class Historian:
    """Reads only what changed, whichever process wrote it."""

    def __init__(self, database: Database, engine: Engine) -> None:
        self._database = database
        self._engine = engine
        self._history = History()
        self._grouping: Grouping | None = None
        self._lock = threading.Lock()

    def current(self) -> History:
        with self._lock:
            index = self._engine.incidents.latest()
            with self._database.read() as session:
                if latest_revision(session) == self._history.revision:
                    return self._history
                history = _caught_up(session, self._history)
                ranker, marks = rankers_in_force(session)[Mode.LEXICAL], all_marks(session)
            self._grouping = grouped(Pages(index, history.facts), ranker, self._grouping)
            groups = corrected(self._grouping.members(index), marked_pairs(marks), history.facts)
            # The index was read first. What came in since then is read again next time.
            self._history = replace(history, groups=groups, revision=min(index.revision, history.revision))
            return self._history


def _caught_up(session: Session, earlier: History) -> History:
    history = History(
        latest_revision(session),
        dict(earlier.facts),
        dict(earlier.planned),
        dict(earlier.minutes_to_detect),
        dict(earlier.written_up),
    )
    for gone in INCIDENTS.deleted_ids(session, earlier.revision):
        history.facts.pop(gone, None)
        history.planned.pop(gone, None)
    changed = _ROWS.where(col(IncidentRow.revision) > earlier.revision).execution_options(yield_per=1_000)
    for row in session.connection().execute(changed):
        is_planned = any(_PLANNED.fullmatch(text) for text in (row.title, row.severity_raw or ""))
        own, other = (history.planned, history.facts) if is_planned else (history.facts, history.planned)
        other.pop(row.id, None)
        own[row.id] = Facts._make(row[: len(Facts._fields)])
        history.minutes_to_detect[row.id] = _minutes_to_detect(row.started_at, row.timeline)
        history.written_up[row.id] = any(map(_NAMES_A_POSTMORTEM.search, row.links + row.labels))
    return history


def _minutes_to_detect(started_at: datetime | None, timeline: list[dict[str, Any]]) -> float | None:
    noticed = [entry["at"] for entry in timeline if entry["kind"] == TimelineKind.DETECTION and entry["at"]]
    if not (started_at and noticed):
        return None
    minutes = (min(map(datetime.fromisoformat, noticed)) - started_at) / MINUTE
    return minutes if minutes >= 0 else None
