"""Responders' marks have the last word on a group."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from incident_memory.model.search import Mark
from incident_memory.recurrence.facts import Facts
from incident_memory.search.text.terms import count_terms
from incident_memory.search.text.wording import wording

_TITLES_COMPARED = 50
Pair = tuple[str, str]


def marked_pairs(marks: Sequence[Mark]) -> dict[Pair, bool]:
    """Marks come oldest first, and the latest word stands. Two precedents marked for one search are a pair too."""
    by_subject: defaultdict[tuple[str | None, str], dict[str, bool]] = defaultdict(dict)
    sameness: dict[Pair, bool] = {}
    for mark in marks:
        if mark.incident_id:
            sameness[_pair(mark.incident_id, mark.precedent_id)] = mark.same
        else:
            by_subject[mark.service, wording(mark.text)][mark.precedent_id] = mark.same
    implied: dict[Pair, bool] = {}
    for words in by_subject.values():
        if anchor := next((each for each, same in words.items() if same), None):
            implied |= {_pair(anchor, each): same for each, same in words.items() if each != anchor}
    return implied | sameness


def corrected(groups: list[list[str]], sameness: Mapping[Pair, bool], facts: Mapping[str, Facts]) -> list[list[str]]:
    """ "Not the same" takes the odd one out; "same" joins two groups, unless that would undo a "not the same"."""
    sameness = {
        pair: same for pair, same in sameness.items() if pair[0] != pair[1] and all(each in facts for each in pair)
    }
    if not sameness:
        return groups
    group_of = {each: members for members in map(set, groups) for each in members}
    apart = [pair for pair, same in sameness.items() if not same]
    doubts: Counter[str] = Counter()
    for (one, other), same in sameness.items():
        if other in group_of.get(one, ()):
            doubts.update(dict.fromkeys((one, other), -1 if same else 1))
    for one, other in apart:
        if other in (members := group_of.get(one, set())):
            odd = max((one, other), key=lambda each: (doubts[each], -_fit(each, members, facts)))
            members.remove(odd)
            group_of[odd] = {odd}
    for pair in (pair for pair, same in sameness.items() if same):
        smaller, larger = sorted((group_of.setdefault(each, {each}) for each in pair), key=len)
        if not any((a in smaller and b in larger) or (b in smaller and a in larger) for a, b in apart):
            larger |= smaller
            group_of.update(dict.fromkeys(smaller, larger))
    distinct = {id(members): members for members in group_of.values()}
    return [list(members) for members in distinct.values()]


def _fit(incident_id: str, members: set[str], facts: Mapping[str, Facts]) -> float:
    """How much of its title the rest of the group shares."""
    own = count_terms(facts[incident_id].title).keys()
    others = [each for each in sorted(members - {incident_id})[:_TITLES_COMPARED] if each in facts]
    return sum(len(own & count_terms(facts[each].title).keys()) for each in others) / max(len(own), 1)


def _pair(one: str, other: str) -> Pair:
    return min(one, other), max(one, other)
