import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from incident_memory import IncidentMemory
from incident_memory.errors import InvalidInputError, NotFoundError

WALK = {
    "triage": "triaged",
    "page_oncall": "engaged",
    "form_hypothesis": "investigating",
    "identify_cause": "diagnosed",
    "mitigate": "mitigated",
    "verify_recovery": "verified",
    "resolve": "resolved",
    "write_postmortem": "closed",
}
EVENTS = [*WALK, "verification_failed", "false_alarm", "reopen"]


@pytest.fixture
def incident(memory):
    return memory.incidents.add("Checkout fails", service="shop").id


@pytest.fixture
def runbook(memory):
    return memory.runbooks.add("Free the pool", "End idle sessions.").id


def walk(memory, incident, until, **payloads):
    """From where it stands, through that step."""
    events = list(WALK)
    for event in events[events.index(memory.live.state(incident).legal[0]) : events.index(until) + 1]:
        result = memory.live.step(incident, event, payloads.get(event))
        assert (result.outcome, result.state) == ("allowed", WALK[event])
    return result


def outcomes(memory, runbook):
    return [each.outcome for each in memory.runbooks.get(runbook).outcomes]


def test_the_payloads_fill_the_record_and_a_closed_incident_has_its_postmortem(memory, incident, runbook):
    walk(
        memory,
        incident,
        "write_postmortem",
        triage={"severity": "p1", "impact": "No orders", "note": "Seen on the dashboard"},
        page_oncall={"responder": "On-call A"},
        identify_cause={"root_cause": "The pool was exhausted"},
        mitigate={"mitigation": "Ended idle sessions", "runbook": "free the pool"},
    )
    found = memory.incidents.get(incident)
    assert (found.severity, found.impact, found.status) == ("SEV1", "No orders", "resolved")
    assert (found.root_causes, found.responders[0].name) == (["The pool was exhausted"], "On-call A")
    assert found.timeline[0].text == "Triaged: p1; Seen on the dashboard"
    assert [(each.outcome, each.severity) for each in memory.runbooks.get(runbook).outcomes] == [("worked", "SEV1")]
    assert "The pool was exhausted" in memory.postmortems.get(incident).markdown
    assert memory.live.state(incident).finished
    assert memory.ledger.verify().ok


def test_a_refused_step_changes_nothing_and_returns_the_legal_moves(client, memory, incident):
    before = memory.incidents.get(incident)
    reply = client.post(f"/incidents/{incident}/steps", json={"event": "resolve", "payload": {"fix": "None needed"}})
    refusal = reply.json()
    assert (reply.status_code, refusal["outcome"], refusal["state"]) == (409, "refused", "detected")
    assert refusal["legal"] == ["triage", "false_alarm"]
    assert "verify_recovery must come first" in refusal["reason"]
    assert memory.incidents.get(incident) == before
    assert [entry["kind"] for entry in client.get(f"/incidents/{incident}/ledger").json()["entries"]] == ["refusal"]
    assert client.post(f"/incidents/{incident}/steps", json={"event": "dance"}).status_code == 409
    assert client.post(f"/incidents/{incident}/steps", json={"event": "Triage"}).json()["state"] == "triaged"
    assert client.get(f"/incidents/{incident}/state").json()["moves"][0]["fields"][0]["name"] == "responder"


@pytest.mark.parametrize(
    ("payload", "error"),
    [({"runbok": "RB-1"}, "takes mitigation, runbook, note"), ({"note": ["a"]}, "text"), ({"runbook": "RB-9"}, "RB-9")],
)
def test_a_wrong_payload_is_an_error_that_leaves_no_trace(memory, incident, payload, error):
    walk(memory, incident, "identify_cause")
    before = memory.ledger.heads(), memory.incidents.get(incident)
    with pytest.raises((InvalidInputError, NotFoundError), match=error):
        memory.live.step(incident, "mitigate", payload)
    assert (memory.ledger.heads(), memory.incidents.get(incident)) == before


def test_a_failed_verification_counts_against_the_runbook_and_goes_back(memory, incident, runbook):
    walk(memory, incident, "mitigate", mitigate={"runbook": runbook})
    assert memory.live.step(incident, "verification_failed").state == "investigating"
    walk(memory, incident, "verify_recovery")
    assert outcomes(memory, runbook) == ["failed"]


def test_verifying_can_say_partial(memory, incident, runbook):
    walk(memory, incident, "verify_recovery", mitigate={"runbook": runbook}, verify_recovery={"outcome": "Partial"})
    assert outcomes(memory, runbook) == ["partial"]


def test_an_outcome_recorded_by_hand_is_not_doubled(memory, incident, runbook):
    walk(memory, incident, "mitigate", mitigate={"runbook": runbook})
    memory.runbooks.record_outcome(runbook, incident, "partial")
    assert "already" in memory.live.step(incident, "verify_recovery").effects[0]
    assert outcomes(memory, runbook) == ["partial"]


def test_a_false_alarm_ends_it_and_reopening_starts_over(memory, incident):
    memory.live.step(incident, "false_alarm")
    assert (memory.incidents.get(incident).status, memory.incidents.get(incident).labels) == (
        "resolved",
        ["false alarm"],
    )
    assert memory.live.step(incident, "reopen").state == "detected"
    assert (memory.incidents.get(incident).resolved_at, memory.incidents.get(incident).labels) == (None, [])


