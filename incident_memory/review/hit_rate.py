"""The search's own hit rate in a period: its known repeats are asked again, each as of its start."""

from collections import Counter
from collections.abc import Hashable

from sqlalchemy import func
from sqlmodel import select

from incident_memory.model.base import no_progress
from incident_memory.model.phrasing import counted
from incident_memory.model.review import HitRate
from incident_memory.review.history import History
from incident_memory.review.period import Period
from incident_memory.search.engine import Engine
from incident_memory.search.evaluation.backtest import Replay, figures, result_of
from incident_memory.search.evaluation.cases import LabelledQuery, history_cases
from incident_memory.search.marks import marks_stamp
from incident_memory.search.ranking.ranker import rankers_in_force
from incident_memory.store.database import Database
from incident_memory.store.tables.runbooks import OutcomeRow, RetractionRow

MOST_LOOKED_AT = 200
MOST_REPLAYED = 50
_MOST_KEPT = 32


class HitRates:
    """Replaying takes seconds, so a result is kept until something that it rests on changes."""

    def __init__(self, database: Database, engine: Engine) -> None:
        self._database = database
        self._engine = engine
        self._kept: dict[Hashable, HitRate] = {}

    def of(self, history: History, period: Period) -> HitRate:
        during = frozenset(each.id for each in history.facts.values() if period.holds(each))
        basis = (hash(during), period.since.date(), period.until.date(), period.service, self._state())
        if not (found := self._kept.get(basis)):
            found = self._replayed(during, period)
            self._kept = dict(list(self._kept.items())[-_MOST_KEPT:]) | {basis: found}
        return found

    def _state(self) -> Hashable:
        texts = self._engine.content_stamp()
        with self._database.read() as session:
            counts = [session.exec(select(func.count()).select_from(t)).one() for t in (OutcomeRow, RetractionRow)]
            return texts, *counts, marks_stamp(session), str(rankers_in_force(session))

    def _replayed(self, during: frozenset[str], period: Period) -> HitRate:
        with self._database.read() as session:
            cases, rankers = history_cases(session, MOST_LOOKED_AT, period.since, during), rankers_in_force(session)
        repeats = [case for case in cases if case.precedents and _is_in(case, period)][-MOST_REPLAYED:]
        results = []
        if repeats:
            replay = Replay(self._engine)
            results = [result_of(rankers[replay.mode], *asked) for asked in replay.examples(repeats, no_progress)]
        rate = figures(results).hit_rate
        labels = Counter(result.case.basis or "" for result in results)
        return HitRate(summary=_summary(rate, len(results)), hit_rate=rate, repeats=len(results), labels=labels)


def _is_in(case: LabelledQuery, period: Period) -> bool:
    return case.query.before is not None and case.query.before < period.until and period.is_about(case.query.service)


def _summary(rate: float | None, repeats: int) -> str:
    if rate is None:
        return "Nothing says which of these incidents were repeats. Mark matches as the same to get a hit rate."
    hits = f"{round(rate * repeats)} of {counted(repeats, 'known repeat')}"
    return f"A true precedent was in the top three for {hits} ({rate:.0%})."
