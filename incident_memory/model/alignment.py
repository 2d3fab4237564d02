"""Which lines of a later text are the lines of an earlier one."""

from collections import defaultdict, deque
from collections.abc import Sequence
from difflib import SequenceMatcher

REWORDED = 0.6
_MOST_COMPARED = 2_500
_COMPARED_LENGTH = 400


def aligned(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """For each place in `old` that has a successor, its place in `new`: the same text, or else a rewording of it."""
    pairs = identical(old, new)
    taken = set(pairs.values())
    gone, fresh = [at for at in range(len(old)) if at not in pairs], [at for at in range(len(new)) if at not in taken]
    if len(gone) * len(fresh) <= _MOST_COMPARED:
        for likeness, was, now in sorted((-_likeness(old[a], new[b]), a, b) for a in gone for b in fresh):
            if -likeness >= REWORDED and was not in pairs and now not in taken:
                pairs[was] = now
                taken.add(now)
    return pairs


def identical(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """As `aligned`, for unchanged lines alone. Equal ones pair in order."""
    places: defaultdict[str, deque[int]] = defaultdict(deque)
    for at, text in enumerate(new):
        places[text].append(at)
    return {at: places[text].popleft() for at, text in enumerate(old) if places[text]}


def _likeness(one: str, other: str) -> float:
    """A line that was only extended or cut is still that line."""
    one, other = one[:_COMPARED_LENGTH].casefold(), other[:_COMPARED_LENGTH].casefold()
    likeness = SequenceMatcher(None, one, other, autojunk=False).ratio()
    shorter, longer = sorted((one.rstrip("."), other.rstrip(".")), key=len)
    return max(likeness, REWORDED) if " " in shorter and shorter in longer else likeness
