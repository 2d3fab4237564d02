from datetime import UTC, datetime, timedelta

import pytest


@pytest.fixture(autouse=True)
def stored(memory):
    memory.runbooks.add("Restart the pool", "Restart it.")
    memory.incidents.add("Pool exhausted", severity="SEV1")


def test_the_command_counts_a_repeat_once_and_says_so(run, memory):
    replies = [run("outcome", "RB-1", "INC-1", "worked").stdout for _ in range(3)]
    assert ["Outcome 1 already stands" in reply for reply in replies] == [False, True, True]
    assert (memory.runbooks.get("RB-1").worked, memory.runbooks.get("RB-1").label) == (1, "Unproven")
    assert run.json("outcome", "RB-1", "INC-1", "worked", "--again")["id"] == 2


def test_only_a_mark_of_its_own_makes_the_same_result_a_separate_use(client):
    def record(result="worked", headers=None, **fields):
        body = {"incident_id": "INC-1", "outcome": result, **fields}
        reply = client.post("/runbooks/RB-1/outcomes", json=body, headers=headers).json()
        return reply["id"], reply["already_stood"]

    earlier = (datetime.now(UTC) - timedelta(hours=1)).isoformat()
    assert [record(), record(note="really"), record(again=True)] == [(1, False), (1, True), (2, False)]
    assert [record(used_at=earlier), record(used_at=earlier)] == [(3, False), (3, True)]
    assert [record(headers={"Idempotency-Key": key})[0] for key in "aab"] == [4, 4, 5]
    assert [record("failed"), record()] == [(6, False), (7, False)]


def test_a_withdrawn_result_can_be_recorded_anew(memory):
    memory.runbooks.retract_outcome(memory.runbooks.record_outcome("RB-1", "INC-1", "worked").id)
    assert not memory.runbooks.record_outcome("RB-1", "INC-1", "worked").already_stood
    assert memory.runbooks.get("RB-1").worked == 1


def test_verifying_a_recovery_does_not_repeat_what_was_recorded_before_the_mitigation(memory):
    memory.runbooks.record_outcome("RB-1", "INC-1", "worked")
    memory.live.step("INC-1", "mitigate", {"runbook": "RB-1", "note": "Restarted"}, override="in a hurry", actor="ana")
    assert "stands" in memory.live.step("INC-1", "verify_recovery", {"note": "Fine"}).effects[0]
    assert memory.runbooks.get("RB-1").worked == 1


def test_one_idempotency_key_opens_one_incident_and_refuses_another_body(client):
    def post(key, title="Disk full"):
        return client.post("/incidents", json={"title": title}, headers={"Idempotency-Key": key})

    assert [post(key).json()["id"] for key in "aaab"] == ["INC-2", "INC-2", "INC-2", "INC-3"]
    client.patch("/incidents/INC-2", json={"title": "Disk full on db-1"})
    assert (post("a").json()["id"], post("a", "Disk slow").status_code) == ("INC-2", 409)
    client.delete("/incidents/INC-2")
    assert (post("a").status_code, client.get("/incidents").json()["total"]) == (409, 2)
