"""Fits a ranker's weights to questions whose true precedents are known."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from incident_memory.search.index.arrays import Floats, Mask
from incident_memory.search.ranking.candidates import Candidates
from incident_memory.search.ranking.ranker import Ranker

RIVALS = 10
_ROUNDS = 3
_LOOSENESS = 30.0
Parts = dict[str, Floats]


class Example(NamedTuple):
    candidates: Candidates
    relevant: Mask


class Judged(NamedTuple):
    rank: float
    """Of the first true precedent; infinite when none is among the candidates."""
    confidence: float


def judged(ranker: Ranker, example: Example) -> Judged:
    order = np.lexsort((-example.candidates.rows, -ranker.scores(example.candidates.parts)))
    found = np.flatnonzero(example.relevant[order])
    confidence = ranker.confidences(example.candidates)[order[:3]].max(initial=0)
    return Judged(float(found[0] + 1) if len(found) else np.inf, float(confidence))


def fit_weights(start: Ranker, sets: Sequence[Sequence[Example]]) -> Ranker:
    """Teach it to put a true precedent above its nearest rivals. Each set counts the same, whatever its size.

    The score is linear in the evidence weights while the context weights are held, and the other way round, so the
    two are fitted in turn.
    """
    ranker = start
    for _ in range(_ROUNDS):
        evidence = _pairwise(ranker, sets, _evidence_columns)
        if evidence.any():
            ranker = ranker.model_copy(update={"evidence": _named(ranker.evidence, evidence / evidence.sum())})
        whole, *context = _pairwise(ranker, sets, _context_columns)
        if whole:
            ranker = ranker.model_copy(update={"context": _named(ranker.context, np.array(context) / whole)})
    return ranker


def blended(prior: Ranker, fitted: Ranker, share: float) -> Ranker:
    """Go that share of the way from the prior's weights to the fitted ones."""

    def between(old: dict[str, float], new: dict[str, float]) -> dict[str, float]:
        return {name: round(weight + share * (new[name] - weight), 3) for name, weight in old.items()}

    weights = {"evidence": between(prior.evidence, fitted.evidence), "context": between(prior.context, fitted.context)}
    return prior.model_copy(update=weights)


def _evidence_columns(ranker: Ranker, parts: Parts) -> Floats:
    return np.column_stack([parts[name] * ranker.boost_of(parts) for name in ranker.evidence])


def _context_columns(ranker: Ranker, parts: Parts) -> Floats:
    evidence = ranker.evidence_of(parts)
    return np.column_stack([evidence, *(evidence * parts[name] for name in ranker.context)])


def _pairwise(ranker: Ranker, sets: Sequence[Sequence[Example]], columns: Callable[[Ranker, Parts], Floats]) -> Floats:
    """The weights, none below zero, by which the best true precedent most often outscores its rivals."""
    gaps, weights = [], []
    for examples in sets:
        usable = [example for example in examples if example.relevant.any() and not example.relevant.all()]
        for candidates, relevant in usable:
            scores, values = ranker.scores(candidates.parts), columns(ranker, candidates.parts)
            order = np.argsort(-scores)
            best, rivals = order[relevant[order]][0], order[~relevant[order]][:RIVALS]
            gaps.append((values[best] - values[rivals]) / max(scores.max(), 1e-9))
            weights.append(np.full(len(rivals), 1 / len(usable)))
    both_ways, weight = np.concatenate([*gaps, *(-gap for gap in gaps)]), np.concatenate(weights * 2)
    model = LogisticRegression(C=_LOOSENESS, fit_intercept=False, max_iter=500)
    model.fit(both_ways, np.repeat([1, 0], len(weight) // 2), sample_weight=weight / weight.mean())
    return np.asarray(model.coef_[0].clip(min=0))


def _named(like: dict[str, float], weights: Floats) -> dict[str, float]:
    return dict(zip(like, weights.round(3).tolist(), strict=True))
