"""Text to search terms, made for operations text. A term is kept as a 64-bit hash, so the index has no vocabulary."""

import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterator, Set
from functools import lru_cache
from itertools import chain
from string import ascii_lowercase
from typing import NamedTuple

import Stemmer

from incident_memory.search.text.wording import key_of, without_ids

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
WORD = re.compile(rf"[A-Za-z](?:#|\+\+)(?![\w#+])|[{_LETTER}]+(?:[.\-][{_LETTER}]+)*")
_PART = re.compile(rf"[45](?:xx|XX)|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[{_UNSPACED}]+|[^\dA-Za-z_.\-{_UNSPACED}]+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_HAN = re.compile("[\u3400-\u9fff]")
_ACCENT = re.compile("[\u0300-\u036f]")
_STROKED = dict(zip("łøđðħıŧßæœþ", [*"loddhit", "ss", "ae", "oe", "th"], strict=True))
_PLAIN_LETTERS = str.maketrans(_STROKED | {old.upper(): new.upper() for old, new in _STROKED.items() if old != "ß"})
_UNDIVIDED = re.compile(r"[vV]?(\d+(?:\.\d+)+)|([A-Za-z][#+]+)")
"""A version, an address, `C#`."""
_stemmer = Stemmer.Stemmer("english", 0)
_stemming = threading.Lock()


class WordTerms(NamedTuple):
    parts: tuple[int, ...]
    wholes: tuple[int, ...]
    """Of an identifier, which a record may spell with or without its capitals and joints."""


@lru_cache(1 << 16)
def split_word(word: str) -> WordTerms:
    """`db.PoolSize` has the parts db, pool and size, and the wholes poolsize and db.poolsize.

    Scripts without spaces give pairs of characters.
    """
    word = without_accents(word)
    if undivided := _UNDIVIDED.fullmatch(word):
        return WordTerms((key_of(undivided[1] or undivided[2].lower()),), ())
    found: list[str] = []
    wholes = []
    segments = re.split(r"[.\-]", word)
    for segment in segments:
        parts = [part.casefold() for part in _PART.findall(segment)]
        for part in parts:
            if _IS_UNSPACED.match(part):
                found += [part[at : at + 2] for at in range(max(1, len(part) - 1))]
            elif part not in STOP_WORDS:
                found.append(_stem(part))
        if len(parts) > 1 and not _IS_UNSPACED.search(segment):
            wholes.append(_stem("".join(parts)))
    if len(segments) > 1:
        wholes.append(word.casefold())
    return WordTerms(tuple(map(key_of, found)), tuple(map(key_of, wholes)))


@lru_cache(1 << 16)
def terms_of(word: str) -> tuple[int, ...]:
    """All by which a stored word can be found. One Han character is a word too."""
    parts, wholes = split_word(word)
    return (*parts, *map(key_of, _HAN.findall(word) if len(word) > 1 else ()), *wholes)


def terms_in(text: str) -> Iterator[int]:
    return chain.from_iterable(map(terms_of, WORD.findall(text)))


def count_terms(text: str) -> Counter[int]:
    return Counter(terms_in(without_ids(text)))


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text))).translate(_PLAIN_LETTERS)


@lru_cache(16)
def respellings(word: str) -> tuple[int, ...]:
    """The terms of what a slip of the finger may have meant. A short word with another letter is another word."""
    word = word.lower()
    cuts = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
    found = {head + tail[1] + tail[0] + tail[2:] for head, tail in cuts if len(tail) > 1}
    found |= {head + tail[1:] for head, tail in cuts if tail and (len(word) > 6 or tail[0] == head[-1])}
    found |= {
        head + letter + tail for head, tail in cuts for letter in (ascii_lowercase if len(word) > 5 else head[-1])
    }
    if len(word) > 7:
        found |= {head + letter + tail[1:] for head, tail in cuts if tail for letter in ascii_lowercase}
    with _stemming:
        return tuple(map(key_of, sorted(set(_stemmer.stemWords(list(found))))))


def matched_spans(text: str, terms: Set[int]) -> list[tuple[int, int]]:
    """Where the words that give any of these terms start and end. Of a longer name, only the parts that do."""
    spans: list[tuple[int, int]] = []
    for word in WORD.finditer(text):
        if terms.isdisjoint(terms_of(word[0])):
            continue
        is_plain = word[0].isascii() and word[0].isalpha() and word[0][1:].islower()
        is_whole = is_plain or not terms.isdisjoint(split_word(word[0]).wholes[-1:])
        parts = [] if is_whole else _parts_with(word, terms)
        for start, end in parts or [word.span()]:
            joined = spans and start <= spans[-1][1]
            spans.append((spans.pop()[0] if joined else start, end))
    return spans


def _parts_with(word: re.Match[str], terms: Set[int]) -> list[tuple[int, int]]:
    spans = []
    for part in _PART.finditer(word.string, *word.span()):
        start, end = part.span()
        pieces = [(at, at + 2) for at in range(start, end - 1)] if _IS_UNSPACED.match(part[0]) else [(start, end)]
        pieces += [han.span() for han in _HAN.finditer(word.string, start, end)]
        spans += [(a, b) for a, b in pieces if not terms.isdisjoint(split_word(word.string[a:b]).parts)]
    return sorted(spans)


def _stem(word: str) -> str:
    with _stemming:  # A stemmer keeps state between calls.
        return str(_stemmer.stemWord(word))
