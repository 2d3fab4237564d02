"""Picks the pairs worth comparing: a fixed number for each page, so the work grows in step with the history."""

import numpy as np
from scipy.sparse import csr_array

from incident_memory.review.sparse import largest, rows_of, with_values
from incident_memory.search.arrays import Ints

KEY_TERMS = 12
REACH = 6
"""How many holders of a key term are looked at, on either side of the page."""
NEIGHBOURS = 4
NEIGHBOURS_OF_NEW = 20


def likely_pairs(weights: csr_array) -> tuple[Ints, Ints]:
    """For each row, those that hold most of its weightiest terms. Rows are in order of service, then of time."""
    is_shared = np.bincount(weights.indices, minlength=weights.shape[1])[weights.indices] > 1
    is_key = largest(with_values(weights, weights.data * is_shared), KEY_TERMS)
    holders = weights.tocsc()
    keys = np.flatnonzero(with_values(weights, is_key).tocsc().data)
    terms = np.searchsorted(holders.indptr, keys, "right") - 1
    first, past = holders.indptr[terms], holders.indptr[terms + 1]
    found = []
    for step in (*range(-REACH, 0), *range(1, REACH + 1)):
        own = keys[(keys + step >= first) & (keys + step < past)]
        found.append((holders.data[own] * holders.data[own + step], holders.indices[own], holders.indices[own + step]))
    votes, rows, others = map(np.concatenate, zip(*found, strict=True))
    tally = csr_array((votes, (rows, others)), shape=(weights.shape[0],) * 2)
    best = largest(tally, NEIGHBOURS)
    return rows_of(tally)[best], tally.indices[best]


def nearest_rows(weights: csr_array, counts: csr_array) -> Ints:
    """The rows of `counts` that hold most of the weightiest terms of a few new pages."""
    keys = with_values(weights, weights.data * largest(weights, 2 * KEY_TERMS))[:, : counts.shape[1]]
    keys.eliminate_zeros()
    tally = (with_values(counts, np.ones_like(counts.data)) @ keys.T).T.tocsr()
    return tally.indices[largest(tally, NEIGHBOURS_OF_NEW)]  # type: ignore[no-any-return]
