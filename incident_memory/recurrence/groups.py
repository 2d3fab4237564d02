"""The stored groups. They follow the store's revision, whichever process wrote to it."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import bindparam, func, insert
from sqlmodel import Session, col, delete, select

from incident_memory.errors import StoreError
from incident_memory.incidents.records import changed_since
from incident_memory.recurrence.facts import FACTS, Facts
from incident_memory.recurrence.marks import marked_pairs
from incident_memory.search.marks import all_marks, marks_stamp
from incident_memory.store.bookkeeping import load_state, save_state
from incident_memory.store.database import Database, batched, latest_revision
from incident_memory.store.tables.incidents import GroupMemberRow, IncidentRow

if TYPE_CHECKING:
    from incident_memory.recurrence.regrouping import Place
    from incident_memory.search.engine import Engine

RULE = 5
"""Raise it when the rule or the weights of the likeness change, so that stored groups are made anew."""
QUICK_UP_TO = 500
"""So many incidents are regrouped in less time than anybody notices."""
_MOST_WAIT_SECONDS = 3
_MOST_TRIES = 3
_STATE = "recurrence"
_PAUSES_PER_WORK = 10
_MOST_READ_AHEAD = 5_000
_READ_AHEAD_PAUSE_SECONDS = 5
_GROUP = col(GroupMemberRow.group_id)
_LONE = FACTS.join(GroupMemberRow).where(
    col(GroupMemberRow.event_id) == IncidentRow.id,
    _GROUP.in_(select(_GROUP).group_by(_GROUP).having(func.count() == 1).correlate(None)),
)
_GROUP_IDS = select(GroupMemberRow.incident_id, GroupMemberRow.group_id).where(
    col(GroupMemberRow.incident_id).in_(bindparam("ids"))
)


class _Source(NamedTuple):
    """What the stored groups were made from."""

    revision: int
    marks: int | None


class _Current(NamedTuple):
    at: int
    made_from: _Source | None


class RecurrenceGroups:
    def __init__(self, database: Database, engine: Callable[[], "Engine"]) -> None:
        self._database = database
        self._engine = engine
        self._current = _Current(-1, None)
        self._lone: tuple[_Source | None, Mapping[str, Facts]] = (None, {})
        self._lock = threading.Lock()

    def catch_up(self) -> None:
        """Regroup if any incident or mark has changed since."""
        with self._lock:
            for _ in range(_MOST_TRIES):
                if self._is_current() or self._regroup():
                    break

    def are_current_at(self, revision: int) -> bool:
        """As far as is known without asking the store."""
        return revision == self._current.at

    def lone_at(self, revision: int) -> Mapping[str, Facts]:
        """The records that are alone in their groups, if they have been read ahead and still hold."""
        made_from, lone = self._lone
        return lone if self._current == (revision, made_from) else {}

    def read_ahead(self) -> float:
        """For a server's background. Most failures have happened once, and a search then need not ask the store."""
        if not (self._is_current() and self._current.made_from == self._lone[0]):
            self._lone = (None, {})
            with self._database.read() as session:
                if (made_from := _made_from(session)) is not None:
                    self._lone = (made_from, {} if _has_more_than(session, _MOST_READ_AHEAD) else _lone(session))
        return _READ_AHEAD_PAUSE_SECONDS

    def catch_up_if_quick(self) -> bool:
        """For a search, which does not wait for a large store to be regrouped. Says whether the groups are current."""
        if self._is_current():
            return True
        with self._database.read() as session:
            is_large = _has_more_than(session, QUICK_UP_TO)
        if is_large or not self._lock.acquire(timeout=_MOST_WAIT_SECONDS):
            return False
        try:
            return self._is_current() or self._regroup(patient=False) or self._is_current()
        except StoreError:  # A store that cannot be written can still be searched.
            return False
        finally:
            self._lock.release()

    def keep_up(self) -> float:
        """For a server's background. Returns the pause that keeps it to a small share of the time."""
        started = time.monotonic()
        self.catch_up()
        return max(1, _PAUSES_PER_WORK * (time.monotonic() - started))

    def _is_current(self) -> bool:
        with self._database.read() as session:
            if (revision := latest_revision(session)) == self._current.at:
                return True
            if (made_from := _made_from(session)) is None:
                return False
        self._current = _Current(revision, made_from)
        return True

    def _regroup(self, *, patient: bool = True) -> bool:
        """False if another process stored its groups meanwhile, which these moves may not fit."""
        from incident_memory.recurrence.regrouping import Earlier, regrouping

        # The index is read first. What comes in after it is found to have changed next time.
        corpus = self._engine().corpus()
        with self._database.read() as session:
            state, earlier = load_state(session, _STATE) or {}, None
            if state.get("revision", 0) > corpus.revision:
                return False
            if state.get("rule") == RULE:
                marked = {(one, other): same for one, other, same in state["marked"]}
                earlier = Earlier(state["revision"], state["pages"], marked)
            sameness, stamp = marked_pairs(all_marks(session)), marks_stamp(session)
            moves, pages = regrouping(session, corpus, sameness, earlier)
        with self._database.write(patient=patient) as session:
            if (load_state(session, _STATE) or {}) != state:
                return False
            _save(session, moves)
            made_from = {"rule": RULE, "revision": corpus.revision, "pages": pages, "marks": stamp}
            save_state(session, _STATE, made_from | {"marked": [[*pair, same] for pair, same in sameness.items()]})
        return True


def _made_from(session: Session) -> _Source | None:
    """None if the stored groups are out of date."""
    state = load_state(session, _STATE) or {}
    if changed_since(session, revision := state.get("revision", 0)):
        return None
    if state and (state.get("rule"), state.get("marks")) != (RULE, marks_stamp(session)):
        return None
    return _Source(revision, state.get("marks"))


def _lone(session: Session) -> dict[str, Facts]:
    return {row.id: Facts.of(row) for row in session.connection().execute(_LONE)}


def _has_more_than(session: Session, incidents: int) -> bool:
    return session.exec(select(IncidentRow.id).offset(incidents).limit(1)).first() is not None


def recurring_groups(session: Session) -> list[dict[str, str]]:
    """Each group that has more than one record, with the event of each."""
    repeated = select(_GROUP).group_by(_GROUP).having(func.count() > 1)
    members: defaultdict[str | None, dict[str, str]] = defaultdict(dict)
    for row in session.connection().execute(select(GroupMemberRow).where(_GROUP.in_(repeated))):
        members[row.group_id][row.incident_id] = row.event_id
    return list(members.values())


def group_ids_of(session: Session, incident_ids: Collection[str]) -> dict[str, str | None]:
    """Of those that have been grouped."""
    return {row.incident_id: row.group_id for row in session.connection().execute(_GROUP_IDS, {"ids": [*incident_ids]})}


def _save(session: Session, moves: Mapping[str, "Place"]) -> None:
    connection = session.connection()
    for some in batched(moves):
        connection.execute(delete(GroupMemberRow).where(col(GroupMemberRow.incident_id).in_(some)))
        still_here = connection.scalars(select(IncidentRow.id).where(col(IncidentRow.id).in_(some)))
        if rows := [{"incident_id": each, **moves[each]._asdict()} for each in still_here]:
            connection.execute(insert(GroupMemberRow), rows)
