"""Fits a ranker's weights to questions whose true precedents are known."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from incident_memory.search.index.arrays import Floats, Mask
from incident_memory.search.ranking.candidates import Candidates
from incident_memory.search.ranking.ranker import Ranker

RIVALS = 24
_FULL_SET = 60
"""A set with fewer questions counts for less."""
_EVENNESS = 0.05
_FLOOR = 0.01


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


def fit_weights(
    start: Ranker, sets: Sequence[Sequence[Example]], bounds: Mapping[str, tuple[float, float]] | None = None
) -> Ranker:
    """The weights, none below zero, that give the true precedents most of each question's scores.

    `bounds` are those of the context weights. Each set counts the same, unless it is small.
    """
    usable = [[each for each in examples if each.relevant.any()] for examples in sets]
    worth = np.concatenate([np.full(len(each), 1 / max(len(each), _FULL_SET)) for each in usable])
    worth /= worth.sum()
    tables = [_table(start, example) for examples in usable for example in examples]
    evidence, context, present, relevant = map(np.array, zip(*tables, strict=True))
    split = len(start.evidence)

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        own, sharpness = weights[:split], weights[-1]
        added, boost = evidence @ own + _FLOOR, 1 + context @ weights[split:-1]
        logs = np.log(added * boost)
        shares = np.exp(sharpness * logs) * present
        shares /= shares.sum(axis=1, keepdims=True)
        right = (shares * relevant).sum(axis=1)
        pull, excess = shares * (1 - relevant / right[:, None]) * worth[:, None], own.sum() - 1
        gradient = [
            sharpness * np.tensordot(pull / added, evidence) + 2 * excess + 2 * _EVENNESS * own,
            sharpness * np.tensordot(pull / boost, context),
            [(pull * logs).sum()],
        ]
        return -worth @ np.log(right) + excess**2 + _EVENNESS * own @ own, np.concatenate(gradient)

    limits = [(0, 1)] * split + [(bounds or {}).get(name, (0, 3)) for name in start.context] + [(1, 20)]
    first = [*start.evidence.values(), *start.context.values(), 5]
    best = minimize(loss_and_gradient, first, jac=True, bounds=limits, method="L-BFGS-B").x
    found = {
        "evidence": _named(start.evidence, best[:split] / best[:split].sum()),
        "context": _named(start.context, best[split:-1]),
    }
    return start.model_copy(update=found)


def blended(prior: Ranker, fitted: Ranker, share: float) -> Ranker:
    """Go that share of the way from the prior's weights to the fitted ones."""

    def between(old: dict[str, float], new: dict[str, float]) -> dict[str, float]:
        return {name: round(weight + share * (new[name] - weight), 3) for name, weight in old.items()}

    weights = {"evidence": between(prior.evidence, fitted.evidence), "context": between(prior.context, fitted.context)}
    return prior.model_copy(update=weights)


def _table(ranker: Ranker, example: Example) -> tuple[Floats, ...]:
    """The true precedents and their nearest rivals, padded to one size."""
    parts = example.candidates.parts
    chosen = np.lexsort((-ranker.scores(parts), ~example.relevant))[:RIVALS]
    evidence, context = (
        np.column_stack([parts[name][chosen] for name in names]) for names in (ranker.evidence, ranker.context)
    )
    columns = (evidence, context, np.ones(len(chosen)), example.relevant[chosen].astype(float))
    return tuple(np.concatenate([each, np.zeros((RIVALS - len(chosen), *each.shape[1:]))]) for each in columns)


def _named(like: dict[str, float], weights: Floats) -> dict[str, float]:
    return dict(zip(like, weights.round(3).tolist(), strict=True))
