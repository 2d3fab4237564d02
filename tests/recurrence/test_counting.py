from datetime import UTC, datetime, timedelta

import pytest

from incident_memory.model.phrasing import ordinal
from incident_memory.recurrence.facts import Facts

LAG = "Kafka consumer lag rising on the fulfilment group"


def test_a_search_says_how_often_and_which_promise_is_overdue(memory, happened, due):
    happened(LAG, 200, action_items=[{"text": "Chart rebalances", "due": due(170), "done": True}])
    happened(LAG, 71, action_items=[{"text": "Warn the warehouse"}, {"text": "Cap consumer prefetch", "due": due(41)}])
    happened(LAG, 40)
    happened(f"{LAG} at 14:05", 5)
    happened("TLS certificate expired", 3, action_items=[{"text": "Probe expiry", "due": due(99)}])

    found = memory.search(LAG, limit=1).recurrence

    assert found.summary == "4th time in 90 days; 'Cap consumer prefetch' from INC-2 is 41 days overdue"
    assert (found.count, found.recent_count) == (5, 4)
    assert [each.id for each in found.incidents] == ["INC-4", "INC-3", "INC-2", "INC-1"]
    assert [(each.number, each.days_overdue) for each in found.open_follow_ups] == [(2, 41), (1, 0)]


def test_before_stands_in_for_now(memory, happened, due):
    happened(LAG, 71, action_items=[{"text": "Cap consumer prefetch", "due": due(41)}])
    happened(LAG, 5)

    found = memory.search(LAG, before=datetime.now(UTC) - timedelta(days=50)).recurrence

    assert found.summary == "2nd time in 90 days; 'Cap consumer prefetch' from INC-1 is still open"


def test_what_was_long_ago_says_when(memory, happened):
    happened(LAG, 400)
    happened(LAG, 213)

    assert memory.search(LAG).recurrence.summary == "3rd time, last 7 months ago"


def test_the_page_that_is_open_now_is_not_counted_as_an_earlier_time(memory, happened):
    page = memory.incidents.add(LAG).id
    assert memory.search(LAG).recurrence is None

    happened(LAG, 9)

    assert memory.search(LAG).recurrence.count == memory.search(LAG, exclude=page).recurrence.count == 2


def test_the_same_trouble_on_another_service_is_not_counted(memory, happened):
    happened(LAG, service="orders")
    happened(LAG, service="billing")

    assert [each.id for each in memory.search(LAG, service="billing").recurrence.incidents] == ["INC-2"]


def test_every_copy_of_a_noisy_alert_is_counted(memory, happened):
    for hours in range(130):
        happened(LAG, 1 + hours / 24)

    found = memory.search(LAG).recurrence

    assert (found.count, found.summary) == (131, "131st time in 90 days")


def test_without_a_sure_precedent_there_is_no_recurrence(memory, happened):
    happened(LAG)
    happened(LAG)

    assert memory.search("TLS certificate expired on the partner gateway").recurrence is None


@pytest.mark.parametrize("word", ["2nd", "3rd", "4th", "11th", "13th", "21st", "112th"])
def test_ordinals(word):
    assert ordinal(int(word[:-2])) == word


def test_a_failure_that_happened_once_is_counted_alike_when_it_was_read_ahead(memory, happened, due, monkeypatch):
    lag = happened(LAG, 9, service="orders", action_items=[{"text": "Cap consumer prefetch", "due": due(4)}])
    other = happened("TLS certificate expired", 3)
    memory.incidents.add("Printer jam", status="resolved", started_at="2025-03-01")
    texts = (LAG, "TLS certificate expired", "Printer jam")
    asked = [memory.search(text).recurrence for text in texts]
    memory.searches._groups.read_ahead()
    memory.runbooks.record_outcome(memory.runbooks.add("Renew", "Renew it.").id, other, "worked")

    with monkeypatch.context() as patched:
        patched.setattr(Facts, "of", lambda _: pytest.fail("the store was asked"))
        assert all(asked)
        assert [memory.search(text).recurrence for text in texts] == asked
    assert memory.searches.ask_about(lag).recurrence is None


@pytest.mark.parametrize(
    ("change", "titles"),
    [
        (lambda memory, _: memory.incidents.edit("INC-1", title=f"{LAG}!"), [f"{LAG}!"]),
        (lambda _, happened: happened(LAG, 2), [LAG, LAG]),
        (lambda memory, _: memory.searches.mark("INC-1", True, incident_id="INC-2"), ["Printer jam", LAG]),
    ],
)
def test_what_was_read_ahead_does_not_outlast_a_change(memory, happened, change, titles):
    happened(LAG, 9)
    happened("Printer jam", 3)
    memory.searches.prepare()
    memory.searches._groups.read_ahead()

    change(memory, happened)
    before, _, after = memory.search(LAG), memory.searches.prepare(), memory.search(LAG)

    assert [[each.title for each in answer.recurrence.incidents] for answer in (before, after)] == [titles, titles]


def test_a_deleted_record_leaves_what_was_read_ahead(memory, happened):
    deleted, kept = happened(LAG, 9), happened("Printer jam", 3)
    groups = memory.searches._groups
    groups.catch_up()
    groups.read_ahead()
    assert set(groups.lone_at(memory._database.revision())) == {deleted, kept}

    memory.incidents.delete(deleted)
    groups.read_ahead()

    assert groups._lone == (None, {})


def test_of_undated_promises_the_first_records_is_quoted(memory):
    for id in ("INC-10", "INC-2"):
        memory.incidents.add(LAG, id=id, status="resolved", started_at=None, action_items=[{"text": f"Mend {id}"}])
        memory.searches.prepare()

    assert "'Mend INC-2' from INC-2" in memory.search(LAG).recurrence.summary
