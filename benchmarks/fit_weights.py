"""Fits the weights and the confidence of both modes, and reports each set with itself left out of the fit.

    python benchmarks/fit_weights.py DATA STORES [--write]

DATA holds the labelled sets (docs/search.md). STORES keeps the imported stores between runs.
"""

import argparse
import functools
import pickle
import random
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import labelled
import numpy as np
from sklearn.linear_model import LogisticRegression

from incident_memory.model.search import Mode
from incident_memory.search.evaluation.backtest import example_of
from incident_memory.search.evaluation.fitting import Example, fit_weights, judged
from incident_memory.search.ranking.ranker import RANKERS, WEIGHTS_FILE, Cutoffs, Ranker

EVIDENCE = {
    Mode.HYBRID: ("text_similarity", "coverage", "passage_similarity", "topic_similarity"),
    Mode.LEXICAL: ("text_similarity", "coverage"),
}
# Duplicate tickets come within days far more often than incidents recur, and no set records error signatures. So the
# data decides each context weight only between these bounds.
CONTEXT = {
    "title_match_squared": (0, 3),
    "recency": (0, 0.5),
    "recency_year": (0, 0.25),
    "service_match": (0.1, 0.5),
    "error_signature_match": (0.2, 0.5),
}
CUTOFFS = Cutoffs(seen_before=0.5, possibly=0.2)
SIZES = (20, 200, 2_000)
MOST_VARIED = 150


class Trial(NamedTuple):
    size: int | str | None
    """How many other records it could see: None for all, and "team" for those of one team."""
    has_precedent: bool
    example: Example


def trials(name: str, data: Path, stores: Path) -> dict[Mode, list[Trial]]:
    """Each question, also in smaller stores. A ticket is asked again with its duplicates hidden, as a first."""
    engine, records, questions, teams = labelled.load(name, data, stores)
    index, embedder, rng = records.latest(), engine.model.get(), random.Random(1)
    embedder.embed = functools.cache(embedder.embed)
    started = {index.id_at(row): index.started[row] for row in np.flatnonzero(index.alive)}
    varied = set(rng.sample(range(len(questions)), min(len(questions), MOST_VARIED))) if name != "runbooks" else ()
    found = {mode: [] for mode in Mode}
    for number, (query, true) in enumerate(questions):
        question = engine.question(query)
        others = [each for each, at in started.items() if at < question.now.timestamp() and each not in true]
        smaller = {
            size: rng.sample(others, len(others) - size) for size in SIZES if size < len(others) and number in varied
        }
        of_one_team = [("team", list(started.keys() - team)) for team in teams if team & true or not true]
        for size, hidden in [(None, []), *smaller.items(), *of_one_team]:
            for lost in ([], list(true)) if query.before and number in varied else ([],):
                for mode in Mode:
                    example = example_of(
                        index, question, true, embedder if mode is Mode.HYBRID else None, hidden + lost
                    )
                    found[mode].append(Trial(size, bool(true) and not lost, example))
    return found


def fitted(mode: Mode, sets: dict[str, list[Trial]]) -> Ranker:
    even = dict.fromkeys(EVIDENCE[mode], 1 / len(EVIDENCE[mode]))
    start = Ranker(evidence=even, context=dict.fromkeys(CONTEXT, 0.1), calibration={"intercept": 0}, cutoffs=CUTOFFS)
    ranker = fit_weights(start, [whole_store_repeats(each) for each in sets.values()])
    context = {name: float(np.clip(weight, *CONTEXT[name])) for name, weight in ranker.context.items()}
    ranker = ranker.model_copy(update={"context": context})
    return ranker.model_copy(update={"calibration": calibration(ranker, sets)})


def calibration(ranker: Ranker, sets: dict[str, list[Trial]]) -> dict[str, float]:
    """Repeats count as much as firsts, each size alike, and the real incidents as much as all the tickets."""
    signals, labels, weights = [], [], []
    for name, each in sets.items():
        usable = [trial for trial in each if name != "runbooks" and len(trial.example.candidates.rows)]
        counts = Counter(trial[:2] for trial in usable)
        for size, has_precedent, (candidates, _) in usable:
            top = np.argsort(-ranker.scores(candidates.parts))[:3]
            best = top[ranker.evidence_of(candidates.parts)[top].argmax()]
            signals.append({signal: values[best] for signal, values in ranker.signals(candidates).items()})
            labels.append(has_precedent)
            weights.append((3 if name == "postmortems" else 1) / len(counts) / counts[size, has_precedent])
    model = LogisticRegression(C=100, fit_intercept=False, max_iter=5000)
    model.fit([list(row.values()) for row in signals], labels, sample_weight=np.array(weights) / np.mean(weights))
    return dict(zip(signals[0], model.coef_[0].round(3).tolist(), strict=True))


def whole_store_repeats(each: list[Trial]) -> list[Example]:
    return [trial.example for trial in each if trial.size is None and trial.has_precedent]


def report(name: str, ranker: Ranker, each: list[Trial]) -> None:
    for size in dict.fromkeys(trial.size for trial in each):
        rank, confidence, repeat = np.array(
            [(*judged(ranker, trial.example), trial.has_precedent) for trial in each if trial.size == size]
        ).T
        repeat, flagged, denied = repeat == 1, confidence >= CUTOFFS.seen_before, confidence < CUTOFFS.possibly
        figures = {"mrr": np.where(rank <= 10, 1 / rank, 0)[repeat], "top3": (rank <= 3)[repeat]}
        if not repeat.all():
            figures |= {"found": (flagged & (rank <= 3))[repeat], "false_alarms": flagged[~repeat]}
            figures |= {"wrongly_denied": denied[repeat], "rightly_denied": denied[~repeat]}
        print(
            f"  {name:12}{size or 'all':>5} ", *(f"{figure} {values.mean():.3f}" for figure, values in figures.items())
        )


def kept_trials(name: str, data: Path, stores: Path, reuse: bool) -> dict[Mode, list[Trial]]:
    file = stores / f"{name}.trials"
    if not (reuse and file.exists()):
        file.write_bytes(pickle.dumps(trials(name, data, stores)))
    return pickle.loads(file.read_bytes())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("stores", type=Path)
    parser.add_argument(
        "--reuse", action="store_true", help="The parts of the scores are as they were in the last run."
    )
    parser.add_argument("--write", action="store_true", help="Replace the shipped weights.")
    asked = parser.parse_args()
    everything = {name: kept_trials(name, asked.data, asked.stores, asked.reuse) for name in labelled.NAMES}
    rankers = {}
    for mode in Mode:
        sets = {name: each[mode] for name, each in everything.items()}
        rankers[mode] = fitted(mode, sets)
        print(f"{mode}, fitted on all: {rankers[mode].model_dump()}")
        for name, each in sets.items():
            report(name, rankers[mode], each)
        print(f"{mode}, each set left out")
        for name, each in sets.items():
            report(name, fitted(mode, {other: sets[other] for other in sets.keys() - {name}}), each)
    if asked.write:
        WEIGHTS_FILE.write_bytes(RANKERS.dump_json(rankers, indent=2) + b"\n")
