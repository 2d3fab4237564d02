"""Array shapes that the index is made of."""

from collections.abc import Sequence
from datetime import datetime
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
SAMPLE_STEP = 16


class Ragged(NamedTuple):
    """Lists of different lengths in one array: list `n` is `values[starts[n]:starts[n + 1]]`."""

    starts: Ints
    values: NDArray[Any]

    @classmethod
    def of(cls, lengths: Sequence[int] | Ints, values: NDArray[Any]) -> Self:
        return cls(np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]), values)

    @classmethod
    def of_terms(cls, lists: Sequence[Sequence[int]]) -> Self:
        return cls.of([len(each) for each in lists], np.fromiter(chain.from_iterable(lists), np.int64))

    @property
    def lengths(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    def at(self, position: int) -> NDArray[Any]:
        return self.values[self.starts[position] : self.starts[position + 1]]

    def owners(self, places: Ints) -> Ints:
        """Which list each of these places in `values` belongs to."""
        return np.searchsorted(self.starts, places, "right") - 1

    def taken(self, positions: Ints) -> "Ragged":
        """Those lists, in that order."""
        firsts = self.starts[positions]
        lengths = self.starts[positions + 1] - firsts
        starts = np.zeros(len(positions) + 1, np.int64)
        lengths.cumsum(out=starts[1:])
        return Ragged(starts, self.values.take(np.arange(starts[-1]) + (firsts - starts[:-1]).repeat(lengths), axis=0))

    def kept(self, keep: Mask) -> "Ragged":
        return self if keep.all() else Ragged.of(self.lengths[keep], self.values[np.repeat(keep, self.lengths)])


def joined(parts: Sequence[Ragged]) -> Ragged:
    if len(parts) == 1:
        return parts[0]
    values = [part.values for part in parts if len(part.values)] or [parts[0].values]
    return Ragged.of(np.concatenate([part.lengths for part in parts]), np.concatenate(values))


def unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors))[..., None], 1e-9)  # type: ignore[no-any-return]


def faded(started: Floats, now: datetime, half_life_days: float) -> Floats:
    """1 for what started just now, 0 for what has no date."""
    return np.asarray(0.5 ** (np.maximum(now.timestamp() - started, 0) / 86400 / half_life_days))


def holds(holders: Ints, rows: Ints) -> Mask:
    """Which of the rows are among the sorted holders."""
    return holders.searchsorted(rows, "right") > holders.searchsorted(rows, "left")


def sample_of(values: NDArray[Any], among: Mask) -> NDArray[Any]:
    return np.asarray(values[::SAMPLE_STEP][among[::SAMPLE_STEP]])


def best_rows(scores: Floats, among: Mask, count: int) -> Ints:
    """The rows with the highest scores, in no order."""
    if len(scores) <= count:
        return np.flatnonzero(among)
    if len(sample := sample_of(scores, among)) > 10 * count:
        # The best of all score at least as much as the best of some.
        rows = np.flatnonzero(among & (scores >= np.partition(sample, -count)[-count]))
        return rows[np.argpartition(-scores[rows], count - 1)[:count]]
    rows = np.argpartition(np.where(among, -scores, np.inf), count)[:count]
    return rows[among[rows]]
