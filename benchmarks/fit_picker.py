"""Fits the sentence picker, and measures the whole reader with each team left out of the fit.

    python benchmarks/fit_picker.py DATA/postmortems DATA/more-postmortems [--write] [--show]

A folder holds `documents/TEAM/...` and `facts.jsonl`: for each file, phrases that a right `cause` or `fix` holds, the
best sentence for each (`cause_quote`, `fix_quote`), and the acceptable durations in `minutes`.
"""

import argparse
import json
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from incident_memory.documents.context import Context
from incident_memory.model.incident import NewIncident
from incident_memory.sources.writeups import picker
from incident_memory.sources.writeups.features import WORD_FEATURES, features_of
from incident_memory.sources.writeups.picker import INTERCEPT, Fact, Weights
from incident_memory.sources.writeups.postmortem import read_postmortem, writeup_of
from incident_memory.sources.writeups.sentences import sentences_of

SHOWN = 400
FEWEST_TEAMS = 5
"""A feature that fewer teams use is dropped, so that no name or template is learnt or shipped."""
REGULARISATION = 0.03
RARE_FEATURE_SCALE = 0.6
"""Single words and pairs of cues are many, and are held back more than the general features."""
BEST_SENTENCE_WEIGHT = 3


class Document(NamedTuple):
    folder: str
    team: str
    text: str
    label: dict
    sentences: list[str]
    features: list[set[str]]


def load(folder: Path) -> list[Document]:
    documents = []
    for line in (folder / "facts.jsonl").read_text("utf-8").splitlines():
        label = json.loads(line)
        text = (folder / "documents" / label["file"]).read_text("utf-8")
        writeup = writeup_of(text, label["file"], Context())
        sentences = sentences_of(writeup.blocks)
        features = features_of(sentences, writeup.heading or "")
        team = label["file"].partition("/")[0]
        documents.append(Document(folder.name, team, text, label, [each.text for each in sentences], features))
    return documents


def fit(documents: list[Document]) -> Weights:
    teams = defaultdict(set)
    for document in documents:
        teams[document.team].update(*document.features)
    spread = Counter(name for names in teams.values() for name in names)
    scale = {
        name: RARE_FEATURE_SCALE if name.startswith((*WORD_FEATURES, "cues:")) else 1.0
        for name, count in spread.items()
        if count >= FEWEST_TEAMS
    }
    vectorizer = DictVectorizer()
    rows = vectorizer.fit_transform(
        {name: scale[name] for name in own if name in scale} for each in documents for own in each.features
    )
    sizes = Counter(document.team for document in documents)
    # One team with forty documents must not outvote ten teams with one each.
    say = np.array([sizes[each.team] ** -0.3 for each in documents for _ in each.sentences])
    weights = {}
    for fact in Fact:
        right, trust = np.array([mark for each in documents for mark in _marks(each, fact)]).T
        model = LogisticRegression(C=REGULARISATION, max_iter=500).fit(rows, right, trust * say / say.mean())
        fitted = zip(vectorizer.feature_names_, model.coef_[0], strict=True)
        weights[fact.value] = {INTERCEPT: round(float(model.intercept_[0]), 3)} | {
            name: round(float(weight) * scale[name], 3) for name, weight in fitted if abs(weight) * scale[name] >= 0.01
        }
    return weights


def _marks(document: Document, fact: Fact) -> list[tuple[bool, float]]:
    """Whether each sentence is right, and how much it counts. A phrase that is all over a document says little."""
    holds = [any(phrase in text.lower() for phrase in document.label[fact]) for text in document.sentences]
    quote = _words(document.label[f"{fact}_quote"] or "")
    return [
        (True, BEST_SENTENCE_WEIGHT)
        if _is_quote(_words(text), quote)
        else (held, min(1, 4 / sum(holds)) if held else 1)
        for text, held in zip(document.sentences, holds, strict=True)
    ]


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]+", re.sub(r"\]\([^)]*\)", "", text.lower())))


def _is_quote(words: set[str], quote: set[str]) -> bool:
    return len(words & quote) >= max(0.7 * min(len(words), len(quote)), 0.35 * len(quote), 0.4 * len(words), 1)


def shown(incident: NewIncident) -> dict[Fact, str]:
    return {Fact.CAUSE: " ".join(incident.root_causes), Fact.FIX: incident.remedy or ""}


def verdicts(incident: NewIncident, label: dict) -> dict[str, bool | None]:
    """For each fact that the document states: right, wrong, or None for blank."""
    found: dict[str, bool | None] = {}
    for fact, text in shown(incident).items():
        opening = " ".join(text.lower().split())[:SHOWN]
        if label[fact]:
            found[fact] = any(phrase in opening for phrase in label[fact]) if opening else None
    if label["minutes"]:
        took = incident.time_to_resolve
        near = (abs(took.total_seconds() / 60 - each) <= max(5, 0.15 * each) for each in label["minutes"])
        found["duration"] = None if took is None else any(near)
    return found


def measure(documents: list[Document], *, show: bool) -> None:
    marks = defaultdict(list)
    for team in dict.fromkeys(document.team for document in documents):
        weights = fit([document for document in documents if document.team != team])
        for document in (document for document in documents if document.team == team):
            incident = read_postmortem(document.text, document.label["file"], Context(), weights).incident
            found = verdicts(incident, document.label)
            for fact, verdict in found.items():
                marks[document.folder, fact].append(verdict)
            if show:
                print(json.dumps({"file": document.label["file"], "shown": shown(incident), "right": found}))
    for (folder, fact), each in sorted(marks.items()):
        right, wrong = each.count(True) / len(each), each.count(False) / len(each)
        print(f"{folder:20} {fact:9} right {right:.2f}  wrong {wrong:.2f}  of {len(each)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--write", action="store_true", help="fit on all teams, and replace the shipped weights")
    parser.add_argument("--show", action="store_true", help="print what was read of each document")
    arguments = parser.parse_args()
    labelled = [document for folder in arguments.folders for document in load(folder)]
    if arguments.write:
        Path(picker.__file__).with_name("weights.json").write_text(json.dumps(fit(labelled), indent=0) + "\n", "utf-8")
    measure(labelled, show=arguments.show)
