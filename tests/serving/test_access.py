import re
from datetime import UTC, datetime, timedelta

import pytest
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient
from freezegun import freeze_time

from incident_memory import IncidentMemory
from incident_memory.app import create_app
from incident_memory.serving.guard import COOKIE

ROOT = "http://127.0.0.1"
PUBLIC = {"/healthz", "/sign-in", "/sign-out", "/static/x"}
READS_BY_POST = {
    "/",
    "/mcp",
    "/api/v1/search",
    "/api/v1/incidents/x/postmortem/check",
    "/incidents/x/postmortem/preview",
}


def every_request(app):
    for route in iter_route_contexts(app.routes):
        for method in getattr(route, "methods", None) or ("GET", "POST"):
            yield method, re.sub(r"\{.*?\}", "x", route.path)


def test_every_route_is_guarded_unless_it_is_on_the_public_list(client, bearer):
    bearer("admin")
    asked = list(every_request(client.app))
    answers = {(method, path): client.request(method, ROOT + path, follow_redirects=False) for method, path in asked}
    let_in = {path for (_, path), reply in answers.items() if reply.status_code != 401}
    assert {("POST", "/mcp"), ("GET", "/metrics"), ("GET", "/review"), ("POST", "/api/v1/webhooks/grafana")} < set(
        asked
    )
    assert let_in <= PUBLIC


def test_a_read_token_is_refused_by_every_route_that_changes_something(client, bearer):
    headers = bearer("read")
    changing = {(method, path) for method, path in every_request(client.app) if method not in ("GET", "HEAD")}
    let_in = {
        path
        for method, path in changing
        if client.request(method, ROOT + path, headers=headers).status_code not in (401, 403)
    }
    assert let_in - PUBLIC == READS_BY_POST


def test_only_an_admin_deletes(client, memory, bearer):
    memory.incidents.add("Disk full")
    refused = client.delete("/incidents/INC-1", headers=bearer("write"))
    assert (refused.status_code, "admin" in refused.json()["detail"]) == (403, True)
    assert client.delete("/incidents/INC-1", headers=bearer("admin")).status_code == 204


def test_the_tokens_name_lands_in_outcomes_and_the_ledger(client, memory, bearer):
    memory.incidents.add("Disk full")
    memory.runbooks.add("Prune", "Steps.")
    headers = bearer("write")
    reply = client.post("/runbooks/RB-1/outcomes", json={"incident_id": "INC-1", "outcome": "worked"}, headers=headers)
    client.post("/incidents/INC-1/steps", json={"event": "resolve"}, headers=headers)
    assert reply.json()["actor"] == "write-holder"
    assert {entry.actor for entry in memory.ledger.of("INC-1").entries} == {"write-holder"}


def test_a_token_is_shown_once_and_revoking_the_last_one_opens_nothing(client, run):
    token = run("token", "create", "ana", "--role", "READ").stdout.strip()
    headers = {"Authorization": f"bearer {token}"}
    assert client.get("/incidents", headers=headers).status_code == 200
    assert "already" in run("token", "create", "ana", status=2).stderr
    assert token not in run("token", "list").stdout + run("export").stdout
    run("token", "revoke", "ana")
    assert client.get("/incidents", headers=headers).status_code == 401
    assert client.get("/incidents").status_code == 401


def test_a_sign_in_ends_with_time_and_with_its_token(client, memory):
    token = memory.access.create_token("ana", "read").token
    headers = {"Cookie": f"{COOKIE}={memory.access.sign_in(token)}"}
    assert client.get("/incidents", headers=headers).status_code == 200
    with freeze_time(datetime.now(UTC) + timedelta(days=15), real_asyncio=True):
        assert client.get("/incidents", headers=headers).status_code == 401
    memory.access.revoke_token("ana")
    assert client.get("/incidents", headers=headers).status_code == 401


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:8000", 200), ("[::1]:8000", 200), ("rebound.example", 403), ("127.0.0.1.example", 403)],
)
def test_without_tokens_only_a_loopback_host_name_is_served(client, host, status):
    assert client.get("/incidents", headers={"Host": host}).status_code == status


def test_without_tokens_the_server_refuses_another_address_and_says_what_to_do(run):
    assert "token create" in run("serve", "--host", "192.0.2.1", status=2).stderr


@pytest.mark.parametrize("headers", [{"Origin": "http://other.example"}, {"Sec-Fetch-Site": "same-site"}])
@pytest.mark.parametrize("path", ["/incidents", "/webhooks/alertmanager"])
def test_another_sites_page_cannot_post(client, headers, path):
    assert client.post(path, json={"title": "Forged"}, headers=headers).status_code == 403


@pytest.mark.parametrize(
    ("peer", "name", "status"), [("10.0.4.9", "Ana", 404), ("10.0.4.9", "bo", 403), ("10.0.5.9", "ana", 401)]
)
def test_the_sign_on_header_counts_only_from_a_configured_proxy(peer, name, status):
    with IncidentMemory(sso_proxies=["10.0.4.0/24"], sso_admins=["ana"]) as memory:
        client = TestClient(create_app(memory, loopback_only=False), client=(peer, 5000))
        headers = {"X-Forwarded-User": name, "X-Forwarded-For": "10.0.4.9"}
        assert client.delete("/api/v1/incidents/INC-1", headers=headers).status_code == status


@pytest.mark.parametrize(("header", "status"), [("X-Auth-Request-Email", 200), ("X-Forwarded-User", 401)])
def test_only_the_chosen_sign_on_header_names_the_user(header, status):
    with IncidentMemory(sso_proxies=["10.0.4.0/24"], sso_header="X-Auth-Request-Email") as memory:
        client = TestClient(create_app(memory, loopback_only=False), client=("10.0.4.9", 5000))
        assert client.get("/api/v1/incidents", headers={header: "bo@example.com"}).status_code == status


@pytest.mark.parametrize(
    ("role", "statuses"), [("read", [200, 403, 403]), ("write", [200, 201, 403]), ("admin", [200, 201, 204])]
)
def test_a_user_named_by_the_proxy_has_the_chosen_role(role, statuses):
    with IncidentMemory(sso_proxies=["10.0.4.0/24"], sso_role=role) as memory:
        app = create_app(memory, loopback_only=False)
        client = TestClient(app, client=("10.0.4.9", 5000), headers={"X-Forwarded-User": "bo"})
        replies = [
            client.get("/api/v1/incidents"),
            client.post("/api/v1/incidents", json={"title": "Disk full"}),
            client.delete("/api/v1/incidents/INC-1"),
        ]
    assert [reply.status_code for reply in replies] == statuses
