import pytest

PRECEDENT = {
    "title": "Checkout returns 502 upstream timeout",
    "description": "The gateway gives up on payments-api after 30 s.",
    "service": "payments-api",
    "severity": "P1",
    "error_signature": "502 upstream timeout",
    "started_at": "2026-03-02T11:00:00+01:00",
    "resolved_at": "2026-03-02T10:47:00Z",
    "root_causes": ["The connection pool had no upper bound on waiters."],
    "timeline": [{"at": "2026-03-02T10:30:00Z", "kind": "fix", "text": "Raised the pool size."}],
}


def created(reply):
    assert reply.status_code == 201, reply.text
    return reply.json()


def test_search_outcome_and_draft_over_http(client):
    assert client.post("/search", json={"text": "502 upstream timeout"}).json()["verdict"] == "empty"
    incident = created(client.post("/incidents", json=PRECEDENT))
    runbook = created(client.post("/runbooks", json={"title": "Grow the pool", "body": "Raise its size."}))
    outcome = created(
        client.post(f"/runbooks/{runbook['id']}/outcomes", json={"incident_id": incident["id"], "outcome": "worked"})
    )
    assert (outcome["previous_rating"], round(outcome["new_rating"], 1)) == (1200, 1229.1)

    asked = {"text": "502 upstream timeout at checkout", "service": "payments-api", "severity": "SEV3"}
    answer = client.post("/search", json=asked).json()
    match = answer["matches"][0]
    assert (answer["verdict"], answer["mode"]) == ("seen_before", "lexical")
    assert (match["fingerprint"]["service_match"], match["fingerprint"]["error_signature_match"]) == (1, 1)
    assert {"same service", "identical error signature"} <= set(match["reasons"])
    assert "that one was SEV1" in match["differences"]
    assert (match["incident"]["fix"], match["incident"]["minutes_to_resolve"]) == ("Raised the pool size.", 47)
    assert match["runbooks_used"][0]["outcome"] == "worked"
    assert answer["runbooks"][0]["id"] == runbook["id"]

    draft = created(client.post(f"/incidents/{incident['id']}/postmortem"))["markdown"]
    assert "Grow the pool" in draft
    assert PRECEDENT["root_causes"][0] in draft


def test_an_incident_is_listed_edited_and_deleted(client):
    incident = created(client.post("/incidents", json=PRECEDENT | {"id": "PD-7"}))
    created(client.post("/incidents", json={"title": "Another"}))
    assert incident["started_at"] == "2026-03-02T10:00:00Z"
    page = client.get("/incidents", params={"service": "Payments-API", "severity": "critical"}).json()
    assert [each["external_id"] for each in page["incidents"]] == ["PD-7"]
    assert client.get("/incidents", params={"limit": 1, "offset": 1}).json()["incidents"][0]["id"] == incident["id"]
    reopened = client.patch("/incidents/PD-7", json={"status": "open"}).json()
    assert (reopened["resolved_at"], reopened["root_causes"]) == (None, PRECEDENT["root_causes"])
    assert client.delete(f"/incidents/{incident['id']}").status_code == 204
    assert client.get(f"/incidents/{incident['id']}").status_code == 404


def test_the_idempotency_key_header_records_once(client, memory):
    body = {"incident_id": memory.incidents.add("Slow").id, "outcome": "Worked"}
    path = f"/runbooks/{memory.runbooks.add('Restart', 'Steps').id}"
    replies = [created(client.post(f"{path}/outcomes", json=body, headers={"Idempotency-Key": "a"})) for _ in range(2)]
    assert replies[0] == replies[1]
    assert client.get(path).json()["worked"] == 1
    created(client.post(f"/outcomes/{replies[0]['id']}/retraction"))
    assert client.get(path).json()["worked"] == 0


@pytest.mark.parametrize(
    ("path", "body", "status", "named"),
    [
        ("/search", {"text": "  "}, 422, "text"),
        ("/search", {"text": "the and of it"}, 422, "common words"),
        ("/search", {"text": "disk", "limit": 0}, 422, "limit"),
        ("/search", {"text": "disk", "before": "soon"}, 422, "before"),
        ("/search", {"text": "disk", "servcie": "db"}, 422, "servcie"),
        ("/incidents", {}, 422, "title"),
        ("/incidents", PRECEDENT | {"resolved_at": "2026-03-01T00:00Z"}, 422, "resolved_at"),
        ("/runbooks/RB-9/outcomes", {"incident_id": "INC-1", "outcome": "worked"}, 404, "RB-9"),
        ("/runbooks/RB-9/outcomes", {"incident_id": "INC-1", "outcome": "fine"}, 422, "outcome"),
    ],
)
def test_bad_input_is_named_and_stores_nothing(client, path, body, status, named):
    reply = client.post(path, json=body)
    assert reply.status_code == status
    assert named in reply.json()["detail"]
    assert client.get("/incidents").json()["total"] == 0
