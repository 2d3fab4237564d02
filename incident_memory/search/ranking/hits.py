"""Turns scored candidates into hits, best first."""

from collections.abc import Mapping

import numpy as np

from incident_memory.model.search import Fingerprint
from incident_memory.search.index.arrays import Mask
from incident_memory.search.index.inverted import MOST_TWINS
from incident_memory.search.ranking.candidates import Candidates, Lookup
from incident_memory.search.ranking.question import Hit
from incident_memory.search.ranking.ranker import Ranker

# They count in a score, but a record that lacks one does not differ in a way that is worth telling.
_PLAIN_WORDS = frozenset(
    """first second third last half three four five seconds minute minutes hour hours days week weeks today yesterday
    tonight morning evening night cannot unable getting gets seeing says showing shows looks like just people lots
    started starting currently suddenly keeps""".split()  # noqa: SIM905
)


def best_hits(
    lookup: Lookup, candidates: Candidates, ranker: Ranker, count: int, marks: Mapping[int, bool] | None = None
) -> list[Hit]:
    """`marks` holds responders' word on rows for this very alert, and that word outranks the arithmetic."""
    scores, confidences = ranker.scores(candidates.parts), ranker.confidences(candidates)
    marked = [(marks or {}).get(row) for row in candidates.rows.tolist()]
    standing = np.array([0 if word is None else 1 if word else -1 for word in marked])
    confidences = np.where(standing == 0, confidences, standing > 0)
    order = np.lexsort((-candidates.rows, -scores, -standing))[:count]
    figures = np.column_stack([scores, ranker.evidence_of(candidates.parts), confidences]).tolist()
    return [_hit(lookup, candidates, at, figures[at], marked[at]) for at in order.tolist()]


def _hit(lookup: Lookup, candidates: Candidates, at: int, figures: list[float], marked: bool | None) -> Hit:
    index, row = lookup.index, int(candidates.rows[at])
    shown = candidates.parts.keys() & Fingerprint.model_fields
    parts = {name: round(float(candidates.parts[name][at]), 4) for name in shown}
    score, evidence, confidence = figures
    copies = lookup.view.copies(index, row)
    held = candidates.held[:, at]
    matched = _words(lookup, held)
    return Hit(
        id=index.id_at(row),
        score=score,
        evidence=evidence,
        confidence=confidence,
        fingerprint=Fingerprint(**parts, severity_match=0),
        matched_terms=matched[:6],
        missing_terms=[word for word in _words(lookup, ~held) if word not in matched and _is_telling(word)][:3],
        term_weights=dict(zip(lookup.terms[held].tolist(), lookup.shares[held].tolist(), strict=True)),
        best_passage=None if candidates.best_passages is None else int(candidates.best_passages[at]),
        count=len(copies),
        twins=[index.id_at(twin) for twin in copies[-MOST_TWINS:-1]],
        marked_same=marked,
    )


def _words(lookup: Lookup, chosen: Mask) -> list[str]:
    """The chosen terms as they were typed, weightiest first."""
    return list(dict.fromkeys(lookup.question.terms[term].word for term in lookup.terms[chosen].tolist()))


def _is_telling(word: str) -> bool:
    return 3 < len(word) <= 40 and not word[0].isdigit() and word.casefold() not in _PLAIN_WORDS
