"""Fits the weights and cut-offs to a team's marks, and keeps them only if they win on later marks."""

from collections.abc import Sequence

import numpy as np

from incident_memory.model.backtest import Figures, Tuning
from incident_memory.model.base import Progress
from incident_memory.search.engine import Engine
from incident_memory.search.evaluation.backtest import Replay, figures, result_of
from incident_memory.search.evaluation.cases import LabelledQuery, marked_cases
from incident_memory.search.evaluation.fitting import Example, blended, fit_weights, judged
from incident_memory.search.ranking.ranker import TUNED_STATE, Cutoffs, Ranker, rankers_in_force, shipped_rankers
from incident_memory.store.bookkeeping import load_state, save_state
from incident_memory.store.database import Database

LEAST_SAME = 30
LEAST_DIFFERENT = 10
MOST_MARKS = 2_000
FITTED_SHARE = 0.6
LEAST_GAIN = 0.02
_PRIOR_MARKS = 20
"""The shipped weights count as much as this many marks."""
Marked = Sequence[tuple[LabelledQuery, Example]]


def tune(database: Database, engine: Engine, progress: Progress) -> Tuning:
    replay = Replay(engine)
    with database.read() as session:
        cases, current = marked_cases(session)[-MOST_MARKS:], rankers_in_force(session)[replay.mode]
    marked = list(replay.examples(cases, progress))
    same = sum(bool(case.precedents) for case, _ in marked)
    if same < LEAST_SAME:
        return Tuning(adopted=False, reason=f'It takes {LEAST_SAME} searches with a "same" mark; there are {same}.')
    split = round(FITTED_SHARE * len(marked))
    tuned = _fitted(shipped_rankers()[replay.mode], marked[:split])
    before, after = (figures([result_of(each, *one) for one in marked[split:]]) for each in (current, tuned))
    wins = _wins(after, before)
    if wins:
        with database.write() as session:
            kept = load_state(session, TUNED_STATE) or {}
            save_state(session, TUNED_STATE, kept | {replay.mode.value: tuned.model_dump()})
    outcome = "did better" if wins else "did not do clearly better"
    reason = f"Weights fitted on the first {split} marked searches {outcome} on the {len(marked) - split} later ones."
    return Tuning(adopted=wins, reason=reason, current=before, tuned=after)


def forget_tuning(database: Database) -> None:
    with database.write() as session:
        save_state(session, TUNED_STATE, {})


def _fitted(shipped: Ranker, marked: Marked) -> Ranker:
    usable = [example for _, example in marked if example.relevant.any() and not example.relevant.all()]
    share = len(usable) / (len(usable) + _PRIOR_MARKS)
    ranker = blended(shipped, fit_weights(shipped, [usable]), share) if usable else shipped
    repeats = np.array([judged(ranker, example).confidence for case, example in marked if case.precedents])
    firsts = np.array([judged(ranker, example).confidence for case, example in marked if not case.precedents])
    if min(len(firsts), len(repeats)) < LEAST_DIFFERENT * FITTED_SHARE:
        return ranker  # With no examples of a false alarm, any lower cut-off would look like a gain.
    levels = np.linspace(0.05, 0.99, 95)
    merit = np.array([(repeats >= level).mean() - (firsts >= level).mean() for level in levels])
    seen_before = float(np.median(levels[merit == merit.max()]))
    possibly = float(np.clip(np.quantile(repeats, 0.04), 0.02, min(seen_before, ranker.cutoffs.possibly * 2)))
    return ranker.model_copy(update={"cutoffs": Cutoffs(seen_before=seen_before, possibly=possibly)})


def _wins(tuned: Figures, current: Figures) -> bool:
    """Ranking and verdict: neither worse, and together clearly better."""
    ranking = (tuned.mrr or 0) - (current.mrr or 0)
    verdict = _verdict_merit(tuned) - _verdict_merit(current)
    return min(ranking, verdict) >= 0 and ranking + verdict >= LEAST_GAIN


def _verdict_merit(of: Figures) -> float:
    return (of.found or 0) - (of.false_alarms or 0) - (of.wrongly_denied or 0)
