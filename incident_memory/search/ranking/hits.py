"""Turns scored candidates into hits, best first."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import compress
from typing import NamedTuple

from incident_memory.model.search import Fingerprint
from incident_memory.search.index.arrays import Floats
from incident_memory.search.index.inverted import MOST_TWINS
from incident_memory.search.ranking.candidates import Candidates
from incident_memory.search.ranking.lookup import Lookup
from incident_memory.search.ranking.question import Hit, Resemblance
from incident_memory.search.ranking.ranker import SUREST, Ranker

# They count in a score, but a record that lacks one does not differ in a way that is worth telling.
_PLAIN_WORDS = frozenset(
    """first second third last half three four five seconds minute minutes hour hours days week weeks today yesterday
    tonight morning evening night cannot unable getting gets seeing says showing shows looks like just people lots
    got new try saw bit lot way started starting currently suddenly keeps""".split()  # noqa: SIM905
)
_SHOWN_PARTS = frozenset(Fingerprint.model_fields)


class Judgement(NamedTuple):
    scores: Floats
    evidence: Floats
    confidences: Floats


def judgement_of(lookup: Lookup, candidates: Candidates, ranker: Ranker) -> Judgement:
    confidences = ranker.confidences(candidates) * lookup.question.says_what_is_wrong
    return Judgement(ranker.scores(candidates.parts), ranker.evidence_of(candidates.parts), confidences)


def best_hits(
    lookup: Lookup,
    candidates: Candidates,
    judgement: Judgement,
    count: int,
    marks: Mapping[int, bool] | None = None,
    named: Sequence[int] = (),
) -> list[Hit]:
    """`marks` holds responders' word on rows for this very alert. That, and being named, outrank the arithmetic."""
    index, rows, marks = lookup.index, candidates.rows.tolist(), marks or {}
    scores, evidence, confidences = (each.tolist() for each in judgement)
    standing = {row: 1 if same else -1 for row, same in marks.items()}
    keys = [(row in named, standing.get(row, 0), score, row) for row, score in zip(rows, scores, strict=True)]
    order = sorted(range(len(rows)), key=keys.__getitem__, reverse=True)[:count]
    best, hits = candidates.rows[order], []
    facts = (column[best].tolist() for column in (index.has_cause, index.has_fix, index.is_long, index.read_at))
    for at, id, copies, has_cause, has_fix, is_long, read_at in zip(
        order, index.ids_at(best), lookup.view.copies(index, best), *facts, strict=True
    ):
        names, is_named, same = candidates.names[at], rows[at] in named, marks.get(rows[at])
        hit = Hit(
            id=id,
            score=scores[at],
            evidence=1 if is_named else evidence[at],
            confidence=float(same) if same is not None else SUREST if is_named else confidences[at],
            explain=partial(_resemblance, lookup, candidates, at),
            count=len(copies),
            twins=index.ids_at(copies[-MOST_TWINS:-1]) if len(copies) > 1 else [],
            has_cause=has_cause,
            may_have_fix=has_fix,
            is_long=is_long,
            started=index.started.item(copies[-1]),
            read_at=read_at,
            marked_same=same,
            is_named=is_named,
            alert_name="" if names.has_further_alert(lookup.question.paste.alert_name) else names.alert_name,
            no_failure=names.no_failure,
        )
        hits.append(hit)
    return hits


def _resemblance(lookup: Lookup, candidates: Candidates, at: int) -> Resemblance:
    parts = {name: each.item(at) for name, each in candidates.parts.items() if name in _SHOWN_PARTS}
    held = candidates.held[at].tolist()
    matched = _words(lookup, held)
    missing = _words(lookup, [weighty and not own for weighty, own in zip(lookup.is_weighty, held, strict=True)])
    shares = compress(zip(lookup.found, lookup.shares.tolist(), strict=True), held)
    return Resemblance(
        parts={name: round(10_000 * part) / 10_000 for name, part in parts.items()},
        matched_terms=matched[:6],
        missing_terms=[word for word in missing if word not in matched and _is_telling(word)][:3],
        term_weights={term: share for each, share in shares for term in each.spellings},
        best_passage=None if candidates.best_passages is None else int(candidates.best_passages[at]),
    )


def _words(lookup: Lookup, chosen: Sequence[bool]) -> list[str]:
    """The chosen terms as they were typed, weightiest first."""
    return list(dict.fromkeys(lookup.asked[at].word for at in lookup.weightiest_first if chosen[at]))


def _is_telling(word: str) -> bool:
    return 2 < len(word) <= 40 and not word[0].isdigit() and word.casefold() not in _PLAIN_WORDS
