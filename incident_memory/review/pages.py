"""The distinct pages of the search's index, and their words as sparse rows."""

import re
from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array, csr_array, vstack

from incident_memory.review.boilerplate import BOILERPLATE
from incident_memory.review.facts import Facts
from incident_memory.review.sparse import with_values
from incident_memory.search.index.arrays import Floats, Ints, Mask
from incident_memory.search.index.inverted import Index, visible_rows
from incident_memory.search.index.segment import Segment
from incident_memory.search.ranking.candidates import PRIOR_RECORDS
from incident_memory.search.text.document import wording_of_service
from incident_memory.search.text.signature import comparable
from incident_memory.search.text.terms import count_terms

_GENERIC = re.compile(
    r"\S{1,9}|\S*(?:exception|error)|(?:http )?(?:500 )?internal server error|http \d+", re.IGNORECASE
)


class Pages:
    """Identical incidents are one page, so a noisy alert costs no more than one, nor makes its own words common."""

    def __init__(self, index: Index, facts: Mapping[str, Facts]) -> None:
        self.index = index
        self._facts = facts
        self._is_page = visible_rows(index).rows
        self.rows = np.flatnonzero(self._is_page)

    @cached_property
    def terms(self) -> Ints:
        """The term of each column."""
        return np.union1d(self.index.base.terms, self.index.recent.terms)

    @cached_property
    def counts(self) -> csr_array:
        """How often each row of the index holds each term."""
        return vstack([_counts(each, self.terms).tocsr() for each in (self.index.base, self.index.recent)], "csr")

    @cached_property
    def titles(self) -> csr_array:
        base, recent = self.index.base.titles, self.index.recent.titles
        columns = np.searchsorted(self.terms, np.concatenate([base.values, recent.values])).astype(np.int32)
        starts = np.concatenate([base.starts[:-1], recent.starts + len(base.values)], dtype=np.int32)
        return csr_array((np.ones(len(columns), np.float32), columns, starts), self.counts.shape).sorted_indices()

    @cached_property
    def rarity(self) -> Floats:
        """Each term's IDF; 0 for boilerplate."""
        spread = self._is_page.astype(np.float32) @ with_values(self.counts, np.ones_like(self.counts.data))
        return np.where(self.is_boilerplate, 0, np.log((len(self.rows) + PRIOR_RECORDS) / (spread + 0.5))).astype(
            np.float32
        )

    @cached_property
    def is_boilerplate(self) -> Mask:
        return np.isin(self.terms, BOILERPLATE)

    @cached_property
    def mean_length(self) -> float:
        return max(float(self.index.lengths[self.rows].mean()), 1.0)

    def services(self, rows: Ints) -> Ints:
        """A number for each service; 0 for none."""
        return _numbered([each and each.service for each in self._facts_at(rows)], wording_of_service)

    def service_words(self, rows: Ints) -> csr_array:
        """1 for the terms of each row's own service."""
        names, places = np.unique_inverse([(each and each.service) or "" for each in self._facts_at(rows)])
        terms = [list(count_terms(name)) for name in names.tolist()]
        owners = np.repeat(np.arange(len(names), dtype=np.int32), [len(each) for each in terms])
        flat = np.array([term for each in terms for term in each], np.int64)
        known = np.isin(flat, self.terms)
        columns = np.searchsorted(self.terms, flat[known]).astype(np.int32)
        return csr_array((np.ones(len(columns), np.float32), (owners[known], columns)), (len(names), len(self.terms)))[
            places
        ]

    def signatures(self, rows: Ints) -> Ints:
        """Only those that were stated count: one found in a text may be any exception that it quotes."""
        return _numbered([each and each.error_signature for each in self._facts_at(rows)], comparable)

    def headlines(self, rows: Ints) -> Ints:
        """A number for each set of title words, from 1."""
        titles = self.titles[rows]
        return np.unique_inverse(with_values(titles, self.terms[titles.indices]).sum(axis=1)).inverse_indices + 1

    def has_cause(self, rows: Ints) -> Mask:
        return np.array([bool(each and each.has_cause) for each in self._facts_at(rows)])

    def has_generic_signature(self, rows: Ints) -> Mask:
        return np.array(
            [bool(each and _GENERIC.fullmatch(each.error_signature or "")) for each in self._facts_at(rows)]
        )

    def _facts_at(self, rows: Ints) -> list[Facts | None]:
        return [self._facts.get(each) for each in self.index.ids[rows].astype(str).tolist()]


def _numbered(names: list[str | None], folded: Callable[[str | None], str]) -> Ints:
    folds = {name: folded(name) for name in set(names)}
    numbers = {fold: number for number, fold in enumerate(sorted({"", *folds.values()}))}
    return np.array([numbers[folds[name]] for name in names], int)


def _counts(segment: Segment, terms: Ints) -> csc_array:
    lengths = np.zeros(len(terms) + 1, np.int32)
    lengths[np.searchsorted(terms, segment.terms) + 1] = segment.postings.lengths
    postings = segment.postings.values
    arrays = (postings["count"].copy(), postings["row"].copy(), lengths.cumsum(dtype=np.int32))
    return csc_array(arrays, (len(segment), len(terms)))
