"""Triage without a model."""

import json
import re
import threading

import pytest

from incident_memory import IncidentMemory
from incident_memory.errors import NotFoundError
from incident_memory.model.webhooks import Sender
from incident_memory.triage import pipeline
from tests.alerts.senders import SAMPLES, push, sample, stored
from tests.triage.far_ends import remember_a_pool_failure, stand_in

START = "2026-03-10T09:05:00Z"
PAGE = {"description": "Requests fail with: connection pool exhausted", "service": "parcel-api", "started_at": START}


@pytest.fixture
def known(memory):
    return remember_a_pool_failure(memory)


def opened(memory, title="Parcel API error rate above 5%", **fields):
    return memory.incidents.add(title, **PAGE | fields).id


def finding(page, angle):
    return next(each for each in page.findings if angle in each.angles)


def test_the_one_pager_has_the_verdict_the_runbook_and_what_failed(client, memory, known):
    incident = opened(memory)
    assert client.get(f"/incidents/{incident}/triage").status_code == 404
    page = client.post(f"/incidents/{incident}/triage").json()
    assert (page["verdict"], page["runbook"]["id"]) == ("seen_before", known.good)
    assert [match["incident"]["id"] for match in page["precedents"]] == [known.precedent]
    assert page["failed_before"] == [f"{known.bad} Restart the pods failed on {known.precedent}: It came back."]
    assert page["recurrence"].startswith("2nd time")
    assert "Give reports their own pool" in page["recurrence"]
    assert page["next_checks"][0].startswith(f"Rule out the cause of {known.precedent}: A report")
    assert client.get(f"/incidents/{incident}/triage").json() == page


def test_a_symptom_that_two_angles_see_and_a_precedent_bears_out_is_one_p1(memory, known):
    first = memory.triage.run(opened(memory)).findings[0]
    assert (first.priority, first.angles) == ("P1", ["service health", "dependency failures"])
    assert [cited.source for cited in first.evidence] == ["description", known.precedent]


def test_something_new_is_called_new(memory, known):
    page = memory.triage.run(opened(memory, "Badge readers beep twice", description="", service="doors"))
    assert (page.verdict, page.precedents, page.runbook, page.findings) == ("no_precedent", [], None, [])
    assert "treat it as new" in page.summary
    assert page.next_checks


def test_an_incident_with_no_word_to_search_by_is_still_triaged(memory, known):
    assert "was not searched" in memory.triage.run(memory.incidents.add("It is 12:30").id).warnings[0]


def test_what_came_after_a_resolved_incident_is_no_precedent_of_it(memory, known):
    opened(memory)
    assert memory.triage.run(known.precedent).precedents == []


def test_log_lines_are_counted_by_kind_and_quoted_without_secrets(memory):
    text = "ERROR OutOfMemoryError in pod {} password=hunter2hunter2"
    logs = [{"at": START, "text": text.format(1000 + n)} for n in range(4)] + [{"text": "INFO took 503 ms, 1.502 kB"}]
    page = memory.triage.run(opened(memory, description="", logs=logs))
    first = finding(page, "infrastructure")
    assert (first.priority, first.evidence[0].source) == ("P1", "log, 09:05:00 UTC, 4 times")
    assert not any("dependency failures" in each.angles for each in page.findings)
    assert "hunter2" not in page.model_dump_json()


def test_incidents_open_at_the_time_are_ranked_by_how_they_are_tied_to_it(memory):
    named = memory.incidents.add("Writes stall", service="ledger-db", started_at="2026-03-10T07:00Z").id
    together = memory.incidents.add("Tiles blank", service="maps", started_at="2026-03-10T09:10Z").id
    apart = memory.incidents.add("Mail late", service="mail", started_at="2026-03-10T01:00Z").id
    memory.incidents.add("Over by then", started_at="2026-03-10T08:00Z", resolved_at="2026-03-10T09:00Z")
    memory.incidents.add("Forgotten", started_at="2026-01-01T08:00Z")
    page = memory.triage.run(opened(memory, description="Calls to ledger-db hang"))
    nearby = {each.evidence[0].source: each.priority for each in page.findings if each.evidence[0].kind == "neighbour"}
    assert nearby == {named: "P1", together: "P2", apart: "P3"}


@pytest.mark.parametrize(
    "angle", [{"focus": "Abuse", "signs": ["invalid login"]}, {"focus": "Invalid logins or abuse"}]
)
def test_a_new_angle_is_one_entry_in_the_settings(monkeypatch, angle):
    monkeypatch.setenv("INCIDENT_MEMORY_TRIAGE_ANGLES", json.dumps({"security": angle}))
    with IncidentMemory() as memory:
        page = memory.triage.run(opened(memory, description="Many invalid logins from one address"))
    assert finding(page, "security").evidence[0].text == "Many invalid logins from one address"
    assert {"security", "infrastructure"} <= {stage.name for stage in page.stages}


