"""The terms that a paste is searched by, each with its weight."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from incident_memory.search.text.codes import CODE
from incident_memory.search.text.paste import Symptom
from incident_memory.search.text.terms import WORD, split_word
from incident_memory.search.text.wording import ADDRESS, without_ids

_HALF_WEIGHT_AT = 20
_HEAD_WORDS = 30
_FEW_WORDS = 4
"""Among so few, a number is meant."""
_READING = re.compile(r"[\d.-]+(?:[a-zA-Z]{1,3})?")
_DOTTED = re.compile(r"\d+(?:\.\d+)+")


@dataclass
class QueryTerm:
    word: str
    """Where it came from, as typed."""
    weight: float = 0
    """Before IDF."""
    wholes: tuple[int, ...] = ()
    """A record that holds the identifier holds its parts, however it spells it."""
    is_optional: bool = True
    """That no record holds an address, a reading or one spelling of an identifier says nothing."""
    symptoms: set[int] = field(default_factory=set)
    """Which of the paste's symptoms it stands in."""


def weighted_terms(symptoms: Sequence[Symptom]) -> dict[int, QueryTerm]:
    """In the order of the paste."""
    terms: dict[int, QueryTerm] = {}
    for number, symptom in enumerate(symptoms):
        for term, own in _terms_of(symptom).items():
            known = terms.setdefault(term, own)
            known.weight = max(known.weight, own.weight)
            known.is_optional &= own.is_optional
            known.symptoms.add(number)
    return terms


def _is_version(word: str) -> bool:
    return bool(_DOTTED.fullmatch(word)) and word.count(".") > 1 and not ADDRESS.match(word)


def _terms_of(symptom: Symptom) -> dict[int, QueryTerm]:
    """Early words, the first line and repeated words count for more: an alert opens with what is wrong."""
    text = without_ids(symptom.text).strip()
    codes = {word for code in CODE.finditer(text) for word in WORD.findall(code[0])}
    words = WORD.findall(text)
    head = min(len(WORD.findall(text.partition("\n")[0])), _HEAD_WORDS)
    has_enough_words = sum(word[0].isalpha() and any(split_word(word)) for word in words[:50]) > _FEW_WORDS
    terms: dict[int, QueryTerm] = {}
    counts: Counter[int] = Counter()
    for position, word in enumerate(words):
        is_number = word not in codes and bool(_READING.fullmatch(word))
        if is_number and has_enough_words and not _DOTTED.fullmatch(word):
            continue
        weight = symptom.weight * (_HALF_WEIGHT_AT / (_HALF_WEIGHT_AT + position) + 0.5 * (position < head))
        parts, wholes = split_word(word)
        is_optional = is_number and not (position < head and _is_version(word))
        for term in parts:
            terms.setdefault(term, QueryTerm(word, weight, wholes, is_optional))
        for term in wholes:
            terms.setdefault(term, QueryTerm(word, weight))
        counts.update(parts + wholes)
    for term, own in terms.items():
        own.weight *= 1 + math.log(counts[term])
    return terms
