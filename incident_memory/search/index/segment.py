"""An immutable block of the index. Nothing in it depends on other records, so blocks merge without refitting."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incident_memory.search.index.arrays import Floats, Ints, Mask, Ragged, joined, unit
from incident_memory.search.index.signs import Signs, shortlist, signs_of
from incident_memory.search.text.document import Document, account_and_aside, reference_key
from incident_memory.search.text.terms import count_terms, terms_in
from incident_memory.search.text.wording import without_ids

TITLE_WEIGHT = 4
FACTS = np.dtype(
    [
        ("started", "f8"),
        ("fold", "i8"),
        ("digest", "i8"),
        ("read_at", "i8"),
        ("length", "f4"),
        ("embedded", "?"),
        ("cause", "?"),
        ("fix", "?"),
        ("long", "?"),
        ("id", "S16"),
    ]
)
BREAK = -1
"""Ends each sentence of an account."""
_SENTENCE_END = re.compile(r"[.!?]\s+|[。！？]|\n\s*\n|\n(?![a-z])")
POSTING = np.dtype([("row", "i4"), ("count", "f4")])


class EmbeddedDocument(NamedTuple):
    document: Document
    vectors: NDArray[np.int8] | None
    """One row a passage; none until they are computed."""


@dataclass(frozen=True)
class Segment:
    facts: NDArray[Any]
    """One row of `FACTS` a record."""
    names: Ragged
    """Each record's `Names`, as UTF-8 with line breaks between."""
    titles: Ragged
    """Each record's title terms."""
    references: Ragged
    passages: Ragged
    gists: Floats
    """The mean of each record's passage vectors, which is what a query scans."""
    signs: Signs
    terms: Ints
    """Sorted; `postings` has one list for each."""
    postings: Ragged
    accounts: Ragged
    """Each record's title and what went wrong, word by word, as places in `terms`."""

    def __len__(self) -> int:
        return len(self.facts)

    @cached_property
    def gist_sum(self) -> Floats:
        return self.gists.sum(axis=0, dtype=np.float64)  # type: ignore[no-any-return]

    def with_vectors(self, each: list[NDArray[np.int8] | None]) -> "Segment":
        """In place of those that it has."""
        facts, (passages, gists) = self.facts.copy(), _vectors(each)
        facts["embedded"] = [vectors is not None for vectors in each]
        return replace(self, facts=facts, passages=passages, gists=gists, signs=signs_of(gists))

    def scan(self, vector: Floats, among: Mask) -> tuple[Ints, Floats]:
        """Those of the rows that may be nearest to the vector, and how near each is."""
        if self.signs.size:
            rows = shortlist(self.signs, vector, among)
            return rows, self.gists.take(rows, axis=0) @ vector
        rows = np.flatnonzero(among)
        return rows, (self.gists @ vector)[rows] if self.gists.shape[1] else np.zeros(len(rows), np.float32)

    def accounts_of(self, rows: Ints) -> Ragged:
        """As terms."""
        starts, places = self.accounts.taken(rows)
        return Ragged(starts, np.where(places == BREAK, BREAK, self.terms.take(places)) if len(self.terms) else places)

    def look_up(self, terms: Ints) -> list[NDArray[Any]]:
        """Each term's postings, in row order."""
        starts, ends = self._spans(terms)
        return [self.postings.values[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]

    def spread(self, terms: Ints) -> Ints:
        starts, ends = self._spans(terms)
        return ends - starts

    def _spans(self, terms: Ints) -> tuple[Ints, Ints]:
        first = self.terms.searchsorted(terms)
        past = first + (self.terms.take(first, mode="clip") == terms) if len(self.terms) else first
        return self.postings.starts[first], self.postings.starts[past]


def build_segment(entries: Sequence[EmbeddedDocument], revision: int = 0) -> Segment:
    """`revision` is the store's, as they were read."""
    facts = np.zeros(len(entries), FACTS)
    names, titles, references, lengths, sentences = [], [], [], [], []
    terms: list[int] = []
    counts: list[int] = []
    for row, (document, vectors) in enumerate(entries):
        title = list(terms_in(without_ids(f"{document.title} {document.name}")))
        account, aside = account_and_aside(document)
        sentences.append([*title, BREAK, *_sentences(account)])
        counted = Counter(sentences[-1] + title * (TITLE_WEIGHT - 1))
        counted.update(count_terms(aside))
        del counted[BREAK]
        flags = (vectors is not None, document.has_cause, document.has_fix, document.is_long)
        keys = (document.fold_key, document.digest, revision)
        facts[row] = (document.started, *keys, counted.total(), *flags, document.id)
        names.append("\n".join(name.replace("\n", " ") for name in document.names).encode())
        titles.append(list(dict.fromkeys(title)))
        references.append(list(dict.fromkeys(map(reference_key, document.references))))
        terms += counted.keys()
        counts += counted.values()
        lengths.append(len(counted))
    postings = np.empty(len(terms), POSTING)
    postings["row"], postings["count"] = np.repeat(np.arange(len(entries)), lengths), counts
    vocabulary, places = np.unique_inverse(np.array(terms, np.int64))
    starts, words = Ragged.of_terms(sentences)
    passages, gists = _vectors([entry.vectors for entry in entries])
    return Segment(
        facts,
        Ragged.of([len(name) for name in names], np.frombuffer(b"".join(names), np.uint8)),
        Ragged.of_terms(titles),
        Ragged.of_terms(references),
        passages,
        gists,
        signs_of(gists),
        *_inverted(vocabulary, places, postings),
        Ragged(starts, np.where(words == BREAK, BREAK, np.searchsorted(vocabulary, words)).astype(np.int32)),
    )


def _sentences(text: str) -> Iterator[int]:
    for sentence in _SENTENCE_END.split(without_ids(text)):
        if terms := list(terms_in(sentence)):
            yield from (*terms, BREAK)


def merge_segments(segments: Sequence[Segment], keep: Sequence[Mask]) -> Segment:
    """The kept rows of each, in order."""
    vocabulary = np.unique(np.concatenate([segment.terms for segment in segments]))
    places, postings, first_row = [], [], 0
    pairs = list(zip(segments, keep, strict=True))
    for segment, kept in pairs:
        alive = kept[segment.postings.values["row"]]
        own = np.searchsorted(vocabulary, segment.terms).astype(np.int32)
        places.append(np.repeat(own, segment.postings.lengths)[alive])
        postings.append(segment.postings.values[alive])
        postings[-1]["row"] = (first_row + np.cumsum(kept, dtype=np.int32) - 1)[postings[-1]["row"]]
        first_row += int(kept.sum())
    inverted = _inverted(vocabulary, np.concatenate(places), np.concatenate(postings))
    del places, postings
    return Segment(
        np.concatenate([segment.facts[kept] for segment, kept in pairs]),
        joined([segment.names.kept(kept) for segment, kept in pairs]),
        joined([segment.titles.kept(kept) for segment, kept in pairs]),
        joined([segment.references.kept(kept) for segment, kept in pairs]),
        joined([segment.passages.kept(kept) for segment, kept in pairs]),
        gists := _merged_gists(pairs, first_row),
        signs_of(gists),
        *inverted,
        joined([_renumbered(segment.accounts.kept(kept), segment.terms, inverted[0]) for segment, kept in pairs]),
    )


def _renumbered(accounts: Ragged, old_terms: Ints, new_terms: Ints) -> Ragged:
    places = np.append(np.searchsorted(new_terms, old_terms), BREAK).astype(np.int32)
    return Ragged(accounts.starts, places[accounts.values])


def _inverted(vocabulary: Ints, places: Ints, postings: NDArray[Any]) -> tuple[Ints, Ragged]:
    lengths = np.bincount(places, minlength=len(vocabulary))
    return vocabulary[lengths > 0], Ragged.of(lengths[lengths > 0], postings[np.argsort(places, kind="stable")])


def _vectors(each: list[NDArray[np.int8] | None]) -> tuple[Ragged, Floats]:
    present = [vectors for vectors in each if vectors is not None]
    values = np.concatenate(present) if present else np.zeros((0, 0), np.int8)
    gists = np.zeros((len(each), values.shape[1]), np.float32)
    for row, vectors in enumerate(each):
        if vectors is not None:
            gists[row] = unit(vectors.astype(np.float32)).sum(axis=0)
    return Ragged.of([0 if vectors is None else len(vectors) for vectors in each], values), unit(gists)


def _merged_gists(pairs: list[tuple[Segment, Mask]], size: int) -> Floats:
    # Filled in place: this is the largest array, and a block without vectors has no columns yet.
    gists = np.zeros((size, max(segment.gists.shape[1] for segment, _ in pairs)), np.float32)
    row = 0
    for segment, kept in pairs:
        rows = np.flatnonzero(kept)
        if segment.gists.shape[1]:
            np.take(segment.gists, rows, axis=0, out=gists[row : row + len(rows)], mode="clip")
        row += len(rows)
    return gists
