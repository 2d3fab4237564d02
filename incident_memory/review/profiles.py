"""Pages as the search weighs them, both as question and as record, read from its index for many pages at once.

The search's evidence is a sum of products, so the mean evidence between two sets of pages is that between their means.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack

from incident_memory.review.boilerplate import BOILERPLATE
from incident_memory.review.pages import Pages
from incident_memory.review.sparse import rows_of, with_values
from incident_memory.search.arrays import Floats, Ints, Mask, unit
from incident_memory.search.candidates import K1, PRIOR_RECORDS, B
from incident_memory.search.index import Index
from incident_memory.search.ranker import Ranker

TITLE_SHARE = 0.4
TELLING_SIGNATURE, GENERIC_SIGNATURE = 1.1, 0.5
"""How much of the bar a shared signature clears. With `timeout` or `NullPointerException`, words must do the rest."""
NEEDED = 0.45
MOST_BOILERPLATE = 4
_PAIRS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Profiles:
    asks: csr_array
    """The share of each page that a term stands for."""
    holds: csr_array
    """The evidence that it gives for a term."""
    meanings: Floats
    """No columns in lexical mode."""

    def means(self, groups: Ints, wanted: Ints) -> Self:
        """One row for each of the `wanted` groups, which are sorted. `groups` names the group of each page."""
        pages = np.flatnonzero(np.isin(groups, wanted))
        rows = np.searchsorted(wanted, groups[pages])
        shares = (1 / np.bincount(rows)[rows]).astype(np.float32)
        mean = csr_array((shares, (rows.astype(np.int32), pages.astype(np.int32))), shape=(len(wanted), len(groups)))
        return type(self)(mean @ self.asks, mean @ self.holds, mean @ self.meanings)

    def evidence(self, ones: Ints, others: Ints) -> Floats:
        """Each of a pair is asked for in turn. A short page that a long one merely contains is not the same as it."""
        found = np.zeros(len(ones))
        for start in range(0, len(ones), _PAIRS_AT_ONCE):
            part = slice(start, start + _PAIRS_AT_ONCE)
            one, other = ones[part], others[part]
            there, back = ((self.asks[a] * self.holds[b]).sum(axis=1) for a, b in ((one, other), (other, one)))
            found[part] = np.sqrt(there * back) + np.einsum("ij,ij->i", self.meanings[one], self.meanings[other])
        return found

    def own_evidence(self) -> Floats:
        """What each page would find in a copy of itself."""
        return (self.asks * self.holds).sum(axis=1) + np.einsum("ij,ij->i", self.meanings, self.meanings)  # type: ignore[no-any-return]


def profiles_of(pages: Pages, rows: Ints, ranker: Ranker, bar: float) -> Profiles:
    """`bar` is the evidence at which two pages count as one failure."""
    counts, has_service = pages.counts[rows], pages.services(rows) > 0
    stress = with_values(counts, 1 + np.log(counts.data))
    in_title, in_text = (_shares(pages, words, has_service) for words in (pages.titles(rows), stress))
    # The title says what is wrong, and the rest may be a form or a dump of versions. A vague title yields its share.
    asks = TITLE_SHARE * in_title + _scaled(in_text, 1 - TITLE_SHARE * in_title.sum(axis=1))
    holds = _evidence_given(pages, rows, counts, ranker)
    meanings = _meanings(pages.index, rows, ranker) * np.sqrt(asks.sum(axis=1))[:, None]
    own = Profiles(asks, holds, meanings).own_evidence()
    scale = np.minimum(1, bar / _needed(np.diff(asks.indptr)) / np.maximum(own, 1e-9)).astype(np.float32)
    meanings *= np.sqrt(scale)[:, None]
    signed = _one_column_each(pages.signatures(rows))
    worth = bar * np.where(pages.has_generic_signature(rows), GENERIC_SIGNATURE, TELLING_SIGNATURE)
    return Profiles(
        hstack([_scaled(asks, scale), _scaled(signed, worth)], format="csr"),
        hstack([holds, signed], format="csr"),
        meanings,
    )


def _needed(terms: Ints) -> Floats:
    """How much of its own evidence a page must find in another. Between bare alerts, one word is the difference."""
    return NEEDED + (0.95 - NEEDED) * np.exp(-terms / 25)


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
    return with_values(counts, ranker.evidence["text_similarity"] * saturated + ranker.evidence["coverage"])


def _meanings(index: Index, rows: Ints, ranker: Ranker) -> Floats:
    """Closest passages cannot be averaged, so the whole text's meaning takes their weight too."""
    weight = sum(ranker.evidence.get(part, 0) for part in ("passage_similarity", "topic_similarity"))
    if not weight:
        return np.zeros((len(rows), 0), np.float32)
    centre = (index.gist_sum / (index.size + PRIOR_RECORDS)).astype(np.float32)
    gists = np.zeros((len(rows), len(centre)), np.float32)
    for at in np.flatnonzero(~index.unembedded[rows]).tolist():
        segment, row = index.locate(int(rows[at]))
        gists[at] = segment.gists[row] - centre
    return unit(gists) * np.float32(weight**0.5)


def _one_column_each(numbers: Ints) -> csr_array:
    rows = np.flatnonzero(numbers).astype(np.int32)
    places = (rows, numbers[rows].astype(np.int32))
    return csr_array((np.ones(len(rows), np.float32), places), (len(numbers), numbers.max() + 1))


def _scaled(matrix: csr_array, by_row: Floats) -> csr_array:
    return with_values(matrix, matrix.data * by_row.astype(np.float32)[rows_of(matrix)])
