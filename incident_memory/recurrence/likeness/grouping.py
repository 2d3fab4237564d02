"""Sorts the index's pages into groups by their text and signature, and keeps that current."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from incident_memory.recurrence.facts import Facts
from incident_memory.recurrence.likeness.corpus import Corpus
from incident_memory.recurrence.likeness.linkage import linked
from incident_memory.recurrence.likeness.neighbours import nearest_rows
from incident_memory.recurrence.likeness.profiles import SAME, profiles_of
from incident_memory.search.index.arrays import Ints, Mask
from incident_memory.search.ranking.ranker import Ranker
from incident_memory.search.term_matrix import TermMatrix

ALWAYS_ANEW = 2_000
"""Up to this many pages, grouping them all takes a moment, and the result depends on the store alone."""
MOST_PATCHED = 200
ALONE = 0
"""The group of a page so vague that not even its copies are known to be one failure."""


@dataclass(frozen=True)
class Grouping:
    ranker: Ranker
    keys: Ints
    """Of each page, sorted."""
    groups: Ints
    """For each page, the key of one page of its group."""
    patched: int = 0
    """How many pages were fitted in since all were grouped. Rarities drift, so this is bounded."""

    def members(self, matrix: TermMatrix) -> list[list[str]]:
        """The incidents of each group, also where there is only one. Those that are too vague are in none."""
        rows = np.flatnonzero(matrix.alive)
        groups = self.groups[np.searchsorted(self.keys, matrix.fold_keys[rows])]
        found: dict[int, list[str]] = {}
        for group, incident_id in zip(groups.tolist(), matrix.ids(rows), strict=True):
            found.setdefault(group, []).append(incident_id)
        return [members for group, members in found.items() if group != ALONE]


def grouped(matrix: TermMatrix, facts: Mapping[str, Facts], ranker: Ranker, earlier: Grouping | None) -> Grouping:
    """The one rule for "the same failure". `earlier` is its last result, which saves work in a large store."""
    corpus = Corpus(matrix, facts)
    rows = corpus.rows[np.argsort(corpus.matrix.fold_keys[corpus.rows])]
    keys = corpus.matrix.fold_keys[rows]
    if earlier and earlier.ranker == ranker and len(earlier.keys) > ALWAYS_ANEW:
        places = np.searchsorted(earlier.keys, keys).clip(max=len(earlier.keys) - 1)
        is_new = earlier.keys[places] != keys
        new = int(is_new.sum())
        if new <= MOST_PATCHED and earlier.patched + new <= len(keys) // 20:
            groups = np.where(is_new, ALONE, earlier.groups[places])
            if new:
                touched = _near(corpus, rows, groups, is_new, ranker)
                groups[touched] = _groups_of(corpus, rows[touched], ranker)
            return Grouping(ranker, keys, groups, earlier.patched + new)
    return Grouping(ranker, keys, _groups_of(corpus, rows, ranker) if len(rows) else keys)


def _near(corpus: Corpus, rows: Ints, groups: Ints, is_new: Mask, ranker: Ranker) -> Mask:
    """The new pages, their nearest neighbours, and the whole groups of those."""
    touched = is_new.copy()
    touched[nearest_rows(profiles_of(corpus, rows[is_new], ranker).asks, corpus.matrix.counts[rows])] = True
    # A group is named after a page, which may have gone and come back.
    named = np.concatenate([groups[touched], corpus.matrix.fold_keys[rows[touched]]])
    return np.logical_or(touched, np.isin(groups, named[named != ALONE]))


def _groups_of(corpus: Corpus, rows: Ints, ranker: Ranker) -> Ints:
    services = corpus.services(rows)
    order = np.lexsort((corpus.matrix.started[rows], services))
    profiles = profiles_of(corpus, rows[order], ranker)
    firsts = linked(profiles, services[order])
    is_vague = (profiles.own_evidence() < SAME) & (np.bincount(firsts)[firsts] == 1)
    groups = np.empty(len(rows), np.int64)
    groups[order] = np.where(is_vague, ALONE, corpus.matrix.fold_keys[rows[order][firsts]])
    return groups
