"""The distinct records of the search, with what grouping needs to know of each."""

import re
from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from incident_memory.model.service import service_key
from incident_memory.recurrence.facts import Facts
from incident_memory.recurrence.likeness.sparse import with_values
from incident_memory.search.index.arrays import Floats, Ints, Mask
from incident_memory.search.ranking.candidates import PRIOR_RECORDS
from incident_memory.search.term_matrix import TermMatrix
from incident_memory.search.text.boilerplate import BOILERPLATE
from incident_memory.search.text.signature import comparable
from incident_memory.search.text.terms import count_terms

_GENERIC = re.compile(
    r"\S{1,9}|\S*(?:exception|error)|(?:http )?(?:500 )?internal server error|http \d+", re.IGNORECASE
)


class Corpus:
    """Identical incidents are one page, so a noisy alert costs no more than one, nor makes its own words common."""

    def __init__(self, matrix: TermMatrix, facts: Mapping[str, Facts]) -> None:
        self.matrix = matrix
        self._facts = facts
        self._is_page = matrix.distinct
        self.rows = np.flatnonzero(self._is_page)

    @cached_property
    def rarity(self) -> Floats:
        """Each term's IDF; 0 for boilerplate."""
        spread = self._is_page.astype(np.float32) @ with_values(
            self.matrix.counts, np.ones_like(self.matrix.counts.data)
        )
        return np.where(self.is_boilerplate, 0, np.log((len(self.rows) + PRIOR_RECORDS) / (spread + 0.5))).astype(
            np.float32
        )

    @cached_property
    def is_boilerplate(self) -> Mask:
        return np.isin(self.matrix.terms, BOILERPLATE)

    @cached_property
    def mean_length(self) -> float:
        return max(float(self.matrix.lengths[self.rows].mean()), 1.0)

    def services(self, rows: Ints) -> Ints:
        """A number for each service; 0 for none."""
        return _numbered([each and each.service for each in self._facts_at(rows)], service_key)

    def service_words(self, rows: Ints) -> csr_array:
        """1 for the terms of each row's own service."""
        names, places = np.unique_inverse([(each and each.service) or "" for each in self._facts_at(rows)])
        terms = [list(count_terms(name)) for name in names.tolist()]
        owners = np.repeat(np.arange(len(names), dtype=np.int32), [len(each) for each in terms])
        flat = np.array([term for each in terms for term in each], np.int64)
        known = np.isin(flat, self.matrix.terms)
        columns = np.searchsorted(self.matrix.terms, flat[known]).astype(np.int32)
        return csr_array(
            (np.ones(len(columns), np.float32), (owners[known], columns)), (len(names), len(self.matrix.terms))
        )[places]

    def signatures(self, rows: Ints) -> Ints:
        """Only those that were stated count: one found in a text may be any exception that it quotes."""
        return _numbered([each and each.error_signature for each in self._facts_at(rows)], comparable)

    def headlines(self, rows: Ints) -> Ints:
        """A number for each set of title words, from 1."""
        titles = self.matrix.titles[rows]
        return np.unique_inverse(with_values(titles, self.matrix.terms[titles.indices]).sum(axis=1)).inverse_indices + 1

    def has_cause(self, rows: Ints) -> Mask:
        return np.array([bool(each and each.has_cause) for each in self._facts_at(rows)])

    def has_generic_signature(self, rows: Ints) -> Mask:
        return np.array(
            [bool(each and _GENERIC.fullmatch(each.error_signature or "")) for each in self._facts_at(rows)]
        )

    def _facts_at(self, rows: Ints) -> list[Facts | None]:
        return [self._facts.get(each) for each in self.matrix.ids(rows)]


def _numbered(names: list[str | None], folded: Callable[[str | None], str]) -> Ints:
    folds = {name: folded(name) for name in set(names)}
    numbers = {fold: number for number, fold in enumerate(sorted({"", *folds.values()}))}
    return np.array([numbers[folds[name]] for name in names], int)
