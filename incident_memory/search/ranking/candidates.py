"""One sparse lookup and one vector scan pick the candidates; then each gets its named parts, all from 0 to 1."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from incident_memory.model.service import service_key, service_keys_in
from incident_memory.search.index.arrays import Floats, Ints, Mask, best_rows, faded, unit
from incident_memory.search.index.inverted import Index, VisibleRows
from incident_memory.search.ranking.question import Question
from incident_memory.search.text.signature import comparable

CANDIDATES = 50
MOST_TERMS = 100
K1, B = 1.5, 0.75
PRIOR_RECORDS = 20
"""Statistics are taken as if the store had this many more records, which keeps them sane in a tiny one."""


@dataclass(frozen=True)
class Candidates:
    rows: Ints
    parts: dict[str, Floats]
    held: Mask
    """For each query term, which candidates hold it."""
    best_passages: Ints | None
    lengths: Floats
    """In terms."""
    store_size: int
    query_mass: float


class Lookup:
    """The question's words, looked up in the index."""

    def __init__(self, index: Index, view: VisibleRows, question: Question) -> None:
        self.index, self.view, self.question = index, view, question
        self.size = int(np.count_nonzero(view.rows))
        terms = np.fromiter(question.terms, np.int64)
        weights = np.array([term.weight for term in question.terms.values()])
        self._all_terms = terms
        heaviest = np.argsort(-weights * _idf(index.spread(terms), index.size), kind="stable")[:MOST_TERMS]
        self.terms = terms[heaviest]
        self._postings = index.look_up(self.terms)
        mean_length = max(float(index.lengths @ view.rows) / max(self.size, 1), 1.0)
        # An endless length makes a hidden row score nothing, and leaves it out of the counts behind IDF.
        damping = np.where(view.rows, K1 * (1 - B + B * index.lengths / mean_length), np.inf).astype(np.float32)
        self._saturated = [counts / (counts + damping[rows]) for rows, counts in self._postings]
        self.idf = _idf(np.array([np.count_nonzero(each) for each in self._saturated]), self.size)
        self.weights = weights[heaviest] * self.idf
        self.shares = self.weights / self.weights.sum()

    @cached_property
    def text_similarity(self) -> Floats:
        """BM25 for every row, divided by the most that any record could score."""
        rows = np.concatenate([rows for rows, _ in self._postings])
        scores = np.concatenate([share * each for share, each in zip(self.shares, self._saturated, strict=True)])
        return np.bincount(rows, scores, len(self.view.rows)).astype(float, copy=False)

    def best(self, count: int) -> Ints:
        return best_rows(self.text_similarity, self.view.rows, count)

    def candidates(self, vector: Floats | None, wanted: int, forced: Ints) -> Candidates:
        """`vector` is the embedded question; without one the parts are lexical only."""
        count = max(CANDIDATES, wanted)
        rows = np.union1d(self.best(count if vector is not None else 2 * count), forced[self.view.rows[forced]])
        meaning: dict[str, Floats] = {}
        best_passages = None
        if vector is not None:
            # Everything one team writes sounds alike. What is left after taking that away tells records apart.
            centre = (self.index.gist_sum / (self.index.size + PRIOR_RECORDS)).astype(np.float32)
            rows = np.union1d(rows, best_rows(self.index.scan(unit(vector - centre)), self.view.rows, count))
            meaning, best_passages = _meaning(self.index, rows, vector, centre)
        held = np.array([_holds(holders, rows) for holders, _ in self._postings])
        words = {"text_similarity": self.text_similarity[rows], "coverage": self.shares @ held}
        # Squared, because most of a title says far more than twice what half of it does.
        title = {"title_match": (share := self._title_share(rows)), "title_match_squared": share**2}
        parts = words | title | meaning | _context(self.index, rows, self.question)
        return Candidates(
            rows, parts, held, best_passages, self.index.lengths[rows], self.size, float(self.weights.sum())
        )

    def _title_share(self, rows: Ints) -> Floats:
        titles = [segment.titles.at(row) for segment, row in map(self.index.locate, rows.tolist())]
        owners = np.repeat(np.arange(len(rows)), [len(title) for title in titles])
        terms = np.concatenate([self.terms[:0], *titles])
        idf = _idf(self.index.spread(terms), len(self.index.alive))
        found = np.bincount(owners, idf * np.isin(terms, self._all_terms), len(rows))
        # As if each title had one more rare word: a title of one word is matched by chance.
        return np.asarray(found / (np.bincount(owners, idf, len(rows)) + np.log(len(self.index.alive) + PRIOR_RECORDS)))


def _idf(spread: Ints, size: int) -> Floats:
    return np.log((size + PRIOR_RECORDS) / (np.minimum(spread, size) + 0.5))


def _holds(holders: Ints, rows: Ints) -> Mask:
    return np.searchsorted(holders, rows, "right") > np.searchsorted(holders, rows, "left")


def _meaning(index: Index, rows: Ints, vector: Floats, centre: Floats) -> tuple[dict[str, Floats], Ints]:
    embedded = np.flatnonzero(~index.unembedded[rows])
    passage, topic, best = np.zeros(len(rows)), np.zeros(len(rows)), np.zeros(len(rows), int)
    if len(embedded):
        places = [index.locate(row) for row in rows[embedded].tolist()]
        each = [segment.passages.at(row) for segment, row in places]
        cosines = unit(np.concatenate(each, dtype=np.float32)) @ vector
        starts = np.cumsum([0, *map(len, each)])
        best[embedded] = [cosines[start:end].argmax() for start, end in pairwise(starts)]
        passage[embedded] = cosines[starts[:-1] + best[embedded]]
        topic[embedded] = unit(np.array([s.gists[row] for s, row in places]) - centre) @ unit(vector - centre)
    return {"passage_similarity": passage.clip(0, 1), "topic_similarity": topic.clip(0, 1)}, best


def _context(index: Index, rows: Ints, question: Question) -> dict[str, Floats]:
    names = [bytes(segment.names.at(row)).decode().split("\n") for segment, row in map(index.locate, rows.tolist())]
    service, signature = service_key(question.query.service), comparable(question.signature)
    # Where no service is given, one that the text names counts.
    named = set() if service else service_keys_in(question.query.text[:2000])
    same_service = [own != "" and (own == service if service else own in named) for own, _ in names]
    same_signature = [own != "" and (own == signature or _quoted(own, question)) for _, own in names]
    return {
        "service_match": np.array(same_service, float),
        "error_signature_match": np.array(same_signature, float),
        "recency": faded(index.started[rows], question.now, 30),
        "recency_year": faded(index.started[rows], question.now, 365),
    }


def _quoted(signature: str, question: Question) -> bool:
    """A single short word, such as `timeout`, turns up by chance."""
    return (" " in signature or len(signature) >= 10) and f" {signature} " in question.wording
