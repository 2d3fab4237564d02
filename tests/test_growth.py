"""Everyday work reads what it is about, and not the whole history. Rows are counted, and nothing is timed."""

import json
import random
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import Engine, event

from incident_memory import IncidentMemory
from incident_memory.recurrence import regrouping
from incident_memory.recurrence.facts import Facts
from incident_memory.runbooks import elo
from incident_memory.search.index import follower

LAG = "Kafka consumer lag rising on the fulfilment group"
WORDS = ["".join(random.Random(seed).choices("bdfgkmptvzaou", k=9)) for seed in range(3000)]


@pytest.fixture
def calls(monkeypatch):
    """Collects the arguments of each call of that function within the block."""

    @contextmanager
    def watch(owner, name):
        seen, real = [], getattr(owner, name)
        with monkeypatch.context() as patch:
            patch.setattr(owner, name, lambda *arguments: seen.append(arguments) or real(*arguments))
            yield seen

    return watch


def telling(story, number):
    words = WORDS[20 * story : 20 * story + 20] + random.Random(f"{story} {number}").sample(WORDS[2500:], 1)
    return {"title": " ".join(words[:5]), "description": " ".join(words[5:])}


@pytest.fixture
def history(memory, monkeypatch):
    """A hundred failures that each came back, years ago. It counts as a large store."""
    monkeypatch.setattr(regrouping, "ALWAYS_ANEW", 0)
    start = datetime.now(UTC) - timedelta(days=1000)
    records = (
        telling(at // 2, at) | {"id": f"INC-{at + 1}", "started_at": str(start + timedelta(days=at))}
        for at in range(200)
    )
    memory.imports.upload("history.jsonl", "\n".join(map(json.dumps, records)).encode())
    memory.searches.prepare()


def group(memory, incident):
    return sorted(memory.review.group(incident).incident_ids)


@pytest.mark.usefixtures("history")
def test_a_new_incident_and_its_review_read_only_its_own_failure(memory, happened, calls):
    added = happened(**telling(0, 9))

    with IncidentMemory() as command, calls(Facts, "of") as read:
        (failure,) = command.review.report().repeats.items

    assert [each.id for each in failure.incidents] == [added, "INC-2", "INC-1"]
    assert 3 <= len({row.id for (row,) in read}) < 20


@pytest.mark.usefixtures("history")
def test_marks_move_the_groups_of_a_large_store_and_move_them_back(memory):
    joining = memory.searches.mark("INC-1", True, incident_id="INC-4")
    parting = memory.searches.mark("INC-5", False, incident_id="INC-6")
    assert (group(memory, "INC-1"), group(memory, "INC-5")) == (["INC-1", "INC-2", "INC-3", "INC-4"], ["INC-5"])

    memory.searches.unmark(joining.uid)
    memory.searches.unmark(parting.uid)

    assert (group(memory, "INC-1"), group(memory, "INC-5")) == (["INC-1", "INC-2"], ["INC-5", "INC-6"])


@pytest.mark.usefixtures("history")
def test_deleting_the_record_that_held_an_event_together_parts_it(memory, happened):
    first, bridge, _ = (happened(LAG, 2 - hours / 24, minutes=70) for hours in range(3))
    assert memory.review.group(first).count == 1

    memory.incidents.delete(bridge)

    assert memory.review.group(first).count == 2


def test_a_search_replays_a_runbook_again_only_when_its_outcomes_changed(memory, happened, calls):
    precedent, elsewhere = happened(LAG, 9), happened("Certificate expired", 300)
    runbook = memory.runbooks.add("Add consumers", "Scale up.").id
    outcomes = [memory.runbooks.record_outcome(runbook, elsewhere, "worked", again=True) for _ in range(20)]
    memory.runbooks.record_outcome(runbook, precedent, "worked")
    memory.search(LAG)
    memory.incidents.add("Disk full")
    with calls(elo, "updated") as replayed:
        assert memory.search(LAG).runbooks[0].worked == 21
    assert 0 < len(replayed) < 5

    with IncidentMemory() as other:
        for change in (
            lambda: other.runbooks.retract_outcome(outcomes[3].id),
            lambda: other.runbooks.record_outcome(runbook, elsewhere, "failed", used_at=outcomes[0].used_at),
        ):
            change()
            offered, replay = memory.search(LAG).runbooks[0], other.runbooks.get(runbook)
            assert (offered.worked, offered.failed) == (replay.worked, replay.failed)
            assert offered.rating == pytest.approx(replay.rating, abs=0.01)


def test_the_last_page_is_counted_from_the_end_and_in_the_same_order(memory):
    for day in (3, None, 1, 2, 2, None, 2):
        memory.incidents.add(LAG, status="resolved", started_at=day and f"2026-03-0{day}T10:00Z")
    skipped = []

    def note(_connection, statement, *_):
        skipped.append(getattr(statement, "_offset", None) or 0)

    event.listen(Engine, "before_execute", note)
    try:
        pages = [memory.incidents.list(limit=2, offset=offset).incidents for offset in range(0, 10, 2)]
    finally:
        event.remove(Engine, "before_execute", note)

    assert [[each.id[4:] for each in page] for page in pages] == [["1", "4"], ["5", "7"], ["3", "2"], ["6"], []]
    assert max(skipped) == 2


def test_the_search_command_saves_an_index_that_it_had_to_build(memory, run, calls):
    memory.incidents.add(LAG)
    with calls(follower, "build_segment") as first:
        run("search", LAG)
    with calls(follower, "build_segment") as second:
        assert run.json("search", LAG)["matches"]

    assert [sum(len(entries) for entries, *_ in each) for each in (first, second)] == [1, 0]
