"""The distinct pages of the search's index, and their words as sparse rows."""

import re
from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array, csr_array, vstack

from incident_memory.review.facts import Facts
from incident_memory.search.arrays import Floats, Ints, Mask
from incident_memory.search.candidates import PRIOR_RECORDS
from incident_memory.search.document import wording_of_service
from incident_memory.search.index import Index
from incident_memory.search.segment import Segment
from incident_memory.search.signature import comparable
from incident_memory.search.terms import count_terms
from incident_memory.search.visibility import view_of

_GENERIC = re.compile(
    r"\S{1,9}|\S*(?:exception|error)|(?:http )?(?:500 )?internal server error|http \d+", re.IGNORECASE
)


class Pages:
    """Identical incidents are one page, so a noisy alert costs no more than one, nor makes its own words common."""

    def __init__(self, index: Index, facts: Mapping[str, Facts]) -> None:
        self.index = index
        self._facts = facts
        self._is_page = view_of(index).rows
        self.rows = np.flatnonzero(self._is_page)

    @cached_property
    def terms(self) -> Ints:
        """The term of each column."""
        return np.union1d(self.index.base.terms, self.index.recent.terms)

    @cached_property
    def rarity(self) -> Floats:
        seen = np.split(self._is_page, [len(self.index.base)])
        spread = sum(np.diff(block[rows].indptr) for block, rows in zip(self._blocks, seen, strict=True))
        return np.log((len(self.rows) + PRIOR_RECORDS) / (spread + 0.5)).astype(np.float32)  # type: ignore[no-any-return]

    @cached_property
    def service_terms(self) -> list[int]:
        return list(count_terms(" ".join({each.service or "" for each in self._facts.values()})))

    @cached_property
    def counts(self) -> csr_array:
        """How often each row of the index holds each term."""
        return vstack([block.tocsr() for block in self._blocks], format="csr")

    def titles(self, rows: Ints) -> csr_array:
        base, recent = self.index.base.titles, self.index.recent.titles
        columns = np.searchsorted(self.terms, np.concatenate([base.values, recent.values]))
        starts = np.concatenate([base.starts[:-1], recent.starts + len(base.values)])
        shape = (len(starts) - 1, len(self.terms))
        return csr_array((np.ones(len(columns), np.float32), columns.astype(np.int32), starts.astype(np.int32)), shape)[
            rows
        ]

    def services(self, rows: Ints) -> Ints:
        """A number for each service; 0 for none."""
        return _numbered([each and each.service for each in self._facts_at(rows)], wording_of_service)

    def signatures(self, rows: Ints) -> Ints:
        """Only those that were stated count: one found in a text may be any exception that it quotes."""
        return _numbered([each and each.error_signature for each in self._facts_at(rows)], comparable)

    def has_generic_signature(self, rows: Ints) -> Mask:
        return np.array(
            [bool(each and _GENERIC.fullmatch(each.error_signature or "")) for each in self._facts_at(rows)]
        )

    @cached_property
    def _blocks(self) -> list[csc_array]:
        return [_counts(segment, self.terms) for segment in (self.index.base, self.index.recent)]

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
