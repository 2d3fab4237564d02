import random
from datetime import UTC, datetime, timedelta

import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import cosine_similarity

from incident_memory import IncidentMemory

NOW = datetime(2026, 6, 1, tzinfo=UTC)


def test_the_classic_ranking_equals_a_plain_scikit_learn_reference(memory):
    rng = random.Random(2)
    words = [f"w{n}" for n in range(4000)] + ["the", "disk", "pool", "lag"] * 200
    incidents = [
        memory.incidents.add(
            " ".join(rng.choices(words, k=5)),
            description=" ".join(rng.choices(words, k=120)),
            root_causes=[" ".join(rng.choices(words, k=8))],
            service=rng.choice(["billing", "search"]),
            severity=rng.choice(["SEV1", "SEV2"]),
            error_signature=rng.choice(["timeout", "refused"]),
            started_at=NOW - timedelta(days=n + 1),
            resolved_at=NOW,
        )
        for n in range(40)
    ]
    text = f"{incidents[7].title} disk pool"
    memory.incidents.add(text, started_at=NOW - timedelta(hours=1))  # Still open, so it does not count.

    vectorizer = TfidfVectorizer(stop_words="english", max_features=2000)
    documents = [f"{i.title} {i.description} {i.error_signature} {i.service} {i.root_causes[0]}" for i in incidents]
    matrix = vectorizer.fit_transform(documents)
    cosines = cosine_similarity(vectorizer.transform([f"{text} timeout billing"]), matrix)[0]
    expected = {
        i.id: 0.4 * cosine
        + 0.2 * (i.service == "billing")
        + 0.2 * (i.error_signature == "timeout")
        + 0.1 * (i.severity == "SEV1")
        + 0.1 * 0.5 ** ((NOW - i.started_at).days / 180)
        for i, cosine in zip(incidents, cosines, strict=True)
    }

    asked = {"service": "billing", "severity": "P1", "error_signature": "timeout", "before": NOW}
    matches = memory.search(text, profile="classic", limit=100, **asked).matches
    assert len(vectorizer.vocabulary_) == 2000
    assert {match.incident.id: match.score for match in matches} == pytest.approx(expected)
    assert [match.incident.id for match in matches] == sorted(expected, key=expected.get, reverse=True)


def test_the_classic_profile_follows_changes_and_takes_the_users_weights(history):
    assert history.search("certificate expired", profile="classic").matches[0].incident.id == "INC-1"
    history.incidents.delete("INC-1")
    history.incidents.edit("INC-2", title="Certificate expired")
    assert history.search("certificate expired", profile="classic").matches[0].incident.id == "INC-2"
    with IncidentMemory(classic_weights={"text_similarity": 1, "recency": 0}) as weighted:
        assert weighted.search("certificate expired", profile="classic").matches[0].score == pytest.approx(1)


def test_the_classic_profile_answers_when_no_incident_has_a_word_to_count(memory):
    memory.incidents.add("It is down", status="resolved")
    assert memory.search("disk full", profile="classic").verdict == "no_precedent"
