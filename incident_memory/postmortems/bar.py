"""The least scores that a draft needs, and which bar would have foretold the editors best."""

from collections.abc import Mapping, Sequence
from itertools import product

from incident_memory.model.phrasing import counted
from incident_memory.model.postmortem import Audience, BarReport, BarTrial, Criterion, Feedback, Refinement
from incident_memory.settings import Settings

_RUBRICS: dict[Audience, dict[Criterion, int | None]] = {
    Audience.INTERNAL: {
        Criterion.ROOT_CAUSE_CLARITY: 3,
        Criterion.ACTION_ITEM_QUALITY: 3,
        Criterion.BLAMELESS_TONE: 4,
        Criterion.TIMELINE_COMPLETENESS: None,
    },
    Audience.CUSTOMER: {Criterion.PLAIN_LANGUAGE: 4, Criterion.IMPACT_CLARITY: 3, Criterion.ACCOUNTABILITY: 3},
}
_ENOUGH = 20

Judged = list[tuple[dict[Criterion, int], bool]]


def rubric(audience: Audience, settings: Settings) -> dict[Criterion, int | None]:
    """Each criterion with its bar."""
    return {criterion: settings.postmortem_bar.get(criterion, bar) for criterion, bar in _RUBRICS[audience].items()}


def bar_report(drafts: Sequence[tuple[Refinement, Feedback]], bars: Mapping[Criterion, int | None]) -> BarReport:
    """Tries every bar. Of those that agree most with the editors, the one nearest to today's wins."""
    judged = [
        ({score.criterion: score.score for score in refinement.scores}, feedback is Feedback.ACCEPTED)
        for refinement, feedback in drafts
        if refinement.scores
    ]
    today = {criterion: bar or 1 for criterion, bar in bars.items()}
    trials = [_trial(dict(zip(today, bar, strict=True)), judged) for bar in product(range(1, 6), repeat=len(today))]
    best = min(trials, key=lambda trial: (-trial.agreed, sum(abs(trial.bar[name] - today[name]) for name in today)))
    accepted, current = sum(was_accepted for _, was_accepted in judged), _trial(today, judged)
    advice = _advice(len(judged), best.agreed - current.agreed)
    return BarReport(accepted=accepted, rewritten=len(judged) - accepted, current=current, best=best, advice=advice)


def _trial(bar: dict[Criterion, int], judged: Judged) -> BarTrial:
    pairs = [(all(scores[name] >= least for name, least in bar.items()), accepted) for scores, accepted in judged]
    lenient, strict = pairs.count((True, False)), pairs.count((False, True))
    return BarTrial(
        bar=bar, agreed=len(pairs) - lenient - strict, passed_but_rewritten=lenient, failed_but_accepted=strict
    )


def _advice(judged: int, gain: int) -> str:
    if not judged:
        return "No judged draft has feedback yet. `postmortem feedback` records it."
    if not gain:
        return "No bar would have done better than the current one."
    better = f"The best bar would have been right about {counted(gain, 'more draft')}"
    if judged < _ENOUGH:
        return f"{better}, but with fewer than {_ENOUGH} drafts that may be chance."
    return f"{better}. It was fitted to these same drafts; INCIDENT_MEMORY_POSTMORTEM_BAR sets it."
