"""The default profile's arithmetic: evidence adds, context multiplies, and a logistic curve gives the confidence."""

import math
from functools import cache
from pathlib import Path
from statistics import median

import numpy as np
from pydantic import TypeAdapter
from sqlmodel import Session

from incident_memory.model.base import Value
from incident_memory.model.search import Mode, Verdict
from incident_memory.search.index.arrays import Floats
from incident_memory.search.index.inverted import PRIOR_RECORDS
from incident_memory.search.ranking.candidates import Candidates
from incident_memory.store.bookkeeping import load_state

TUNED_STATE = "tuned_rankers"
SUREST = 0.99
"""Only a responder's mark is certain."""
_CLOSE_SIGNALS = (
    "phrase_match",
    "symptom_match",
    "title_match_squared",
    "unmatched_headline",
)
_LEAST_EVIDENCE = 0.02
_MOST_DOUBTFUL_AT = 200
"""Beyond so many records, unlinked duplicates in the fitted data would make evidence seem to count for nothing."""
_OTHER_NAME_COST, _OTHER_SYMPTOM_COST = 0.9, 0.5
_STATED_ERROR_ODDS = 2.0
"""Set by judgement: no public set has bare alerts, alert names or error signatures beside its write-ups."""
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
    undeniable: float = 1.0
    """So much evidence is always `possibly`. In a crowd the curve would deny many true precedents."""

    def evidence_of(self, parts: dict[str, Floats]) -> Floats:
        return _weighted(self.evidence, parts)

    def boost_of(self, parts: dict[str, Floats]) -> Floats:
        return 1 + _weighted(self.context, parts)

    def scores(self, parts: dict[str, Floats]) -> Floats:
        """A record with no symptom in common scores nothing, whatever its service or age."""
        return self.evidence_of(parts) * self.boost_of(parts)

    def signals(self, candidates: Candidates) -> dict[str, Floats]:
        """What the confidence rests on. None of it is metadata.

        The same evidence means less in a crowd, where something always comes close, and the more so among short
        records, which resemble one another easily. A long record holds more by chance. Each circumstance is held to the
        range in which the fitted data shows an effect.
        """
        evidence = self.evidence_of(candidates.parts).clip(0.01, 0.99)
        odds, crowd = np.log(evidence / (1 - evidence)), crowd_of(candidates.store_size)
        usual_length = median(candidates.lengths.tolist() or [0])
        shortness = math.log(250 / min(max(usual_length, 100), 250))
        circumstances = {
            "intercept": 1,
            "crowd": crowd,
            "short_records": shortness,
            "crowd_of_short_records": crowd * shortness,
            "question_length": math.log(min(max(candidates.telling_words, 1), 60)),
        }
        columns = np.array([*circumstances.values()])[:, None].repeat(len(evidence), axis=1)
        same_for_all = dict(zip(circumstances, columns, strict=True))
        read_closely = {name: candidates.parts[name] for name in _CLOSE_SIGNALS}
        alone = candidates.parts["component_match"] * (1 - candidates.parts["passage_coverage"])
        in_a_crowd = odds * min(crowd, crowd_of(_MOST_DOUBTFUL_AT))
        derived = {"evidence": odds, "evidence_in_a_crowd": in_a_crowd, "component_alone": alone}
        derived["long_record"] = np.log((candidates.lengths + 20) / (usual_length + 20)).clip(0, 1.5)
        return same_for_all | read_closely | derived

    def confidences(self, candidates: Candidates) -> Floats:
        """Whatever the curve says, it takes some evidence, and another alert, code or symptom counts against it."""
        parts, possibly = candidates.parts, self.cutoffs.possibly
        evidence = self.evidence_of(parts)
        least = possibly * evidence / self.undeniable * (evidence >= self.undeniable)
        odds = _weighted(self.calibration, self.signals(candidates))
        fitted = confidence_from(odds + _STATED_ERROR_ODDS * parts["stated_error"])
        found = np.maximum(fitted, least) * (evidence > _LEAST_EVIDENCE)
        # One outage has many symptoms, so another in the title leaves much evidence its `possibly`.
        by_symptom = np.maximum(found * (1 - _OTHER_SYMPTOM_COST * parts["other_symptom"]), least.clip(0, possibly))
        return np.asarray(np.minimum(by_symptom, found * (1 - _OTHER_NAME_COST * parts["other_name"])))


def crowd_of(store_size: int) -> float:
    """0 for an empty store, and about 4 from a thousand records on."""
    return math.log(1 + min(store_size, 1_000) / PRIOR_RECORDS)


def confidence_from(log_odds: Floats) -> Floats:
    return np.asarray(SUREST / (1 + np.exp(-log_odds)))


RANKERS = TypeAdapter(dict[Mode, Ranker])


@cache
def shipped_rankers() -> dict[Mode, Ranker]:
    """Fitted by benchmarks/fit_weights.py."""
    return RANKERS.validate_json(WEIGHTS_FILE.read_bytes())


def rankers_in_force(session: Session) -> dict[Mode, Ranker]:
    """Those tuned on this store's marks, unless they were tuned for other signals."""
    shipped, tuned = shipped_rankers(), RANKERS.validate_python(load_state(session, TUNED_STATE) or {})
    return shipped | {
        mode: own for mode, own in tuned.items() if own.calibration.keys() == shipped[mode].calibration.keys()
    }


def _weighted(weights: dict[str, float], parts: dict[str, Floats]) -> Floats:
    return np.asarray(np.array(list(weights.values())) @ np.array([parts[name] for name in weights]))
