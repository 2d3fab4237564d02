"""Text to search terms, made for operations text. A term is kept as a 64-bit hash, so the index has no vocabulary."""

import math
import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Container
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import Stemmer

from incident_memory.search.text.wording import key_of, without_particulars

# Unlike the usual lists, this keeps what an outage is made of: no, not, down, up, out, off, full, empty, back.
STOP_WORDS = frozenset(
    """a about above across after again against all almost along already also although always am among an and another
    any anyone anything are around as at be became because become been before being below between both but by can could
    did do does doing done during each either else enough etc even ever every everyone everything few for from further
    get give go had has have he her here him his how however i if in into is it its itself just keep least less made
    many may me might more most much must my neither never nevertheless next nobody none nor nothing now of often on
    once one only onto or other others our ours over own per perhaps please put rather re s same see seem seemed seems
    several she should since so some somehow someone something sometimes still such t take than that the their them
    then there therefore these they this those though through thus to together too toward under until upon us very via
    was we well were what whatever when whenever where whether which while who whole whom whose why will with within
    without would yet you your""".split()  # noqa: SIM905
)
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = r"\w\u0300-\u036f\u0900-\u0963\u0966-\u0dff\u0e31-\u0e4e\u3099\u309a"  # With the marks that \w leaves out.
WORD = re.compile(rf"[{_LETTER}]+(?:[.\-][{_LETTER}]+)*")
_PART = re.compile(rf"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[{_UNSPACED}]+|[^\dA-Za-z_.\-{_UNSPACED}]+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_ACCENT = re.compile("[\u0300-\u036f]")
_HALF_WEIGHT_AT = 20
_HEAD_WORDS = 30
_stemmer = Stemmer.Stemmer("english", 0)
_stemming = threading.Lock()


class QueryTerm(NamedTuple):
    weight: float
    """Before IDF."""
    word: str
    """Where it came from, as typed."""


@lru_cache(1 << 16)
def terms_of(word: str) -> tuple[int, ...]:
    """`db.PoolSize` gives db, pool, size, poolsize and db.poolsize. Scripts without spaces give character pairs."""
    if not word.isascii():
        word = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", word.replace("ß", "ss"))))
    found: list[str] = []
    segments = re.split(r"[.\-]", word)
    for segment in segments:
        parts = [part.casefold() for part in _PART.findall(segment)]
        for part in parts:
            if _IS_UNSPACED.match(part):
                found += [part[at : at + 2] for at in range(max(1, len(part) - 1))]
            elif part not in STOP_WORDS:
                found.append(_stem(part))
        if len(parts) > 1 and not _IS_UNSPACED.search(segment):
            found.append(_stem("".join(parts)))
    if len(segments) > 1:
        found.append(word.casefold())
    return tuple(map(key_of, found))


def count_terms(text: str) -> Counter[int]:
    return Counter(chain.from_iterable(map(terms_of, WORD.findall(without_particulars(text)))))


def query_terms(text: str) -> dict[int, QueryTerm]:
    """Early words, the first line and repeated words count for more: an alert opens with what is wrong."""
    first: dict[int, tuple[int, str]] = {}
    counts: Counter[int] = Counter()
    for position, word in enumerate(WORD.findall(without_particulars(text))):
        for term in terms_of(word):
            first.setdefault(term, (position, word))
            counts[term] += 1
    head = count_terms(" ".join(text.strip().partition("\n")[0].split()[:_HEAD_WORDS]))
    return {
        term: QueryTerm(
            (_HALF_WEIGHT_AT / (_HALF_WEIGHT_AT + position) + 0.5 * (term in head)) * (1 + math.log(counts[term])), word
        )
        for term, (position, word) in first.items()
    }


def matched_spans(text: str, terms: Container[int]) -> list[tuple[int, int]]:
    """Where the words that give any of these terms start and end. Of a longer name, only the parts that do."""
    spans: list[tuple[int, int]] = []
    for word in WORD.finditer(text):
        own = terms_of(word[0])
        if not any(term in terms for term in own):
            continue
        parts = [] if own[-1] in terms else _parts_with(word, terms)
        for start, end in parts or [word.span()]:
            joined = spans and start <= spans[-1][1]
            spans.append((spans.pop()[0] if joined else start, end))
    return spans


def _parts_with(word: re.Match[str], terms: Container[int]) -> list[tuple[int, int]]:
    spans = []
    for part in _PART.finditer(word.string, *word.span()):
        start, end = part.span()
        pieces = [(at, at + 2) for at in range(start, end - 1)] if _IS_UNSPACED.match(part[0]) else [(start, end)]
        spans += [(a, b) for a, b in pieces if any(term in terms for term in terms_of(word.string[a:b]))]
    return spans


def _stem(word: str) -> str:
    with _stemming:  # A stemmer keeps state between calls.
        return str(_stemmer.stemWord(word))
