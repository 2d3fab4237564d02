"""Fits every shipped weight of the search, and reports each figure twice: as fitted, and with its corpus left out.

    python benchmarks/fit_weights.py DATA STORES [--write]

DATA holds the labelled sets (docs/methods.md). STORES keeps the imported stores between runs.
"""

import argparse
import pickle
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import labelled
import numpy as np
from sklearn.linear_model import LogisticRegression, QuantileRegressor
from trials import Firsts, Trial, firsts_of, sure_precedents, trials

from incident_memory.model.search import Mode
from incident_memory.search.evaluation.fitting import Example, fit_weights, judged
from incident_memory.search.likeness import profiles
from incident_memory.search.likeness.profiles import LIKENESS_FILE, LikenessWeights, size_signal
from incident_memory.search.ranking.ranker import RANKERS, WEIGHTS_FILE, Cutoffs, Ranker

WORDS = ("text_similarity", "coverage", "line_match", "passage_coverage", "headline_match")
EVIDENCE = {
    Mode.HYBRID: (*WORDS, "passage_similarity", "topic_similarity"),
    Mode.LEXICAL: (*WORDS, "opening_coverage"),
}
# Duplicate tickets come within days far more often than incidents recur, no set records error signatures, and no label
# says how useful a precedent is. So the data decides each context weight only between these bounds.
CONTEXT = {
    "title_match_squared": (0, 3),
    "place_match": (0.1, 0.5),
    "recency": (0, 0.5),
    "recency_year": (0, 0.25),
    "service_match": (0.1, 0.5),
    "error_signature_match": (0.2, 0.5),
    "cause_and_fix": (0.05, 0.05),
}
CUTOFFS = Cutoffs(seen_before=0.5, possibly=0.1)
FIRSTS_PER_REPEAT = {"tickets": 3, "stock-alerts": 3.5, "foreign-alerts": 3.5}
"""In a whole store: most tickets and most alerts have no precedent."""
FALSE_ALARM_COST = 0.8
"""Of any other first against a missed repeat. The foreign alerts, which are all firsts, add to it."""
WORTH = {"queries": 1, "pasted": 1, "stock-alerts": 1, "tickets": 0.5, "titles": 0.5}
WORTH |= {"alerts": 0.3, "foreign-alerts": 0.3}
"""Nobody checked the labels of these two."""
MOST_DENIED = 0.04
"""Of a fitted set's repeats. On other data it may be twice that."""
SMALL_STORE_WORTH = 0.4
FIRSTS_CALLED_REPEATS = 0.15
"""Among the records with no label, of which some are repeats."""
Corpora = dict[str, list[Trial]]


def fitted(mode: Mode, corpora: Corpora) -> Ranker:
    even = dict.fromkeys(EVIDENCE[mode], 1 / len(EVIDENCE[mode]))
    start = Ranker(evidence=even, context=dict.fromkeys(CONTEXT, 0.1), calibration={"intercept": 0}, cutoffs=CUTOFFS)
    repeats = [
        [
            trial.examples[mode]
            for trial in each
            if trial.is_whole_store and trial.has_precedent and trial.queries == queries
        ]
        for name, each in corpora.items()
        for queries in dict.fromkeys(trial.queries for trial in each)
        if name != labelled.ALERTS
    ]
    ranker = fit_weights(start, [each for each in repeats if each], CONTEXT)
    ranker = ranker.model_copy(update={"calibration": calibration(ranker, mode, corpora)})
    return ranker.model_copy(update={"undeniable": undeniable(ranker, [each for each in repeats if each])})


def undeniable(ranker: Ranker, sets: list[list[Example]]) -> float:
    """The highest level at which no set has more than its share of repeats denied."""
    for level in np.arange(0.6, 0.1, -0.01).round(2).tolist():
        trial = ranker.model_copy(update={"undeniable": level})
        denied = (np.mean([judged(trial, each).confidence < CUTOFFS.possibly for each in one]) for one in sets)
        if all(share <= MOST_DENIED for share in denied):
            return level
    return 1


def calibration(ranker: Ranker, mode: Mode, corpora: Corpora) -> dict[str, float]:
    """A set counts the same whatever its size. With one runbook hidden another often fits, so those teach nothing."""
    signals, labels, weights = [], [], []
    for each in (each for name, each in corpora.items() if name != "runbooks"):
        counts = Counter((trial.queries, trial.is_whole_store, trial.has_precedent) for trial in each)
        for queries, _, is_whole, has_precedent, examples in each:
            candidates, relevant = examples[mode]
            top = np.argsort(-ranker.scores(candidates.parts))[:3]
            if has_precedent and not relevant[top].any():
                continue
            best = top[ranker.evidence_of(candidates.parts)[top].argmax()]
            signals.append({signal: values[best] for signal, values in ranker.signals(candidates).items()})
            labels.append(has_precedent)
            share = 1 if has_precedent else FIRSTS_PER_REPEAT.get(queries, FALSE_ALARM_COST)
            weights.append(
                WORTH[queries]
                * (share if is_whole else SMALL_STORE_WORTH * min(share, FALSE_ALARM_COST))
                / counts[queries, is_whole, has_precedent]
            )
    model = LogisticRegression(C=10, fit_intercept=False, solver="newton-cholesky")
    model.fit([list(row.values()) for row in signals], labels, sample_weight=np.array(weights) / np.mean(weights))
    return dict(zip(signals[0], model.coef_[0].round(3).tolist(), strict=True))


