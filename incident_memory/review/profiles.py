"""Pages as the search weighs them, both as question and as record, read from its index for many pages at once.

The search's evidence is a sum of products, so the mean evidence between two sets of pages is that between their means.
Embeddings are left out: against the duplicate links they added no right pairs for the wrong ones they brought.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack

from incident_memory.review.boilerplate import BOILERPLATE
from incident_memory.review.pages import Pages
from incident_memory.review.sparse import rows_of, with_values
from incident_memory.search.arrays import Floats, Ints, Mask
from incident_memory.search.candidates import K1, PRIOR_RECORDS, B
from incident_memory.search.ranker import Ranker

SAME = 1.0
"""Evidence is scaled for each page so that this much makes one failure."""
NEEDED_OF_SHORT, NEEDED_OF_LONG = 0.95, 0.45
"""The part of the evidence that a copy of it would give, which a page must find in another."""
TELLING_SIGNATURE, GENERIC_SIGNATURE = 1.1, 0.5
"""What a shared signature adds. With `timeout` or `NullPointerException`, words must do the rest."""
LEAST_TELLING = 0.5
"""A page with less than this outside boilerplate is like nothing, not even a copy of itself."""
TITLE_SHARE = 0.4
MOST_BOILERPLATE = 4
_SHORT = 25
_PAIRS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Profiles:
    asks: csr_array
    """The share of each page that a term stands for."""
    holds: csr_array
    """The evidence that it gives for a term."""

    def means(self, groups: Ints, wanted: Ints) -> Self:
        """One row for each of the `wanted` groups, which are sorted. `groups` names the group of each page."""
        pages = np.flatnonzero(np.isin(groups, wanted))
        rows = np.searchsorted(wanted, groups[pages])
        shares = (1 / np.bincount(rows)[rows]).astype(np.float32)
        mean = csr_array((shares, (rows.astype(np.int32), pages.astype(np.int32))), shape=(len(wanted), len(groups)))
        return type(self)(mean @ self.asks, mean @ self.holds)

    def evidence(self, ones: Ints, others: Ints) -> Floats:
        """Each of a pair is asked for in turn. A short page that a long one merely contains is not the same as it."""
        found = np.zeros(len(ones))
        for start in range(0, len(ones), _PAIRS_AT_ONCE):
            part = slice(start, start + _PAIRS_AT_ONCE)
            one, other = ones[part], others[part]
            there, back = ((self.asks[a] * self.holds[b]).sum(axis=1) for a, b in ((one, other), (other, one)))
            found[part] = np.sqrt(there * back)
        return found

    def own_evidence(self) -> Floats:
        """What each page would find in a copy of itself."""
        return np.asarray((self.asks * self.holds).sum(axis=1))


def profiles_of(pages: Pages, rows: Ints, ranker: Ranker) -> Profiles:
    counts, has_service = pages.counts[rows], pages.services(rows) > 0
    stress = with_values(counts, 1 + np.log(counts.data))
    in_title, in_text = (_shares(pages, words, has_service) for words in (pages.titles(rows), stress))
    # The title says what is wrong, and the rest may be a form or a dump of versions. A vague title yields its share.
    asks = TITLE_SHARE * in_title + _scaled(in_text, 1 - TITLE_SHARE * in_title.sum(axis=1))
    holds = _evidence_given(pages, rows, counts, ranker)
    of_a_copy = SAME * np.minimum(1 / _needed(np.diff(asks.indptr)), asks.sum(axis=1) / LEAST_TELLING)
    asks = _scaled(asks, of_a_copy / np.maximum(Profiles(asks, holds).own_evidence(), 1e-9))
    signed = _one_column_each(pages.signatures(rows))
    worth = np.where(pages.has_generic_signature(rows), GENERIC_SIGNATURE, TELLING_SIGNATURE)
    return Profiles(hstack([asks, _scaled(signed, worth)], format="csr"), hstack([holds, signed], format="csr"))


def _needed(terms: Ints) -> Floats:
    """Between bare alerts one word is all the difference; two accounts of one failure share about half."""
    return NEEDED_OF_LONG + (NEEDED_OF_SHORT - NEEDED_OF_LONG) * np.exp(-terms / _SHORT)


def _shares(pages: Pages, words: csr_array, has_service: Mask) -> csr_array:
    """A row sums to less than 1 as far as it is boilerplate. A service's name says where, not what, and is left out."""
    is_vague = np.isin(pages.terms, BOILERPLATE)
    is_place = np.isin(pages.terms, pages.service_terms)[words.indices] & has_service[rows_of(words)]
    weights = with_values(words, words.data * np.where(is_vague, 0, pages.rarity)[words.indices] * ~is_place)
    padding = np.minimum(words @ is_vague.astype(np.float32), MOST_BOILERPLATE) * np.log(
        len(pages.rows) + PRIOR_RECORDS
    )
    return _scaled(weights, 1 / np.maximum(weights.sum(axis=1) + padding, 1e-9))


def _evidence_given(pages: Pages, rows: Ints, counts: csr_array, ranker: Ranker) -> csr_array:
    lengths = pages.index.lengths
    damping = K1 * (1 - B + B * lengths[rows] / max(float(lengths[pages.rows].mean()), 1.0))
    saturated = counts.data / (counts.data + damping[rows_of(counts)])
    return with_values(counts, ranker.evidence["text_similarity"] * saturated + ranker.evidence.get("coverage", 0))


def _one_column_each(numbers: Ints) -> csr_array:
    rows = np.flatnonzero(numbers).astype(np.int32)
    places = (rows, numbers[rows].astype(np.int32))
    return csr_array((np.ones(len(rows), np.float32), places), (len(numbers), numbers.max() + 1))


def _scaled(matrix: csr_array, by_row: Floats) -> csr_array:
    return with_values(matrix, matrix.data * by_row.astype(np.float32)[rows_of(matrix)])
