"""The default profile's arithmetic: evidence adds, context multiplies, and a logistic curve gives the confidence."""

import math
from functools import cache
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter
from sqlmodel import Session

from incident_memory.model.base import Value
from incident_memory.model.search import Mode, Verdict
from incident_memory.search.index.arrays import Floats
from incident_memory.search.ranking.candidates import PRIOR_RECORDS, Candidates
from incident_memory.store.bookkeeping import load_state

TUNED_STATE = "tuned_rankers"
SUREST = 0.99
"""Only a responder's mark is certain."""
WEIGHTS_FILE = Path(__file__).with_name("weights.json")


class Cutoffs(Value):
    seen_before: float
    possibly: float

    def verdict(self, confidence: float) -> Verdict:
        if confidence >= self.seen_before:
            return Verdict.SEEN_BEFORE
        return Verdict.POSSIBLY if confidence >= self.possibly else Verdict.NO_PRECEDENT


class Ranker(Value):
    evidence: dict[str, float]
    context: dict[str, float]
    calibration: dict[str, float]
    cutoffs: Cutoffs

    def evidence_of(self, parts: dict[str, Floats]) -> Floats:
        return _weighted(self.evidence, parts)

    def boost_of(self, parts: dict[str, Floats]) -> Floats:
        return 1 + _weighted(self.context, parts)

    def scores(self, parts: dict[str, Floats]) -> Floats:
        """A record with no symptom in common scores nothing, whatever its service or age."""
        return self.evidence_of(parts) * self.boost_of(parts)

    def signals(self, candidates: Candidates) -> dict[str, Floats]:
        """What the confidence rests on. None of it is metadata.

        The same evidence means less in a large store, where something always comes close; in short records, which
        resemble one another easily; and for a question of few telling words. Each of these is held to the range in
        which the fitted data shows an effect: among postmortems, length makes no further difference.
        """
        evidence = self.evidence_of(candidates.parts).clip(0.01, 0.99)
        store_size = math.log(min(candidates.store_size, 20_000) + PRIOR_RECORDS)
        telling_words = candidates.query_mass / math.log(candidates.store_size + PRIOR_RECORDS)
        circumstances = {
            "intercept": 1,
            "store_size": store_size,
            "record_length": math.log(np.clip(np.median(candidates.lengths) if len(evidence) else 0, 100, 250)),
            "question_length": math.log(np.clip(telling_words, 3, 60)),
        }
        same_for_all = {name: np.full(len(evidence), value) for name, value in circumstances.items()}
        return same_for_all | {"evidence": np.log(evidence / (1 - evidence))}

    def confidences(self, candidates: Candidates) -> Floats:
        odds = np.exp(_weighted(self.calibration, self.signals(candidates)))
        return np.asarray(SUREST * odds / (1 + odds))


RANKERS = TypeAdapter(dict[Mode, Ranker])


@cache
def shipped_rankers() -> dict[Mode, Ranker]:
    """Fitted by benchmarks/fit_weights.py."""
    return RANKERS.validate_json(WEIGHTS_FILE.read_bytes())


def rankers_in_force(session: Session) -> dict[Mode, Ranker]:
    """Those tuned on this store's marks, where there are any."""
    return shipped_rankers() | RANKERS.validate_python(load_state(session, TUNED_STATE) or {})


def _weighted(weights: dict[str, float], parts: dict[str, Floats]) -> Floats:
    return np.sum([weight * parts[name] for name, weight in weights.items()], axis=0)  # type: ignore[no-any-return]
