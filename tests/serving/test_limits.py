import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from incident_memory.serving import limits

JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize("declared", [True, False])
def test_a_body_past_the_limit_gets_413(client, declared):
    body = b" " * (limits.MAX_BODY + 1)
    assert client.post("/incidents", content=body if declared else iter([body]), headers=JSON).status_code == 413


def test_a_query_may_be_64_kb_and_no_more(client):
    text = ("disk full " * 7000)[:65_536]
    assert client.post("/search", json={"text": text}).status_code == 200
    assert client.post("/search", json={"text": text + "x"}).status_code == 422


def test_deep_nesting_is_refused_but_brackets_in_text_are_text(client):
    deep = client.post("/webhooks/alertmanager", content=b"[" * 100_000, headers=JSON)
    assert (deep.status_code, "nested" in deep.json()["detail"]) == (422, True)
    assert client.post("/incidents", json={"title": "x", "description": '\\"[{' * 500}).status_code == 201


def test_too_much_at_once_gets_429_and_a_webhook_503(client, memory, monkeypatch):
    monkeypatch.setattr(limits, "_AT_ONCE", [(limits._AT_ONCE[-1][0], "requests", 1)])
    entered, release = threading.Event(), threading.Event()
    monkeypatch.setattr(memory.operations, "ping", lambda: (entered.set(), release.wait()))
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(client.get, "http://127.0.0.1/healthz")
        entered.wait()
        busy = [client.get("/incidents"), client.post("/webhooks/grafana", json={})]
        release.set()
    assert [(reply.status_code, reply.headers["Retry-After"]) for reply in busy] == [(429, "5"), (503, "5")]
    assert (slow.result().status_code, client.get("/incidents").status_code) == (200, 200)


@pytest.mark.parametrize("awkward", ["a\0b", "a\ud800b", 10**30, -(10**30), 1e308, "9" * 5000, "é" * 990, [], None])
def test_awkward_values_never_cause_a_500(client, memory, awkward):
    memory.incidents.add("Disk full")
    memory.runbooks.add("Prune", "Steps.")
    bodies = {
        "/search": {
            "text": "disk",
            "service": "a",
            "severity": "a",
            "error_signature": "a",
            "limit": 1,
            "before": None,
        },
        "/incidents": {"title": "a", "id": "a", "service": "a", "started_at": None, "root_causes": []},
        "/runbooks": {"title": "a", "body": "a", "source": "a"},
        "/runbooks/RB-1/outcomes": {"incident_id": "INC-1", "outcome": "worked", "note": "a", "used_at": None},
        "/marks": {"precedent_id": "INC-1", "same": True, "text": "a"},
        "/incidents/INC-1/steps": {"event": "triage", "payload": {}},
    }
    statuses = {
        client.post(path, content=json.dumps(body | {field: value}), headers=JSON).status_code
        for path, body in bodies.items()
        for field in body
        for value in (awkward, [awkward], {"note": awkward})
    }
    in_url = json.dumps(awkward).replace("\\u0000", "%00").replace("\\ud800", "%ED%A0%80").strip('"')
    for path in ("/incidents/", "/runbooks/", "/incidents?title=", "/incidents?offset=", "/review?service="):
        statuses.add(client.get(path + in_url).status_code)
    statuses.add(client.post(f"/outcomes/{in_url}/retraction").status_code)
    assert statuses <= {200, 201, 404, 409, 422}
