"""One sparse lookup and one vector scan pick the candidates; then each gets its named parts, all from 0 to 1."""

from dataclasses import dataclass

import numpy as np

from incident_memory.model.service import service_key, service_keys_in
from incident_memory.search.index.arrays import Floats, Ints, Mask, faded, holds, unit
from incident_memory.search.index.inverted import PRIOR_RECORDS, Index, idf
from incident_memory.search.ranking.close_reading import close_parts
from incident_memory.search.ranking.lookup import Lookup
from incident_memory.search.ranking.question import Question
from incident_memory.search.text.codes import is_status, rival_codes
from incident_memory.search.text.document import RecordNames
from incident_memory.search.text.signature import comparable
from incident_memory.search.text.terms import count_terms

CANDIDATES = 30
_MOST_PLACE_TERMS = 40
_QUOTED = 0.8
_OTHER_CODE, _OTHER_ALERT_WRITTEN_UP = 0.6, 0.4
"""As shares of what another alert's name counts against a bare alert. One outage sets off many alerts."""


@dataclass(frozen=True)
class Candidates:
    rows: Ints
    names: list[RecordNames]
    parts: dict[str, Floats]
    held: Mask
    """For each candidate, which terms of the question it holds."""
    best_passages: Ints | None
    lengths: Floats
    """In terms."""
    store_size: int
    telling_words: float
    """The weight of the question, counted in rare words."""


def candidates_of(lookup: Lookup, vector: Floats | None, wanted: int, forced: Ints) -> Candidates:
    """`vector` is the embedded question; without one the parts are lexical only."""
    index, visible, count = lookup.index, lookup.view.rows, max(CANDIDATES, wanted)
    by_words = lookup.best(count if vector is not None else 2 * count).tolist()
    chosen = {*by_words, *filter(lookup.view.reaches, forced.tolist())}
    if vector is not None:
        # Everything one team writes sounds alike. What is left after taking that away tells records apart.
        centre = (index.gist_sum / (index.size + PRIOR_RECORDS)).astype(np.float32)
        chosen.update(index.nearest(unit(vector - centre), visible, count).tolist())
    rows = np.array(sorted(chosen), int)
    meaning, best_passages = ({}, None) if vector is None else _meaning(index, rows, vector, centre)
    saturated, names = lookup.saturated(rows), index.names(rows)
    parts = _words(lookup, rows, saturated) | close_parts(lookup, rows) | meaning | _context(lookup, rows, names)
    # A sentence that holds the whole question fits it, however long the record and wherever the embedded part ends.
    for name in parts.keys() & {"line_match", "passage_similarity"}:
        parts[name] = np.maximum(parts[name], _QUOTED * parts["quoted"])
    telling_words = float(lookup.weights.sum()) / lookup.rare_word
    lengths = index.lengths[rows]
    return Candidates(rows, names, parts, saturated > 0, best_passages, lengths, lookup.size, telling_words)


def _words(lookup: Lookup, rows: Ints, saturated: Floats) -> dict[str, Floats]:
    title = _title_share(lookup, rows)
    return {
        "text_similarity": lookup.text_similarity[rows].astype(float),
        "coverage": (saturated > 0) @ lookup.shares,
        "line_match": (saturated @ _shares_by_line(lookup)).max(axis=1),
        "title_match": title,
        "title_match_squared": title**2,  # Most of a title says far more than twice what half of it does.
    }


def _shares_by_line(lookup: Lookup) -> Floats:
    """A column for each telling line, so that a log's other errors do not drown the one that a record knows."""
    worth = np.array([symptom.weight for symptom in lookup.question.symptoms])
    weights = lookup.weights[:, None] * [[line in each.symptoms for line in range(len(worth))] for each in lookup.asked]
    # As if each line had one more rare word: a line of two words is matched by chance.
    return np.asarray(weights / (weights.sum(axis=0) + lookup.rare_word * worth) * worth / worth.max())


def _title_share(lookup: Lookup, rows: Ints) -> Floats:
    index = lookup.index
    titles = index.titles(rows)
    owners, terms = np.repeat(np.arange(len(rows)), titles.lengths), titles.values
    weights = idf(index.spread(terms), len(index.alive))
    asked = [*lookup.question.terms, *(spelling for each in lookup.found for spelling in each.spellings)]
    found = np.bincount(owners, weights * holds(np.sort(asked), terms), len(rows))
    # As if each title had one more rare word: a title of one word is matched by chance.
    return np.asarray(found / (np.bincount(owners, weights, len(rows)) + np.log(len(index.alive) + PRIOR_RECORDS)))


