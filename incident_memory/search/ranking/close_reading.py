"""The second stage: where in each candidate the question's words stand. Follow-ups, links and labels are left out.

Words that a long record holds far apart say little. Together in one passage, they describe the same thing.
"""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from incident_memory.search.index.arrays import Floats, Ints, Mask
from incident_memory.search.index.segment import BREAK
from incident_memory.search.ranking.lookup import Lookup
from incident_memory.search.text.symptoms import SYNONYMS, VAGUE
from incident_memory.search.text.terms import terms_in

PASSAGE_SENTENCES = 3
OPENING_TERMS = 150
NEAR = 3
SYNONYM_WORTH = 0.6
_LEAST_QUOTED_WORDS = 4
_NEARLY_ALL = 0.9
_SIEVE = 4096
_SYMPTOMS = frozenset(SYNONYMS)
_NEIGHBOURS = np.arange(1, 2 * NEAR)[:, None]


def close_parts(lookup: Lookup, rows: Ints) -> dict[str, Floats]:
    found = _Occurrences(lookup, rows)
    shares, is_symptom = lookup.shares, np.array([each.term in SYNONYMS for each in lookup.found])
    sentences = found.in_sentences()
    headlines = list(_headline_shares(lookup))
    in_passage = found.best(found.in_passages(sentences) @ np.array([shares, shares * is_symptom, *headlines]).T)
    in_sentence = found.best(sentences @ np.array([_quotable_shares(lookup), is_symptom]).T)
    headline = in_passage[:, 2:].max(axis=1, initial=0)
    other_symptom = found.title_has_symptom() & (in_sentence[:, 1] == 0) if is_symptom.any() else np.zeros(len(rows))
    return {
        "passage_coverage": in_passage[:, 0],
        "opening_coverage": found.in_openings() @ shares,
        "phrase_match": found.paired() @ shares,
        "symptom_match": in_passage[:, 1],
        "component_match": sentences[found.titles] @ (shares * ~is_symptom),
        "other_symptom": other_symptom.astype(float),
        "headline_match": headline,
        "unmatched_headline": (1 - headline) * bool(headlines),
        "quoted": (in_sentence[:, 0] > _NEARLY_ALL).astype(float),
    }


def _quotable_shares(lookup: Lookup) -> Floats:
    """Of the gravest lines alone. A few words stand in one sentence by chance."""
    weights = [symptom.weight for symptom in lookup.question.symptoms]
    gravest = {line for line, weight in enumerate(weights) if weight == max(weights)}
    is_grave = [bool(each.symptoms & gravest) for each in lookup.asked]
    words = {each.word for each in compress(lookup.asked, is_grave)}
    shares = lookup.shares * is_grave
    return np.asarray(shares / shares.sum() if len(words) >= _LEAST_QUOTED_WORDS else 0 * shares)


def _headline_shares(lookup: Lookup) -> Iterator[Floats]:
    for headline in lookup.question.paste.headlines:
        own = set(terms_in(headline)) - VAGUE
        weights = lookup.idf * [each.term in own for each in lookup.found]
        if np.count_nonzero(weights) > 1:
            yield weights / weights.sum()


class _Occurrences:
    """Each place in the candidates' accounts where a term of the question, or a synonym of it, stands."""

    def __init__(self, lookup: Lookup, rows: Ints) -> None:
        starts, words = lookup.index.accounts(rows)
        breaks = (words == BREAK).nonzero()[0]
        typed = [each.word for each in lookup.asked]
        self._shape = (len(rows), len(lookup.found))
        self._words = np.array([typed.index(word) for word in typed])
        places, terms, worth = _located(lookup, words)
        records = starts.searchsorted(places, "right") - 1
        # Synonyms alone make no match.
        wanted = np.bincount(records[worth == 1], minlength=len(rows)).astype(bool)[records]
        self._places, self._terms, self._worth = places[wanted], terms[wanted], worth[wanted]
        self._records = records[wanted]
        self._depths = self._places - starts[self._records]
        # Only sentences that matter get a row: each title, and those that hold a term.
        titles, sentences = breaks.searchsorted(starts[:-1]), breaks.searchsorted(self._places)
        matters = np.zeros(len(breaks), bool)
        matters[titles] = matters[sentences] = True
        self._kept = matters.nonzero()[0]
        self._sentences = self._kept.searchsorted(sentences)
        self._owners = titles.searchsorted(self._kept, "right") - 1
        self.titles = self._kept.searchsorted(titles)
        self._accounts, self._title_spans = words, (starts[:-1], breaks[titles])

    def title_has_symptom(self) -> Mask:
        spans = zip(*(each.tolist() for each in self._title_spans), strict=True)
        return np.array([not _SYMPTOMS.isdisjoint(self._accounts[start:end].tolist()) for start, end in spans], bool)

    def in_openings(self) -> Floats:
        found, wanted = np.zeros(self._shape, np.float32), self._depths < OPENING_TERMS
        np.maximum.at(found, (self._records[wanted], self._terms[wanted]), self._worth[wanted])
        return found

    def in_sentences(self) -> Floats:
        found = np.zeros((len(self._kept), self._shape[1]), np.float32)
        np.maximum.at(found, (self._sentences, self._terms), self._worth)
        return found

    def in_passages(self, sentences: Floats) -> Floats:
        """For each sentence, what it and the next few hold."""
        found = sentences.copy()
        for step in range(1, PASSAGE_SENTENCES):
            is_near = self._kept[step:] - self._kept[:-step] < PASSAGE_SENTENCES
            at = (is_near & (self._owners[step:] == self._owners[:-step])).nonzero()[0]
            found[at] = np.maximum(found[at], sentences[at + step])
        return found

    def best(self, by_sentence: Floats) -> Floats:
        """The highest in each record."""
        return np.maximum.reduceat(by_sentence, self.titles)

    def paired(self) -> Mask:
        """For each record, the terms that stand beside another word of the question."""
        found, words = np.zeros(self._shape, bool), self._words[self._terms]
        later = np.minimum(np.arange(len(words)) + _NEIGHBOURS, len(words) - 1)
        gaps = self._places[later] - self._places
        is_pair = (gaps > 0) & (gaps <= NEAR) & (self._sentences[later] == self._sentences) & (words[later] != words)
        at = np.concatenate([is_pair.any(axis=0).nonzero()[0], later[is_pair]])
        found[self._records[at], self._terms[at]] = True
        return found


def _located(lookup: Lookup, words: Ints) -> tuple[Ints, Ints, Floats]:
    """In order: the places in `words`, which term of the question stands there, and how fully."""
    worth = {
        (stored, column): 1 if stored in each.spellings else SYNONYM_WORTH
        for column, each in enumerate(lookup.found)
        for stored in (*each.spellings, *SYNONYMS.get(each.term, ()))
    }
    pairs = sorted(worth)
    stored, columns = np.array(pairs, np.int64).T.copy()
    # Terms are hashes, so their lowest bits rule out nearly all other words.
    sieve = np.zeros(_SIEVE, bool)
    sieve[stored & (_SIEVE - 1)] = True
    places = sieve.take(words & (_SIEVE - 1)).nonzero()[0]
    first = stored.searchsorted(words[places])
    counts = stored.searchsorted(words[places], "right") - first
    at = np.arange(counts.sum()) + (first + counts - counts.cumsum()).repeat(counts)
    return places.repeat(counts), columns[at], np.array([worth[each] for each in pairs], np.float32)[at]