def test_angles_run_at_the_same_time_and_a_failed_one_spoils_nothing(run, memory, known, monkeypatch):
    together, investigate = threading.Barrier(3, timeout=30), pipeline.investigate

    def faulty(name, angle, case):
        together.wait()
        return 1 / 0 if name == "infrastructure" else investigate(name, angle, case)

    monkeypatch.setattr(pipeline, "investigate", faulty)
    page = run.json("triage", opened(memory), status=1)
    assert [stage["name"] for stage in page["stages"] if stage["status"] == "failed"] == ["infrastructure"]
    assert page["notices"][0] == 'The stage "infrastructure" failed: unexpected ZeroDivisionError.'
    assert page["findings"][0]["priority"] == "P1"


def test_each_stage_is_reported_as_it_starts_and_ends(memory):
    seen = []
    page = memory.triage.run(opened(memory), watcher=seen.append)
    for stage in page.stages:
        assert [each.status for each in seen if each.name == stage.name] == ["running", "done"]


@pytest.mark.parametrize("status", [200, 500])
def test_lokis_lines_are_evidence_and_its_failure_is_only_a_notice(status):
    stream = {"stream": {}, "values": [["1773133500000000000", "FATAL no space left on device"]]}
    with stand_in(lambda _: (status, json.dumps({"data": {"result": [stream]}}))) as loki:  # noqa: SIM117
        with IncidentMemory(loki_url=loki.url) as memory:
            page = memory.triage.run(opened(memory))
    assert any("no space left" in each.summary for each in page.findings) is (status == 200)
    assert any("Loki answered 500" in notice for notice in page.notices) is (status == 500)


def test_the_command_prints_the_page_and_each_stages_time(run, memory, known):
    result = run("triage", opened(memory, "Parcel API error rate above 5% [red]\x1b[2J"))
    assert all(words in result.stdout for words in ("SEEN BEFORE", "[red]", "Runbook to try", "Failed before", "P1"))
    assert "\x1b" not in result.stdout
    assert re.search(r"dependency failures +done +\d+\.\d s", result.stderr)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("body.json", sample("alertmanager/1-firing.json")),
        ("incident.json", json.dumps(PAGE | {"title": "Parcel API error rate above 5%"}).encode()),
        ("pasted.txt", "Parcel API error rate above 5%\r\nconnection pool exhausted".encode("utf-16")),
    ],
    ids=["webhook", "incident", "text"],
)
def test_a_file_is_triaged_and_not_stored(run, memory, known, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert run.json("triage", tmp_path / name)["precedents"][0]["incident"]["id"] == known.precedent
    assert len(stored(memory)) == 3


def test_a_file_that_is_missing_or_holds_several_incidents_is_refused(run, tmp_path):
    assert "no such file" in run("triage", tmp_path / "absent.json", status=2).stderr
    assert "2 incidents" in run("triage", SAMPLES / "pagerduty/rest-incidents-page-1.json", status=2).stderr


def pagerduty(request):
    if request.body:
        return 201, "{}"
    if "log_entries?" in request.path:
        return 200, sample("pagerduty/rest-log-entries.json")
    return 200, json.dumps({"incident": json.loads(sample("pagerduty/rest-incidents-page-1.json"))["incidents"][0]})


def test_a_pagerduty_id_is_fetched_into_the_incident_that_its_webhooks_made():
    with stand_in(pagerduty) as far, IncidentMemory(pagerduty_url=far.url, pagerduty_api_key="key") as memory:
        events = (sample(f"pagerduty/webhook-{name}.json") for name in ("1-triggered", "2-annotated"))
        push(memory, *events, sender=Sender.PAGERDUTY)
        page = memory.triage.run("pagerduty:Q1LEDGER00001")
        (incident,) = stored(memory)
    assert (page.incident.id, incident.status, len(incident.timeline)) == (incident.id, "resolved", 3)


def test_without_a_key_a_pagerduty_id_must_be_stored_already(memory):
    with pytest.raises(NotFoundError, match="PAGERDUTY_API_KEY"):
        memory.triage.run("pagerduty:Q1LEDGER00001")
    push(memory, sample("pagerduty/webhook-1-triggered.json"), sender=Sender.PAGERDUTY)
    assert memory.triage.run("pagerduty:Q1LEDGER00001").incident.title == "Ledger writes timing out"
