"""An incident's status and its procedure, when the status is set without a step."""


def test_setting_the_status_ends_it_now_and_no_face_shows_it_going_on(run, client):
    run("incident", "add", "Disk full")
    run("step", "INC-1", "triage")
    assert client.patch("/incidents/INC-1", json={"status": "resolved"}).json()["resolved_at"]
    assert run("step", "INC-1").stdout.startswith("INC-1 is resolved.")
    assert (run.json("step", "INC-1")["status"], run.json("step", "INC-1")["resolved_outside"]) == ("resolved", True)
    assert "State:" not in client.get("http://127.0.0.1/incidents/INC-1").text
    assert run.json("incident", "edit", "INC-1", "--status", "open")["resolved_at"] is None
    assert run("step", "INC-1").stdout.startswith("INC-1 is triaged.")
    assert run.json("incident", "edit", "INC-1", "--status", "resolved")["resolved_at"]


def test_one_that_was_resolved_at_an_unknown_time_gets_no_invented_end(memory):
    memory.incidents.add("Disk full", status="resolved")
    assert memory.incidents.edit("INC-1", status="resolved", fix="Rotated the logs").resolved_at is None


def test_setting_the_status_opens_no_gate_for_an_agent(memory):
    memory.incidents.add("Disk full")
    memory.incidents.edit("INC-1", status="resolved")
    assert memory.live.step("INC-1", "write_postmortem", agent=True).outcome == "refused"


def test_reopening_takes_the_procedure_back_so_that_recovery_is_verified_again(memory):
    memory.incidents.add("Disk full")
    memory.live.step("INC-1", "resolve", override="It was over when we looked")
    memory.incidents.edit("INC-1", status="open")
    assert memory.live.state("INC-1").state == "investigating"
    assert memory.live.step("INC-1", "write_postmortem", agent=True).outcome == "refused"
    assert memory.live.step("INC-1", "identify_cause").state == memory.live.state("INC-1").state == "diagnosed"
    assert memory.ledger.verify().ok
