"""The indexed incidents as sparse rows of terms, for comparing many of them with one another."""

from functools import cached_property

import numpy as np
from scipy.sparse import csc_array, csr_array, vstack

from incident_memory.search.index.arrays import Ints
from incident_memory.search.index.inverted import Index, visible_rows
from incident_memory.search.index.segment import Segment


class TermMatrix:
    def __init__(self, index: Index) -> None:
        self._index = index
        self.revision = index.revision
        self.alive = index.alive
        self.started = index.started
        self.lengths = index.lengths
        self.fold_keys = index.fold_keys
        """Equal for records that differ only in ids, times and readings."""
        self.distinct = visible_rows(index).rows
        """The newest row of each fold key."""

    def ids(self, rows: Ints) -> list[str]:
        return list(self._index.ids[rows].astype(str).tolist())

    @cached_property
    def terms(self) -> Ints:
        """The term of each column."""
        return np.union1d(self._index.base.terms, self._index.recent.terms)

    @cached_property
    def counts(self) -> csr_array:
        """How often each row holds each term."""
        return vstack([_counts(each, self.terms).tocsr() for each in (self._index.base, self._index.recent)], "csr")

    @cached_property
    def titles(self) -> csr_array:
        base, recent = self._index.base.titles, self._index.recent.titles
        columns = np.searchsorted(self.terms, np.concatenate([base.values, recent.values])).astype(np.int32)
        starts = np.concatenate([base.starts[:-1], recent.starts + len(base.values)], dtype=np.int32)
        return csr_array((np.ones(len(columns), np.float32), columns, starts), self.counts.shape).sorted_indices()


def _counts(segment: Segment, terms: Ints) -> csc_array:
    lengths = np.zeros(len(terms) + 1, np.int32)
    lengths[np.searchsorted(terms, segment.terms) + 1] = segment.postings.lengths
    postings = segment.postings.values
    arrays = (postings["count"].copy(), postings["row"].copy(), lengths.cumsum(dtype=np.int32))
    return csc_array(arrays, (len(segment), len(terms)))