def fitted_likeness(corpora: dict[str, Firsts]) -> LikenessWeights:
    """Too few repeats are labelled to fit on. The firsts say how alike two records come to be by chance."""
    rows = [(size_signal(size), cosine, 1 / len(cosines)) for cosines, size in corpora.values() for cosine in cosines]
    sizes, cosines, weights = np.array(rows).T
    model = QuantileRegressor(quantile=1 - FIRSTS_CALLED_REPEATS, alpha=0)
    model.fit(sizes[:, None], np.log(cosines.clip(0.01)), sample_weight=weights)
    return LikenessWeights(intercept=round(model.intercept_, 3), store_size=round(model.coef_[0], 3))


def report(name: str, ranker: Ranker, mode: Mode, each: list[Trial]) -> None:
    for queries, is_whole in dict.fromkeys((trial.queries, trial.is_whole_store) for trial in each):
        own = [trial for trial in each if (trial.queries, trial.is_whole_store) == (queries, is_whole)]
        rank, confidence = np.array([judged(ranker, trial.examples[mode]) for trial in own]).T
        repeat, is_log = np.array([(trial.has_precedent, trial.style == "log") for trial in own]).T
        flagged, denied = confidence >= CUTOFFS.seen_before, confidence < CUTOFFS.possibly
        reciprocal = np.where(rank <= 10, 1 / rank, 0)
        figures = {
            "mrr": reciprocal[repeat],
            "logs": reciprocal[repeat & is_log],
            "found": (flagged & (rank <= 3))[repeat],
            "false_alarms": flagged[~repeat],
            "wrongly_denied": denied[repeat],
            "rightly_denied": denied[~repeat],
        }
        shown = (f"{figure} {values.mean():.3f}" for figure, values in figures.items() if len(values))
        print(f"  {name:17}{queries:15}{'whole' if is_whole else 'small'} ", *shown)


def report_likeness(label: str, weights: LikenessWeights, corpus: labelled.LabelledCorpus) -> None:
    whole = corpus.engine.corpus()
    with patch.object(profiles, "shipped_likeness", lambda: weights):
        sure = {each: sure_precedents(corpus, each) for each in whole.ids(whole.rows)}
    found = sum(bool(sure.pop(later) & earlier) for later, earlier in corpus.repeats.items())
    print(f"  {label}: {found} of {len(corpus.repeats)} repeats, {sum(map(bool, sure.values()))} of {len(sure)} others")


def kept_trials(name: str, data: Path, stores: Path, reuse: bool) -> tuple[list[Trial], Firsts]:
    file = stores / f"{name}.trials"
    if not (reuse and file.exists()):
        corpus = labelled.load(name, data, stores)
        file.write_bytes(pickle.dumps((trials(name, corpus), firsts_of(corpus))))
    return pickle.loads(file.read_bytes())


def without(name: str, corpora: dict) -> dict:
    return {other: each for other, each in corpora.items() if other != name}


def main(data: Path, stores: Path, reuse: bool, write: bool) -> None:
    kept = {name: kept_trials(name, data, stores, reuse) for name in (*labelled.CORPORA, labelled.ALERTS)}
    corpora = {name: each for name, (each, _) in kept.items()}
    about = {name: each for name, (_, each) in kept.items() if name not in ("runbooks", labelled.ALERTS)}
    rankers, likeness = {mode: fitted(mode, corpora) for mode in Mode}, fitted_likeness(about)
    if write:
        WEIGHTS_FILE.write_bytes(RANKERS.dump_json(rankers, indent=2) + b"\n")
        LIKENESS_FILE.write_text(likeness.model_dump_json(indent=2) + "\n")
    for mode, ranker in rankers.items():
        print(f"{mode}, fitted on all: {ranker.model_dump()}")
        for name, each in corpora.items():
            report(name, ranker, mode, each)
        print(f"{mode}, each corpus left out")
        for name in labelled.CORPORA:
            report(name, fitted(mode, without(name, corpora)), mode, corpora[name])
    print(f"Postmortems asked about themselves: {likeness.model_dump()}")
    postmortems = labelled.load("postmortems", data, stores)
    report_likeness("fitted on all", likeness, postmortems)
    report_likeness("left out", fitted_likeness(without("postmortems", about)), postmortems)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("stores", type=Path)
    parser.add_argument("--reuse", action="store_true", help="The parts of the scores are as in the last run.")
    parser.add_argument("--write", action="store_true", help="Replace the shipped weights.")
    main(**vars(parser.parse_args()))
