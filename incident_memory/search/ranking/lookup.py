"""A question's terms, looked up in the index, also where a record or the question spells one otherwise."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np

from incident_memory.search.index.arrays import Floats, Ints, best_rows, holds
from incident_memory.search.index.inverted import PRIOR_RECORDS, Index, VisibleRows, idf
from incident_memory.search.ranking.question import Question
from incident_memory.search.text.query_terms import QueryTerm
from incident_memory.search.text.symptoms import VAGUE
from incident_memory.search.text.terms import respellings

MOST_TERMS = 100
MOST_TYPOS = 3
_TYPED_TERMS = 25
"""Programs make no typos, and in a long text one does no harm."""


class FoundTerm(NamedTuple):
    term: int
    spellings: tuple[int, ...]
    """The stored terms that count as it."""
    rows: Ints
    counts: Floats
    spread: int
    """How many visible records hold it."""


class Lookup:
    def __init__(self, index: Index, view: VisibleRows, question: Question, well_spelt: Collection[int] = ()) -> None:
        """`well_spelt` are terms that are known from elsewhere to be no typos."""
        self.index, self.view, self.question = index, view, question
        self.size = view.size
        self.found = _found_terms(index, view, question.terms, well_spelt)
        self.asked = [question.terms[each.term] for each in self.found]
        self.idf = idf(np.array([each.spread for each in self.found]), self.size)
        self.weights = np.array([each.weight for each in self.asked]) * self.idf
        self.shares = self.weights / self.weights.sum()
        self.rare_word = float(np.log(self.size + PRIOR_RECORDS))
        """The weight of a word that about one record holds."""
        self._saturated = [each.counts / (each.counts + view.damping.take(each.rows)) for each in self.found]

    @cached_property
    def text_similarity(self) -> Floats:
        """BM25 for every row, divided by the most that any record could score."""
        scores = np.zeros(len(self.view.rows), np.float32)
        for term, share, values in zip(self.found, self.shares.tolist(), self._saturated, strict=True):
            np.add.at(scores, term.rows, share * values)
        return scores

    @property
    def held_as_typed(self) -> set[int]:
        return {each.term for each in self.found if each.spread and each.term in each.spellings}

    @cached_property
    def weightiest_first(self) -> list[int]:
        return list(np.argsort(-self.weights, kind="stable").tolist())

    @cached_property
    def is_weighty(self) -> list[bool]:
        """The terms whose absence from a record is worth a word."""
        weights = self.weights.tolist()
        least = max(weights) / 3
        return [weight >= least and each.term not in VAGUE for weight, each in zip(weights, self.found, strict=True)]

    def among(self, rows: Ints) -> "Lookup":
        """Only these rows are candidates, while words weigh as they do in the whole store."""
        narrowed = copy(self)
        narrowed.view = self.view._replace(rows=np.bincount(rows, minlength=len(self.view.rows)) > 0)
        return narrowed

    def best(self, count: int) -> Ints:
        return best_rows(self.text_similarity, self.view.rows, count)

    def saturated(self, rows: Ints) -> Floats:
        """For each of these rows and each term, BM25's factor from 0 to 1."""
        found = np.zeros((len(rows), len(self.found)))
        for column, (term, values) in enumerate(zip(self.found, self._saturated, strict=True)):
            if len(values):
                places = np.minimum(term.rows.searchsorted(rows), len(values) - 1)
                found[:, column] = values[places] * (term.rows[places] == rows)
        return found


def _found_terms(
    index: Index, view: VisibleRows, asked: Mapping[int, QueryTerm], well_spelt: Collection[int]
) -> list[FoundTerm]:
    """The most telling ones, in the order of the question."""
    terms = np.fromiter(asked, np.int64)
    worth = np.array([each.weight for each in asked.values()]) * idf(index.spread(terms), index.size)
    chosen = terms[np.sort(np.argsort(-worth, kind="stable")[:MOST_TERMS])].tolist()
    wanted = list({*chosen, *(whole for term in chosen for whole in asked[term].wholes)})
    postings = dict(zip(wanted, index.look_up(np.array(wanted, np.int64)), strict=True))
    found = {term: _merged(term, (term, *asked[term].wholes), postings, view) for term in chosen}
    unknown = [
        term for term in chosen if not (found[term].spread or term in well_spelt) and _may_be_a_typo(asked[term].word)
    ]
    for term in unknown[:MOST_TYPOS] if len(asked) <= _TYPED_TERMS else ():
        respelt = np.array(respellings(asked[term].word), np.int64)
        if (spread := index.spread(respelt)).any():
            meant = int(respelt[spread.argmax()])
            found[term] = _merged(term, (meant,), {meant: index.look_up(np.array([meant]))[0]}, view)
    return [each for each in found.values() if each.spread or not asked[each.term].is_optional] or list(found.values())


def _may_be_a_typo(word: str) -> bool:
    is_plain = word.isascii() and word.isalpha() and (word[1:].islower() or word.isupper())
    return is_plain and 5 <= len(word) <= 20


def _merged(
    term: int, spellings: Sequence[int], postings: Mapping[int, tuple[Ints, Floats]], view: VisibleRows
) -> FoundTerm:
    (rows, counts), *others = (postings[each] for each in spellings)
    for more_rows, more_counts in others:
        if len(more_rows) and (new := ~holds(rows, more_rows)).any():
            places = np.searchsorted(rows, more_rows[new])
            rows, counts = np.insert(rows, places, more_rows[new]), np.insert(counts, places, more_counts[new])
    spread = len(rows) if view.size == len(view.rows) else int(np.count_nonzero(view.rows.take(rows)))
    return FoundTerm(term, tuple(spellings), rows, counts, spread)
