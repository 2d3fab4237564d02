import json
from datetime import UTC, datetime, timedelta

from incident_memory import IncidentMemory
from tests.alerts.senders import eventually
from tests.triage.far_ends import stand_in

LAG = "Kafka consumer lag rising"


def test_it_names_the_worst_incident_and_three_different_things_to_act_on(memory, run, happened, due):
    happened(LAG, 10, action_items=[{"text": "Cap prefetch", "due": due(3)}, {"text": "Chart it", "due": due(2)}])
    happened(LAG, 2, minutes=600)
    worst = happened("Checkout is down", 1, severity="SEV1")

    report = memory.review.report(days=7)

    assert [each.id for each in report.worst] == [worst, "INC-2"]
    assert [each.text.partition(" (")[0] for each in report.priorities] == [
        "Finish 'Cap prefetch'",
        "Write the postmortem of INC-3, a SEV1: Checkout is down",
        "Finish or drop 'Chart it'",
    ]
    assert "The period before: 1 incident, 30 min lost" in run("review", "--days", 7).stdout


def test_the_command_gives_the_same_review_as_the_page_for_a_period_before_the_history(memory, run):
    memory.incidents.add(LAG, service="kafka", started_at="2024-05-01T10:00Z")
    report = memory.review.report(since="2023-01-01T00:00Z", until="2023-02-01T00:00Z")
    printed = run("review", "--since", "2023-01-01T00:00Z", "--until", "2023-02-01T00:00Z", "--markdown").stdout
    assert printed.strip() == memory.review.markdown(report).strip()


def test_one_timestamp_written_twice_is_no_measure(memory):
    at = datetime.now(UTC) - timedelta(days=1)
    memory.incidents.add(
        LAG, started_at=at, resolved_at=at, timeline=[{"at": at, "kind": "detection", "text": "Paged"}]
    )
    times = memory.review.report().times
    assert (times.incidents, times.to_detect.count, times.to_resolve.count) == (1, 0, 0)


def test_an_inferred_start_or_end_is_no_measure_until_it_is_confirmed(memory, tmp_path):
    day = (datetime.now(UTC) - timedelta(days=3)).date()
    (tmp_path / "lag.md").write_text(f"# Lag\n\n## Timeline\n\n- {day} 10:00 Lag grows\n- {day} 10:40 Resolved\n")
    memory.imports.paths(tmp_path / "lag.md")
    report = memory.review.report()
    assert (report.times.minutes_lost, report.times.to_resolve.count, report.times.inferred) == (0, 0, 1)
    assert report.notices == ["Times leave out 1 incident with an inferred start or end; see `incident confirm`."]
    memory.incidents.edit("INC-1", started_at=f"{day}T09:55Z", resolved_at=f"{day}T10:35Z")
    assert memory.review.report().times.minutes_lost == 40


def test_old_items_are_closed_in_bulk(client, memory, run, happened, due):
    items = [{"text": "a"}, {"text": "b", "unknown": True}, {"text": "c", "done": True}]
    ids = [happened(LAG, days, action_items=items) for days in (400, 200, 5)]

    def states():
        return [" ".join(item.state for item in memory.incidents.get(each).action_items) for each in ids]

    assert "2 action items" in client.get("http://127.0.0.1/review/old-items").text
    assert run.json("close-items", "--before", due(100), "--dry-run")["total"] == 4
    client.post("http://127.0.0.1/review/old-items", data={"before": str(due(300)), "state": "done"})
    assert states() == ["open done done", "open unknown done", "open unknown done"]
    assert client.post("/action-items/close", json={"state": "dropped"}).status_code == 422
    assert client.post("/action-items/close", json={"state": "dropped", "before": str(due(100))}).json()["total"] == 3
    assert states() == ["dropped done done", "dropped dropped done", "open unknown done"]


def test_the_week_is_posted_to_slack_once_on_its_day():
    monday = datetime(2026, 3, 9, 9, 30, tzinfo=UTC)
    with (
        stand_in() as slack,
        IncidentMemory(slack_webhook_url=slack.url, slack_review_day="Monday", timezone="UTC") as memory,
    ):
        memory.incidents.add("<!channel> is down", severity="SEV1", started_at="2026-03-04T10:00Z", status="resolved")
        for hours in (-1, 0, 1, 24):
            memory.review.queue_weekly_post(monday + timedelta(hours=hours))
        assert memory.jobs.backlog().waiting == 1
        with memory.jobs.working():
            eventually(lambda: not memory.jobs.backlog().waiting)
    (posted,) = (json.dumps(each) for each in slack.accepted if "2026-03-02 to 2026-03-08" in each["text"])
    assert "Write the postmortem of INC-1, a SEV1: &lt;!channel&gt; is down" in posted


def test_the_command_posts_to_slack_or_says_what_to_set(run, happened, monkeypatch):
    happened(LAG)
    assert "SLACK_WEBHOOK_URL" in run("review", "--slack", status=2).output
    with stand_in() as slack:
        monkeypatch.setenv("INCIDENT_MEMORY_SLACK_WEBHOOK_URL", slack.url)
        run("review", "--slack")
    assert len(slack.accepted) == 1
