"""Scores each sentence as the cause and as the fix, by logistic regression. benchmarks/fit_picker.py fits it."""

import json
from collections.abc import Mapping
from enum import StrEnum
from functools import cache
from importlib.resources import files
from math import exp
from typing import NamedTuple

from incident_memory.documents.blocks import Block
from incident_memory.sources.writeups.features import features_of
from incident_memory.sources.writeups.sentences import Sentence, may_be_cause, may_be_fix, sentences_of

INTERCEPT = "intercept"
_MOST_CANDIDATES = 12


class Fact(StrEnum):
    CAUSE = "cause"
    FIX = "fix"


Weights = Mapping[str, Mapping[str, float]]
"""By fact, then by feature."""


class ScoredSentence(NamedTuple):
    sentence: Sentence
    chance: float
    position: int
    """Among the document's sentences."""
    features: set[str]


class Ranking(NamedTuple):
    sentences: list[Sentence]
    best: dict[Fact, list[ScoredSentence]]
    """The likeliest first."""


@cache
def shipped_weights() -> Weights:
    weights: Weights = json.loads((files(__package__) / "weights.json").read_text("utf-8"))
    return weights


def may_be(fact: Fact, text: str) -> bool:
    return may_be_cause(text) if fact is Fact.CAUSE else may_be_fix(text)


def ranked(blocks: list[Block], title: str, weights: Weights) -> Ranking:
    sentences = sentences_of(blocks)
    features = features_of(sentences, title)
    return Ranking(sentences, {fact: _best(fact, sentences, features, weights[fact]) for fact in Fact})


def _best(
    fact: Fact, sentences: list[Sentence], features: list[set[str]], weights: Mapping[str, float]
) -> list[ScoredSentence]:
    # Weights have three decimals, so rounding keeps the order of a set from deciding a tie.
    scores = [round(weights[INTERCEPT] + sum(filter(None, map(weights.get, own))), 3) for own in features]
    best: dict[str, ScoredSentence] = {}
    for at in sorted(range(len(scores)), key=lambda at: -scores[at]):
        if len(best) == _MOST_CANDIDATES:
            break
        if may_be(fact, sentences[at].text):
            best.setdefault(
                sentences[at].text, ScoredSentence(sentences[at], 1 / (1 + exp(-scores[at])), at, features[at])
            )
    return list(best.values())
