"""Access without a token is for a direct local caller alone."""

import pytest
from fastapi.testclient import TestClient

from incident_memory import IncidentMemory
from incident_memory.app import create_app
from tests.alerts.senders import alert, notice

ROOT = "http://127.0.0.1"
OF_A_PROXY = """Forwarded Via X-Forwarded-For X-Forwarded-Host X-Forwarded-Proto X-Forwarded-User X-Real-IP
True-Client-IP CF-Connecting-IP X-Original-URI X-Envoy-External-Address X-Auth-Request-Email Tailscale-User-Login"""
REFUSED = [403, 403, 403, 403, 401, 401]


def statuses(client, **headers):
    return [
        client.get(f"{ROOT}/", headers=headers).status_code,
        client.get(f"{ROOT}/metrics", headers=headers).status_code,
        client.post(f"{ROOT}/api/v1/incidents", json={"title": "Disk full"}, headers=headers).status_code,
        client.post(f"{ROOT}/mcp", json={}, headers=headers).status_code,
        client.post(f"{ROOT}/api/v1/webhooks/alertmanager", content=notice(alert(0)), headers=headers).status_code,
        client.post(f"{ROOT}/api/v1/slack/command", data={"text": "disk full"}, headers=headers).status_code,
    ]


def test_a_forwarded_request_is_refused_until_it_has_a_token(client, memory, bearer):
    for header in OF_A_PROXY.split():
        assert statuses(client, **{header: "127.0.0.1"}) == REFUSED, header
    assert client.get("/incidents").json()["total"] == 0
    assert client.get("/incidents", headers=bearer("read") | {"Via": "1.1 proxy"}).status_code == 200


def test_a_proxy_that_adds_no_header_is_known_by_its_protocol(memory):
    app = create_app(memory)

    async def in_http_1_0(scope, receive, send):
        await app(scope | {"http_version": "1.0"}, receive, send)

    assert statuses(TestClient(in_http_1_0)) == REFUSED


def test_a_caller_on_another_machine_is_refused_whatever_host_it_names(memory):
    assert statuses(TestClient(create_app(memory), client=("192.0.2.7", 5000))) == REFUSED


def test_with_a_public_url_only_health_is_open():
    with IncidentMemory(public_url="https://memory.example.com") as memory:
        client = TestClient(create_app(memory))
        assert (statuses(client), client.get(f"{ROOT}/healthz").status_code) == (REFUSED, 200)


def test_a_signed_webhook_passes_a_proxy_before_the_first_token():
    with IncidentMemory(alertmanager_token="for-tests") as memory:
        headers = {"Authorization": "Bearer for-tests", "X-Forwarded-For": "192.0.2.7"}
        assert statuses(TestClient(create_app(memory)), **headers) == [403, 403, 403, 403, 200, 401]


@pytest.mark.parametrize("guard", ["token", "single sign-on"])
def test_a_store_moved_from_a_guarded_one_stays_closed_until_it_has_a_token(run, client, bearer, tmp_path, guard):
    with IncidentMemory(tmp_path / "a.db", sso_proxies=["10.0.4.0/24"] * (guard != "token")) as first:
        first.incidents.add("Disk full")
        if guard == "token":
            first.access.create_token("ana", "admin")
        exported = "\n".join(first.imports.export())
        first.operations.backup(tmp_path / "copy.db")
    with IncidentMemory(tmp_path / "copy.db") as copy:
        assert copy.access.is_guarded()
    run("import", "-", "--dry-run", stdin=exported)
    assert client.get("/incidents").status_code == 200
    assert "token create" in run("import", "-", stdin=exported).stderr
    assert statuses(client) == [401] * 6
    assert "token create" in run("import", "-", "--db", tmp_path / "third.db", stdin=run("export").stdout).stderr
    assert client.get("/incidents", headers=bearer("read")).json()["total"] == 1
