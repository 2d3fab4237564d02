from incident_memory import IncidentMemory
from incident_memory.recurrence import groups

LAG = "Kafka consumer lag rising on the fulfilment group"


def test_the_search_the_page_the_triage_and_the_review_give_one_count(client, run, happened):
    signed = {"error_signature": "CommitFailedException: the group has already rebalanced"}
    happened(LAG, 50, **signed)
    happened(f"{LAG} after patching", 20, **signed)
    latest = happened(LAG, 2, **signed)
    happened("TLS certificate expired on the partner gateway", 3)

    (repeat,) = client.get("/review").json()["repeats"]["items"]
    assert repeat["count"] == 3
    assert "3rd time in 90 days" in client.get(f"http://127.0.0.1/incidents/{latest}").text
    assert "3rd time in 90 days" in run("search", LAG, "--exclude", latest).stdout
    assert "3rd time in 90 days" in run("triage", latest).stdout
    pasted = client.post("/search", json={"text": LAG}).json()["recurrence"]
    assert [each["id"] for each in pasted["incidents"]] == [each["id"] for each in repeat["incidents"]]
    assert pasted["count"] == 4


def test_maintenance_is_a_repeat_in_no_face(client, happened):
    ids = [happened("Scheduled database maintenance", days) for days in (30, 20, 10)]
    assert client.post("/search", json={"text": "Scheduled database maintenance"}).json()["recurrence"] is None
    assert "time in 90 days" not in client.get(f"http://127.0.0.1/incidents/{ids[-1]}").text
    assert client.get("/review").json()["repeats"]["total"] == 0


def test_the_groups_follow_another_processs_edits_marks_and_deletions(memory, happened):
    first, second, third = (happened(LAG, days) for days in (30, 20, 10))
    assert memory.search(LAG).recurrence.count == 4
    with IncidentMemory() as other:
        other.searches.mark(first, False, incident_id=third)
        assert memory.review.report().repeats.items[0].count == 2
        other.incidents.delete(second)
    assert memory.review.report().repeats.total == 0
    assert memory.searches.ask_about(third).recurrence is None


def test_a_large_store_is_counted_from_its_stored_groups_and_says_when_they_are_behind(memory, happened, monkeypatch):
    monkeypatch.setattr(groups, "QUICK_UP_TO", 1)
    for days in (30, 20):
        happened(LAG, days)
    memory.searches.prepare()
    happened(LAG, 10)
    with IncidentMemory() as cold:
        assert cold.search(LAG).recurrence.summary == "At least the 3rd time in 90 days"
        memory.review.report()
        assert cold.search(LAG).recurrence.summary == "4th time in 90 days"
