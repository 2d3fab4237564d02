"""Which rows a question may see: those that are old enough, with identical pages folded into the newest."""

import math
from typing import NamedTuple

import numpy as np

from incident_memory.search.arrays import Ints, Mask
from incident_memory.search.index import Index

MOST_TWINS = 100


class View(NamedTuple):
    rows: Mask
    """One row for each distinct page."""
    repeated: Ints
    """The visible rows of pages that are stored more than once, by fold key and then oldest first."""
    keys: Ints
    """The fold key of each of those."""

    def copies(self, index: Index, row: int) -> Ints:
        """Every visible row of that page, oldest first."""
        key = index.fold_keys[row]
        found = self.repeated[np.searchsorted(self.keys, key, "left") : np.searchsorted(self.keys, key, "right")]
        return found if len(found) else np.array([row])


def view_of(index: Index, before: float = math.inf, hidden: Ints | None = None) -> View:
    visible = index.alive & (index.started < before)
    if hidden is not None:
        visible[hidden] = False
    repeated = index.repeated[visible[index.repeated]]
    keys = index.fold_keys[repeated]
    visible[repeated[:-1][keys[:-1] == keys[1:]]] = False
    return View(visible, repeated, keys)
