"""Replays history in time order: each question sees only what had started by then, and none of the marks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from statistics import mean
from typing import NamedTuple

import numpy as np

from incident_memory.model.backtest import Backtest, Figures
from incident_memory.model.base import Progress, no_progress
from incident_memory.model.phrasing import counted
from incident_memory.model.search import Mode, Verdict
from incident_memory.search.embedding.model import Embedder
from incident_memory.search.engine import CLASSIC_CUTOFFS, Engine
from incident_memory.search.evaluation.cases import MARKS, LabelledQuery, history_cases
from incident_memory.search.evaluation.fitting import Example, judged
from incident_memory.search.index.inverted import Index
from incident_memory.search.ranking.candidates import candidates_of
from incident_memory.search.ranking.question import Question
from incident_memory.search.ranking.ranker import Ranker, rankers_in_force
from incident_memory.search.record_index import URGENT_RECORDS, look_up
from incident_memory.search.text.passages import query_passage
from incident_memory.search.text.terms import count_terms
from incident_memory.store.database import Database

DEPTH = 10
_FEW = 30


class Replayed(NamedTuple):
    case: LabelledQuery
    rank: float
    verdict: Verdict


class Replay:
    """The index as it is now, and the model if every incident has its vectors."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.index = engine.incidents.latest()
        self._embedder = engine.model.get() if self.index.unembedded.sum() <= URGENT_RECORDS else None
        self.mode = Mode.HYBRID if self._embedder else Mode.LEXICAL

    def examples(self, cases: Sequence[LabelledQuery], progress: Progress) -> Iterator[tuple[LabelledQuery, Example]]:
        """Leaves out what cannot be asked: a text of only common words."""
        for done, case in enumerate(cases, 1):
            if count_terms(case.query.text):
                question = self._engine.question(case.query)
                yield case, example_of(self.index, question, case.precedents, self._embedder)
            progress("Replaying", done, len(cases))

    def classic(self, case: LabelledQuery) -> Replayed:
        hits = self._engine.classic_hits(self._engine.question(case.query), DEPTH)
        rank = next((rank for rank, hit in enumerate(hits, 1) if hit.id in case.precedents), np.inf)
        return Replayed(case, rank, CLASSIC_CUTOFFS.verdict(max((hit.confidence for hit in hits[:3]), default=0)))


def example_of(
    index: Index, question: Question, precedents: set[str], embedder: Embedder | None, hidden: Sequence[str] = ()
) -> Example:
    lookup = look_up(index, question, hidden)
    vector = embedder.embed(query_passage(question.text)) if embedder else None
    candidates = candidates_of(lookup, vector, DEPTH, np.zeros(0, int))
    return Example(candidates, np.isin(index.fold_keys[candidates.rows], index.fold_keys[index.rows_of(precedents)]))


def result_of(ranker: Ranker, case: LabelledQuery, example: Example) -> Replayed:
    rank, confidence = judged(ranker, example)
    return Replayed(case, rank, ranker.cutoffs.verdict(confidence))


def figures(results: Sequence[Replayed]) -> Figures:
    repeats = [result for result in results if result.case.precedents]
    firsts = [result for result in results if result.case.basis and not result.case.precedents]
    return Figures(
        hit_rate=_share([each.rank <= 3 for each in repeats]),
        mrr=_share([1 / each.rank if each.rank <= DEPTH else 0 for each in repeats]),
        found=_share([each.rank <= 3 and each.verdict is Verdict.SEEN_BEFORE for each in repeats]),
        false_alarms=_share([each.verdict is Verdict.SEEN_BEFORE for each in firsts]),
        wrongly_denied=_share([each.verdict is Verdict.NO_PRECEDENT for each in repeats]),
        abstentions=_share([each.verdict is Verdict.NO_PRECEDENT for each in results]),
    )


def backtest(
    database: Database, engine: Engine, *, most: int, since: datetime | None = None, progress: Progress = no_progress
) -> Backtest:
    replay = Replay(engine)
    with database.read() as session:
        cases, ranker = history_cases(session, most, since), rankers_in_force(session)[replay.mode]
    results, classic = [], []
    for case, example in replay.examples(cases, progress):
        results.append(result_of(ranker, case, example))
        classic.append(replay.classic(case))
    labels = Counter(result.case.basis for result in results if result.case.basis)
    repeats = sum(bool(result.case.precedents) for result in results)
    return Backtest(
        mode=replay.mode,
        replayed=len(results),
        repeats=repeats,
        firsts=labels.total() - repeats,
        labels=dict(labels.most_common()),
        default=figures(results),
        classic=figures(classic),
        notices=_notices(labels, repeats),
    )


def _notices(labels: Counter[str], repeats: int) -> list[str]:
    if not labels:
        return ["Nothing in this history says which incidents were repeats. `mark` matches to get a hit rate."]
    found = [
        repeats < _FEW and f"With {counted(repeats, 'known repeat')}, these figures are rough.",
        labels.keys() - {MARKS} and "Labels other than marks are inferred: a shared signature can have two causes.",
        MARKS in labels and "Marks are made on what the search offered, so they flatter it.",
        "Earlier incidents are read as they stand today, with causes that may have been written later.",
    ]
    return [notice for notice in found if isinstance(notice, str)]


def _share(values: Sequence[float]) -> float | None:
    return round(float(mean(values)), 3) if values else None
