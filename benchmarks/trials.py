"""Asks each labelled question of its store, also with records hidden, and keeps the parts of the candidates' scores."""

import functools
import random
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from labelled import Labelled, LabelledCorpus

from incident_memory.errors import InvalidInputError
from incident_memory.incidents.records import get_incident
from incident_memory.model.search import Mode, Query
from incident_memory.search.evaluation.backtest import example_of
from incident_memory.search.evaluation.fitting import Example
from incident_memory.search.likeness.profiles import word_vectors
from incident_memory.search.ranking.question import alert_of

SMALL_SIZES = (3, 20, 200)
MOST_VARIED = 150
TITLES = 120


class Trial(NamedTuple):
    queries: str
    style: str
    is_whole_store: bool
    has_precedent: bool
    examples: dict[Mode, Example]


class Firsts(NamedTuple):
    """Stored records that repeat none, as far as the labels tell."""

    cosines: list[float]
    """Of each to its nearest earlier record."""
    store_size: int


def trials(name: str, corpus: LabelledCorpus) -> list[Trial]:
    """Where no query is labelled as a first, each is asked again with its precedents hidden."""
    index, embedder, rng = corpus.records.latest(), corpus.engine.model.get(), random.Random(1)
    embedder.embed = functools.cache(embedder.embed)
    started = {index.id_at(row): index.started[row] for row in np.flatnonzero(index.alive)}
    found = []
    for queries, questions in (corpus.sets | _from_titles(name, corpus, rng)).items():
        varied = set(rng.sample(range(len(questions)), min(len(questions), MOST_VARIED)))
        makes_firsts = all(each.precedents for each in questions)
        for number, (query, true, style, _) in enumerate(questions):
            question = corpus.engine.question(query)
            stores = [[]] if queries != "titles" else []
            if number in varied and name != "runbooks":
                others = [each for each, at in started.items() if at < question.now.timestamp() and each not in true]
                size = rng.choice([each for each in SMALL_SIZES if each < len(others)] or [len(others)])
                stores.append(rng.sample(others, len(others) - size))
            for hidden in stores:
                for lost in ([], list(true)) if makes_firsts and number in varied else ([],):
                    ways = {Mode.HYBRID: embedder, Mode.LEXICAL: None}
                    examples = {mode: example_of(index, question, true, by, hidden + lost) for mode, by in ways.items()}
                    found.append(Trial(queries, style, not hidden, bool(true) and not lost, examples))
    return [trial for trial in found if len(trial.examples[Mode.LEXICAL].candidates.rows)]


def _from_titles(name: str, corpus: LabelledCorpus, rng: random.Random) -> dict[str, list[Labelled]]:
    """A few words of a ticket's title, as a new user tries the search on a small store."""
    if name not in ("hadoop", "seamonkey"):
        return {}
    index, questions = corpus.records.latest(), []
    with corpus.database.read() as session:
        chosen = [index.id_at(row) for row in rng.sample(np.flatnonzero(index.alive).tolist(), TITLES)]
        for document in corpus.records.feed.documents(session, chosen):
            words, count = document.title.split(), rng.randint(3, 6)
            start = rng.randint(0, max(len(words) - count, 0))
            with suppress(InvalidInputError):
                query = corpus.engine.question(Query(text=" ".join(words[start : start + count]))).query
                questions.append(Labelled(query, {document.id}))
    return {"titles": questions}


def firsts_of(corpus: LabelledCorpus) -> Firsts:
    whole = corpus.engine.corpus()
    vectors, started = word_vectors(whole, whole.rows)[0], whole.started[whole.rows]
    rows = [row for row, own in enumerate(whole.ids(whole.rows)) if own not in corpus.repeats]
    cosines = []
    for row in random.Random(1).sample(rows, min(len(rows), MOST_VARIED)):
        is_earlier = started < (started[row] if np.isfinite(started[row]) else np.inf)
        is_earlier[row] = False
        cosines.append(float((vectors @ vectors[[row]].toarray()[0])[is_earlier].max(initial=0)))
    return Firsts(cosines, len(whole.rows))


def sure_precedents(corpus: LabelledCorpus, own_id: str) -> set[str]:
    """As the product answers when it is asked about a stored incident."""
    with corpus.database.read() as session:
        incident = get_incident(session, own_id)
    question = corpus.engine.question(Query(text=alert_of(incident), exclude=own_id, before=incident.started_at))
    question = replace(question, about=incident)
    return {hit.id for hit in corpus.engine.recall(question, corpus.engine.vector_of(question), {}).sure[:3]}