def test_closing_keeps_a_persons_postmortem_current(memory, incident):
    walk(memory, incident, "resolve")
    memory.postmortems.edit(incident, "# Ours", base_version=memory.postmortems.draft(incident).version)
    walk(memory, incident, "write_postmortem")
    assert memory.postmortems.get(incident).markdown == "# Ours"


def test_a_person_may_override_a_gate_with_a_reason(memory, incident):
    assert "mitigate" in [move.event for move in memory.live.state(incident).gated]
    with pytest.raises(InvalidInputError, match="reason"):
        memory.live.step(incident, "mitigate", override=" ")
    assert memory.live.step(incident, "mitigate", override="Stop the bleeding", actor="ana").state == "mitigated"
    (taken,) = memory.live.state(incident).history
    assert (taken.actor, taken.override, taken.skipped) == ("ana", "Stop the bleeding", list(WALK)[:4])
    assert memory.ledger.of(incident).entries[-1].kind == "override"


def test_an_agents_token_cannot_override(client, memory, incident):
    tokens = [memory.access.create_token(name, "write", is_agent=name == "bot").token for name in ("bot", "ana")]
    step = {"event": "mitigate", "override": "Trust me"}
    replies = [
        client.post(f"/incidents/{incident}/steps", json=step, headers={"Authorization": f"Bearer {t}"}) for t in tokens
    ]
    assert [reply.status_code for reply in replies] == [409, 200]
    assert "only a person" in replies[0].json()["reason"]
    entries = [(entry.kind, entry.actor, entry.agent) for entry in memory.ledger.of(incident).entries]
    assert entries == [("refusal", "bot", True), ("began", "ana", False), ("override", "ana", False)]


def test_a_step_from_a_stale_page_is_refused(memory, incident):
    memory.live.step(incident, "triage")
    assert memory.live.step(incident, "false_alarm", expected_state="detected").outcome == "refused"


def test_an_incident_carries_on_from_the_one_merged_into_it(memory, incident, runbook):
    walk(memory, incident, "mitigate", mitigate={"runbook": runbook})
    kept = memory.incidents.add("Checkout outage").id
    memory.incidents.merge(kept, incident)
    assert memory.live.step(kept, "verify_recovery").state == "verified"
    assert outcomes(memory, runbook) == ["worked"]
    assert memory.ledger.verify().ok


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.sampled_from(EVENTS) | st.none(), st.booleans()), min_size=15, max_size=40))
def test_no_sequence_of_agent_steps_skips_a_gate(memory, attempts):
    """None stands for the next step forward, so that runs get deep. The oracle knows nothing of the definition."""
    incident, order, passed, state = memory.incidents.add("Checkout fails").id, list(WALK), 0, "detected"
    for event, overriding in attempts:
        event = event or order[min(passed, len(order) - 1)]
        result = memory.live.step(incident, event, override="I insist" if overriding else None, agent=True)
        if result.outcome == "refused":
            assert result.state == state
            assert state == "dismissed" or order[passed : passed + 1] != [event]
        elif event in WALK:
            assert order.index(event) <= passed
            assert result.state == WALK[event]
            passed = order.index(event) + 1
        elif result.state == "investigating":
            assert passed > order.index("mitigate")
            passed = order.index("identify_cause")
        else:
            assert result.state in ("dismissed", "detected")
            passed = 0
        state = result.state
    assert memory.live.state(incident).state == state
    assert bool(memory.postmortems.versions(incident)) or state != "closed"
    assert memory.ledger.verify(incident).ok


@pytest.mark.parametrize("events", [("verify_recovery", "verify_recovery"), ("verify_recovery", "verification_failed")])
def test_of_two_racing_steps_only_one_wins(memory, runbook, events):
    together = threading.Barrier(2)

    def race(server, incident, event):
        together.wait()
        return server.live.step(incident, event).outcome

    with IncidentMemory() as other, ThreadPoolExecutor(2) as threads:
        for races in range(1, 6):
            incident = memory.incidents.add("Checkout fails").id
            walk(memory, incident, "mitigate", mitigate={"runbook": runbook})
            assert sorted(threads.map(race, (memory, other), (incident, incident), events)) == ["allowed", "refused"]
            assert len(outcomes(memory, runbook)) == races
    assert memory.ledger.verify().ok


def test_the_command_shows_takes_and_refuses_steps(run, incident):
    assert "--severity" in run("step", incident).stdout
    assert run.json("step", incident, "resolve", status=1)["legal"] == ["triage", "false_alarm"]
    assert "is now triaged" in run("step", incident, "triage", "--severity", "SEV2").stdout
    assert "takes responder, note" in run("step", incident, "page-oncall", "--fix", "x", status=2).stderr
    run("step", incident, "mitigate", "--override", "Rolled back first")
    assert "Rolled back first" in run("step", incident).stdout


def test_an_agents_steps_spare_the_impact_and_the_fix_that_a_person_entered(client, memory, incident):
    client.patch(f"/incidents/{incident}", json={"impact": "No orders", "fix": "Ended idle sessions"})
    payloads = {"triage": {"impact": "Some errors"}, "resolve": {"fix": "Restarted"}}
    for event in list(WALK)[:-1]:
        assert memory.live.step(incident, event, payloads.get(event), agent=True).outcome == "allowed"
    found = memory.incidents.get(incident)
    assert (found.impact, found.fix, found.status) == ("No orders", "Ended idle sessions", "resolved")
