from datetime import UTC, datetime, timedelta

import pytest

from incident_memory.search.ranking.ranker import shipped_rankers

START = datetime(2025, 1, 1, tzinfo=UTC)


@pytest.fixture(autouse=True)
def the_service_counts_for_little(monkeypatch):
    """So that there is something to learn, whatever the shipped weights are."""
    monkeypatch.setitem(shipped_rankers()["lexical"].context, "service_match", 0.05)


def add(memory, day, title, **fields):
    at = START + timedelta(days=day)
    return memory.incidents.add(title, started_at=at, resolved_at=at, **fields).id


def test_the_replay_sees_only_the_past_and_says_what_its_labels_rest_on(memory, run):
    add(memory, 0, "Redis evictions on the cart cache", error_signature="maxmemory")
    add(memory, 1, "Certificate expired on the gateway", error_signature="x509", external_id="OPS-7")
    add(memory, 2, "Cart cache redis evictions again", error_signature="maxmemory")
    add(memory, 3, "Gateway certificate expired", fix="Duplicate of OPS-7.")
    add(memory, 4, "Printer jam")
    report = run.json("backtest")
    assert (report["replayed"], report["repeats"], report["firsts"]) == (5, 2, 2)
    assert sorted(report["labels"].values()) == [1, 1, 2]
    assert [report["default"][name] for name in ("hit_rate", "false_alarms", "abstentions")] == [1, 0, 0.6]
    assert report["classic"]["hit_rate"] == 1
    assert "the same recorded error signature" in run("backtest").stdout


def test_a_mark_is_a_label_and_does_not_help_the_replay(history):
    history.searches.mark("INC-1", True, text="Mail queue stuck")
    report = history.searches.backtest()
    assert (report.repeats, report.default.hit_rate) == (1, 0)


def test_without_labels_there_is_no_hit_rate(history):
    report = history.searches.backtest(tune=True)
    assert report.default.hit_rate is None
    assert "`mark`" in report.notices[0]
    assert not report.tuning.adopted


def marked_history(memory, same_service_is_right):
    """Pairs of look-alikes: one shares the service, the other a few more words."""
    for n in range(40):
        words = " ".join(f"{letter}{chr(97 + n % 26)}{chr(97 + n // 26)}q" for letter in "bcdfghjk")
        ours = add(memory, n, words.rpartition(" ")[0], service="ours")
        theirs = add(memory, n, words, service="theirs")
        memory.searches.mark(ours if same_service_is_right(n) else theirs, True, text=words, service="ours")
    return words, ours


def test_tuned_weights_are_adopted_when_they_win_on_later_marks(memory):
    words, ours = marked_history(memory, lambda n: True)
    asked = {"text": f"{words} now", "service": "ours"}
    assert memory.search(**asked).matches[0].incident.id != ours
    tuning = memory.searches.backtest(tune=True).tuning
    assert tuning.adopted
    assert tuning.tuned.mrr > tuning.current.mrr
    assert memory.search(**asked).matches[0].incident.id == ours
    memory.searches.forget_tuning()
    assert memory.search(**asked).matches[0].incident.id != ours


def test_tuned_weights_are_dropped_when_they_only_fit_the_earlier_marks(memory):
    words, ours = marked_history(memory, lambda n: n < 24)
    assert not memory.searches.backtest(tune=True).tuning.adopted
    assert memory.search(f"{words} now", service="ours").matches[0].incident.id != ours
