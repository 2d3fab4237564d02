"""Sorts the index's pages into groups by their text and signature, and keeps that current."""

from dataclasses import dataclass

import numpy as np

from incident_memory.review.linkage import linked
from incident_memory.review.neighbours import nearest_rows
from incident_memory.review.pages import Pages
from incident_memory.review.profiles import SAME, profiles_of
from incident_memory.search.index.arrays import Ints, Mask
from incident_memory.search.index.inverted import Index
from incident_memory.search.ranking.ranker import Ranker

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

    def members(self, index: Index) -> list[list[str]]:
        """The incidents of each group that has more than one."""
        rows = np.flatnonzero(index.alive)
        groups = self.groups[np.searchsorted(self.keys, index.fold_keys[rows])]
        _, places, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        wanted = (sizes[places] > 1) & (groups != ALONE)
        found: dict[int, list[str]] = {}
        for group, incident_id in zip(
            groups[wanted].tolist(), index.ids[rows[wanted]].astype(str).tolist(), strict=True
        ):
            found.setdefault(group, []).append(incident_id)
        return list(found.values())


def grouped(pages: Pages, ranker: Ranker, earlier: Grouping | None) -> Grouping:
    rows = pages.rows[np.argsort(pages.index.fold_keys[pages.rows])]
    keys = pages.index.fold_keys[rows]
    if earlier and earlier.ranker == ranker and len(earlier.keys) > ALWAYS_ANEW:
        places = np.searchsorted(earlier.keys, keys).clip(max=len(earlier.keys) - 1)
        is_new = earlier.keys[places] != keys
        new = int(is_new.sum())
        if new <= MOST_PATCHED and earlier.patched + new <= len(keys) // 20:
            groups = np.where(is_new, ALONE, earlier.groups[places])
            if new:
                touched = _near(pages, rows, groups, is_new, ranker)
                groups[touched] = _groups_of(pages, rows[touched], ranker)
            return Grouping(ranker, keys, groups, earlier.patched + new)
    return Grouping(ranker, keys, _groups_of(pages, rows, ranker) if len(rows) else keys)


def _near(pages: Pages, rows: Ints, groups: Ints, is_new: Mask, ranker: Ranker) -> Mask:
    """The new pages, their nearest neighbours, and the whole groups of those."""
    touched = is_new.copy()
    touched[nearest_rows(profiles_of(pages, rows[is_new], ranker).asks, pages.counts[rows])] = True
    # A group is named after a page, which may have gone and come back.
    named = np.concatenate([groups[touched], pages.index.fold_keys[rows[touched]]])
    return np.logical_or(touched, np.isin(groups, named[named != ALONE]))


def _groups_of(pages: Pages, rows: Ints, ranker: Ranker) -> Ints:
    services = pages.services(rows)
    order = np.lexsort((pages.index.started[rows], services))
    profiles = profiles_of(pages, rows[order], ranker)
    firsts = linked(profiles, services[order])
    is_vague = (profiles.own_evidence() < SAME) & (np.bincount(firsts)[firsts] == 1)
    groups = np.empty(len(rows), np.int64)
    groups[order] = np.where(is_vague, ALONE, pages.index.fold_keys[rows[order][firsts]])
    return groups
