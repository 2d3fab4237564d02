"""Pages as the search weighs them, both as question and as record, read from its index for many pages at once.

The search's evidence is a sum of products, so the mean evidence between two sets of pages is that between their means.
Embeddings are left out: against the duplicate links they added no right pairs for the wrong ones they brought.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from incident_memory.recurrence.likeness.corpus import Corpus
from incident_memory.recurrence.likeness.sparse import in_parts, rows_of, with_values
from incident_memory.search.index.arrays import Floats, Ints, Mask
from incident_memory.search.ranking.candidates import K1, PRIOR_RECORDS, B
from incident_memory.search.ranking.ranker import Ranker

SAME = 1.0
"""Evidence is scaled for each page so that this much makes one failure."""
NEEDED_OF_BARE, NEEDED_OF_ACCOUNT = 0.98, 0.45
"""The part of the evidence that a copy of it would give, which a page must find in another."""
TELLING_SIGNATURE, GENERIC_SIGNATURE = 1.1, 0.5
"""What a shared signature adds. With `timeout` or `NullPointerException`, words must do the rest."""
OTHER_SIGNATURE = 0.3
"""What it takes away when each states its own."""
SAME_TITLE = 0.5
"""What the same title adds, unless it is vague."""
LEAST_TELLING = 0.5
"""A page with less than this outside boilerplate is like nothing, not even a copy of itself."""
TITLE_SHARE = 0.4
MOST_BOILERPLATE = 4
_BARE_TERMS = 28


@dataclass(frozen=True)
class Profiles:
    asks: csr_array
    """The share of each page that a term stands for."""
    holds: csr_array
    """The evidence that it gives for a term."""
    signed: Floats
    """1 where it states a signature."""

    def means(self, groups: Ints, wanted: Ints) -> Self:
        """One row for each of the `wanted` groups, which are sorted. `groups` names the group of each page."""
        corpus = np.flatnonzero(np.isin(groups, wanted))
        rows = np.searchsorted(wanted, groups[corpus])
        shares = (1 / np.bincount(rows)[rows]).astype(np.float32)
        mean = csr_array((shares, (rows.astype(np.int32), corpus.astype(np.int32))), shape=(len(wanted), len(groups)))
        return type(self)(mean @ self.asks, mean @ self.holds, mean @ self.signed)

    def evidence(self, ones: Ints, others: Ints) -> Floats:
        """Each of a pair is asked for in turn. A short page that a long one merely contains is not the same as it."""
        found = np.zeros(len(ones))
        for part in in_parts(len(ones)):
            one, other = ones[part], others[part]
            there, back = ((self.asks[a] * self.holds[b]).sum(axis=1) for a, b in ((one, other), (other, one)))
            found[part] = np.sqrt(there * back)
        return found - OTHER_SIGNATURE * self.signed[ones] * self.signed[others]

    def own_evidence(self) -> Floats:
        """What each page would find in a copy of itself."""
        return np.asarray((self.asks * self.holds).sum(axis=1) - OTHER_SIGNATURE * self.signed)


def profiles_of(corpus: Corpus, rows: Ints, ranker: Ranker) -> Profiles:
    """A stated signature is one more term, and so is the title as a whole."""
    signatures, headlines = _one_column_each(corpus.signatures(rows)), _one_column_each(corpus.headlines(rows))
    worth = OTHER_SIGNATURE + np.where(corpus.has_generic_signature(rows), GENERIC_SIGNATURE, TELLING_SIGNATURE)
    asks, holds = [], []
    for part in in_parts(len(rows)):
        place = corpus.service_words(rows[part])
        in_title = _shares(corpus, corpus.matrix.titles[rows[part]], place)
        asked, held = _of_words(corpus, rows[part], in_title, place, ranker)
        titled = _scaled(headlines[part], SAME_TITLE * in_title.sum(axis=1) ** 2)
        asks.append(hstack([asked, _scaled(signatures[part], worth[part]), titled], format="csr"))
        holds.append(hstack([held, signatures[part], headlines[part]], format="csr"))
    return Profiles(vstack(asks, format="csr"), vstack(holds, format="csr"), signatures.sum(axis=1))


def _of_words(
    corpus: Corpus, rows: Ints, in_title: csr_array, place: csr_array, ranker: Ranker
) -> tuple[csr_array, csr_array]:
    counts = corpus.matrix.counts[rows]
    in_text = _shares(corpus, with_values(counts, 1 + np.log(counts.data)), place)
    # The title says what is wrong, and the rest may be a form or a dump of versions. A vague title yields its share.
    asks = TITLE_SHARE * in_title + _scaled(in_text, 1 - TITLE_SHARE * in_title.sum(axis=1))
    holds = _evidence_given(corpus, rows, counts, ranker)
    needed = _needed(np.diff(asks.indptr), corpus.has_cause(rows))
    of_a_copy = SAME * np.minimum(1 / needed, asks.sum(axis=1) / LEAST_TELLING)
    return _scaled(asks, of_a_copy / np.maximum((asks * holds).sum(axis=1), 1e-9)), holds


def _needed(terms: Ints, has_cause: Mask) -> Floats:
    """Between bare alerts one word is all the difference; two people's accounts of one failure share about half."""
    bareness = np.exp(-((terms / _BARE_TERMS) ** 4)) * np.where(has_cause, 0.2, 1)
    return np.asarray(NEEDED_OF_ACCOUNT + (NEEDED_OF_BARE - NEEDED_OF_ACCOUNT) * bareness)


def _shares(corpus: Corpus, words: csr_array, place: csr_array) -> csr_array:
    """A row sums to less than 1 as far as it is boilerplate. Its own service's name says nothing either way."""
    weights = with_values(words, words.data * corpus.rarity[words.indices])
    weights = weights - weights * place
    padding = np.minimum(words @ corpus.is_boilerplate, MOST_BOILERPLATE) * np.log(len(corpus.rows) + PRIOR_RECORDS)
    return _scaled(weights, 1 / np.maximum(weights.sum(axis=1) + padding, 1e-9))


def _evidence_given(corpus: Corpus, rows: Ints, counts: csr_array, ranker: Ranker) -> csr_array:
    damping = K1 * (1 - B + B * corpus.matrix.lengths[rows] / corpus.mean_length)
    saturated = counts.data / (counts.data + damping[rows_of(counts)])
    return with_values(counts, ranker.evidence["text_similarity"] * saturated + ranker.evidence.get("coverage", 0))


def _one_column_each(numbers: Ints) -> csr_array:
    rows = np.flatnonzero(numbers).astype(np.int32)
    places = (rows, numbers[rows].astype(np.int32))
    return csr_array((np.ones(len(rows), np.float32), places), (len(numbers), numbers.max() + 1))


def _scaled(matrix: csr_array, by_row: Floats) -> csr_array:
    return with_values(matrix, matrix.data * by_row.astype(np.float32)[rows_of(matrix)])