def _place_share(lookup: Lookup, rows: Ints) -> Floats:
    question = lookup.question
    places = count_terms(" ".join(question.paste.places)[:1000]) if question.paste.places else ()
    named = [term for term in places if term not in question.terms]
    if not named:
        return np.zeros(len(rows))
    holders = [holders for holders, _ in lookup.index.look_up(np.array(named[:_MOST_PLACE_TERMS], np.int64))]
    spread = np.array([np.count_nonzero(lookup.view.rows[each]) for each in holders], int)
    weights = idf(spread, lookup.size) * (spread > 0)
    held = np.array([holds(each, rows) for each in holders]).reshape(len(holders), len(rows))
    return np.asarray(weights @ held / (weights.sum() + 2 * lookup.rare_word))


def _meaning(index: Index, rows: Ints, vector: Floats, centre: Floats) -> tuple[dict[str, Floats], Ints]:
    embedded = np.flatnonzero(~index.unembedded[rows])
    passage, topic, best = np.zeros(len(rows)), np.zeros(len(rows)), np.zeros(len(rows), int)
    if len(embedded):
        starts, passages = index.passages(rows[embedded])
        cosines = unit(passages.astype(np.float32)) @ vector
        passage[embedded] = highest = np.maximum.reduceat(cosines, starts[:-1])
        places = (cosines >= highest.repeat(starts[1:] - starts[:-1])).nonzero()[0]
        best[embedded] = places[places.searchsorted(starts[:-1])] - starts[:-1]
        topic[embedded] = unit(index.gists(rows[embedded]) - centre) @ unit(vector - centre)
    return {"passage_similarity": passage.clip(0, 1), "topic_similarity": topic.clip(0, 1)}, best


def _context(lookup: Lookup, rows: Ints, names: list[RecordNames]) -> dict[str, Floats]:
    index, question = lookup.index, lookup.question
    has_cause, started, signature = index.has_cause[rows], index.started[rows], comparable(question.signature)
    same_signature = [
        bool(own.signature)
        and (
            own.signature == signature or _quoted(own.signature, question) or own.has_further_alert(question.signature)
        )
        for own in names
    ]
    return {
        "service_match": _same_service(names, question),
        "error_signature_match": np.array(same_signature, float),
        "stated_error": np.array([" " in own.stated_signature for own in names], float) * same_signature,
        "other_name": _other_names(names, has_cause, question),
        "place_match": _place_share(lookup, rows),
        "cause_and_fix": (has_cause.astype(float) + index.has_fix[rows]) / 2,
        "recency": faded(started, question.now, 30),
        "recency_year": faded(started, question.now, 365),
    }


def _same_service(names: list[RecordNames], question: Question) -> Floats:
    """Where no service is given, one that the text names counts."""
    if not any(own.service or own.service_keys for own in names):
        return np.zeros(len(names))
    service = service_key(question.query.service)
    asked = {service} if service else service_keys_in(question.query.text[:2000])
    return np.array(
        [not asked.isdisjoint([service_key(own.service), *own.service_keys.split("\t")]) for own in names], float
    )


def _other_names(names: list[RecordNames], has_cause: Mask, question: Question) -> Floats:
    if not (question.paste.alert_name or question.codes):
        return np.zeros(len(names))
    return np.array([_other_name(*own, question) for own in zip(names, has_cause.tolist(), strict=True)], float)


def _other_name(own: RecordNames, has_cause: bool, question: Question) -> float:
    """Whether it goes by another alert's name, or another error code. One outage gives many HTTP statuses."""
    if question.is_another_alert_than(own.alert_name) and not own.has_further_alert(question.paste.alert_name):
        return _OTHER_ALERT_WRITTEN_UP if has_cause else 1
    theirs = [code for code in own.codes.split(",") if code and not is_status(code)]
    return _OTHER_CODE if theirs and rival_codes(question.codes, theirs)[0] else 0


def _quoted(signature: str, question: Question) -> bool:
    """A single short word, such as `timeout`, turns up by chance."""
    return (" " in signature or len(signature) >= 10) and f" {signature} " in question.wording
