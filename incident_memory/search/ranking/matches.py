"""Turns hits into the matches that people read, each with the stretch of its record to show."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from sqlmodel import Session

from incident_memory.incidents.records import get_incidents
from incident_memory.model.incident import Incident, IncidentBrief
from incident_memory.model.phrasing import shortened
from incident_memory.model.runbook import RunbookUse
from incident_memory.model.search import Fingerprint, Match
from incident_memory.search.index.inverted import Index
from incident_memory.search.ranking.explanation import differences, reasons
from incident_memory.search.ranking.question import Hit, Question
from incident_memory.search.text.document import searchable_text
from incident_memory.search.text.passages import passages
from incident_memory.search.text.terms import matched_spans, terms_in
from incident_memory.store.database import batched

WIDTH = 280
_READ = 20_000
"""Characters that are read sentence by sentence. Beyond them, only the sentences that hold a matched word are."""
_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+|\n\s*\n|\n(?=\s*[-*|#\d[])")
_MOST_KEPT, _MOST_LINES_KEPT = 300, 100
_MOST_READ_AHEAD, _MOST_TERMS_READ_AHEAD = 5_000, 1_000_000


class _Sentence(NamedTuple):
    text: str
    terms: tuple[int, ...]


class ShownRecord:
    """What a match needs of its incident, whatever the question."""

    def __init__(self, incident: Incident) -> None:
        self.incident = incident
        self.brief = IncidentBrief.of(incident)
        self.text = searchable_text(incident)
        self.sentences = _sentences(self.text[:_READ])
        self.is_small = len(self.text) <= _READ and len(incident.logs) + len(incident.chat) <= _MOST_LINES_KEPT


class ShownRecords:
    """Keeps those that were read ahead, and those shown lately: in an outage everybody is shown the same few."""

    def __init__(self) -> None:
        self._read_ahead: dict[tuple[str, int | None], ShownRecord] = {}
        self._place_for: Callable[[str, int], list[ShownRecord]] = lru_cache(_MOST_KEPT)(lambda _id, _read_at: [])

    def read_ahead(self, session: Session, index: Index) -> None:
        """The whole history, if it is as small as most teams' is."""
        rows = np.flatnonzero(index.alive)
        if len(rows) > _MOST_READ_AHEAD or index.lengths[rows].sum() > _MOST_TERMS_READ_AHEAD:
            return
        read_at = dict(zip(index.ids_at(rows), index.read_at[rows].tolist(), strict=True))
        records = (ShownRecord(each) for some in batched(read_at) for each in get_incidents(session, some).values())
        self._read_ahead = {(each.incident.id, read_at[each.incident.id]): each for each in records if each.is_small}

    def drop_outdated(self, index: Index) -> None:
        """Of those that were read ahead, which would otherwise outlast their deletion for as long as the process."""
        if self._read_ahead:
            rows = index.rows_of([each for each, _ in self._read_ahead])
            current = set(zip(index.ids_at(rows), index.read_at[rows].tolist(), strict=True))
            self._read_ahead = {key: record for key, record in self._read_ahead.items() if key in current}

    def of(self, session: Session, hits: Sequence[Hit]) -> dict[str, ShownRecord]:
        """Without those that have been deleted meanwhile."""
        found = {hit.id: record for hit in hits if (record := self._read_ahead.get((hit.id, hit.read_at)))}
        others = [hit for hit in hits if hit.id not in found]
        places = {hit.id: self._place_for(hit.id, hit.read_at) if hit.read_at else [] for hit in others}
        found |= {each: place[0] for each, place in places.items() if place}
        if missing := places.keys() - found.keys():
            for each, incident in get_incidents(session, missing).items():
                found[each] = ShownRecord(incident)
                if found[each].is_small:
                    places[each][:] = [found[each]]
        return found


def match_of(
    hit: Hit,
    record: ShownRecord,
    question: Question,
    *,
    is_precedent: bool,
    is_sure: bool,
    runbooks_used: list[RunbookUse],
) -> Match:
    incident, text = record.incident, record.text
    same_severity = question.severity is not None and question.severity is incident.severity
    alike = hit.resemblance
    fingerprint = Fingerprint(**{**alike.parts, "severity_match": float(same_severity)})
    weights = alike.term_weights or {term: asked.weight for term, asked in question.terms.items()}
    later = _sentences(_later_sentences(text, alike.matched_terms)) if len(text) > _READ else []
    passage = _snippet(record, record.sentences + later, weights, alike.best_passage)
    return Match(
        incident=record.brief,
        score=hit.score,
        is_precedent=is_precedent,
        is_sure=is_sure,
        runbooks_used=runbooks_used,
        fingerprint=fingerprint,
        reasons=reasons(hit, fingerprint, incident, question),
        differences=differences(hit, fingerprint, incident, question, f"{incident.title}\n{text}"),
        matched_terms=alike.matched_terms,
        passage=passage,
        passage_spans=matched_spans(passage or "", set(weights)),
        count=hit.count,
    )


def _sentences(text: str) -> list[_Sentence]:
    return [_Sentence(each, tuple(terms_in(each))) for each in _SENTENCE_END.split(text) if each.strip()]


def _later_sentences(text: str, words: Sequence[str]) -> str:
    rest = text[_READ:].lower()
    places = sorted(
        _READ + at for word in words for at in {rest.find(word.lower()), rest.rfind(word.lower())} if at >= 0
    )
    return "\n\n".join(dict.fromkeys(_sentence_at(text, at) for at in places))


def _sentence_at(text: str, at: int) -> str:
    before, after = (
        re.split(r"(?<=[.!?。])\s|\n", each) for each in (text[max(at - WIDTH, 0) : at], text[at : at + WIDTH])
    )
    return before[-1] + after[0]


def _snippet(
    record: ShownRecord, sentences: Sequence[_Sentence], weights: Mapping[int, float], closest: int | None
) -> str | None:
    """The sentences that hold most of the question. With no word in common, the passage closest in meaning."""
    if not sentences:
        return None
    asked = set(weights)
    # A long sentence holds more by chance, and would be cut before it got there.
    worth = [
        math.fsum(map(weights.__getitem__, asked.intersection(terms))) * min(1, WIDTH / len(text)) ** 0.5
        for text, terms in sentences
    ]
    best = worth.index(max(worth))
    if not worth[best] and closest:
        cut = passages(record.incident.title, record.text)
        return shortened(cut[min(closest, len(cut) - 1)], WIDTH)
    first, *following = (each.text for each in sentences[best : best + 2])
    shown = [first, *(each for each in following if not each.lstrip().startswith("#"))]
    return shortened(" ".join(shown).lstrip("-*#|> \n").replace("**", "").replace("`", ""), WIDTH)
