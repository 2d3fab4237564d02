import base64
import json
from datetime import UTC, datetime

import pytest
from fastapi.testclient import TestClient
from freezegun import freeze_time

from incident_memory import IncidentMemory
from incident_memory.app import create_app
from tests.alerts.senders import sample, stored
from tests.triage.far_ends import application

SIGNED = json.loads(sample("signatures.json"))
PATHS = {"grafana": "/webhooks/grafana", "pagerduty": "/webhooks/pagerduty", "slack": "/slack/command"}
SECRETS = dict.fromkeys(("grafana_secret", "pagerduty_webhook_secret", "slack_signing_secret"), SIGNED["secret"])
FIRING = sample("alertmanager/1-firing.json")


def posted(case, body, now):
    timed = SIGNED["grafana_timestamp_header"] if SIGNED["grafana_timestamp_header"] in case["headers"] else None
    with IncidentMemory(**SECRETS, grafana_timestamp_header=timed) as memory:
        client = TestClient(create_app(memory), base_url="http://127.0.0.1/api/v1")
        client.post(PATHS[case["case"].partition(",")[0]])  # FastAPI finishes building a route at its first use.
        with freeze_time(datetime.fromtimestamp(now, UTC), real_asyncio=True):
            reply = client.post(PATHS[case["case"].partition(",")[0]], content=body, headers=case["headers"])
        return reply.status_code, len(stored(memory))


@pytest.fixture(autouse=True, scope="module")
def loaded_before_time_is_frozen():
    pass


@pytest.mark.parametrize("case", SIGNED["cases"], ids=lambda case: case["case"])
def test_each_signature_case(case):
    accepted = (200, 0 if case["case"].startswith("slack") else 1)
    assert posted(case, sample(case["body_file"]), case["now"]) == (accepted if case["valid"] else (401, 0))


@pytest.mark.parametrize("case", [case for case in SIGNED["cases"] if case["valid"]], ids=lambda case: case["case"])
def test_one_more_byte_breaks_a_signature(case):
    assert posted(case, sample(case["body_file"]) + b" ", case["now"]) == (401, 0)


def test_an_old_grafana_timestamp_is_refused():
    case = SIGNED["cases"][1]
    assert posted(case, sample(case["body_file"]), case["now"] + 301) == (401, 0)


def test_a_token_is_taken_as_bearer_or_as_a_basic_password():
    basic = base64.b64encode(b"alertmanager:s3cret").decode()
    offered = [
        b"",
        b"Bearer",
        b"Bearer s3cre",
        b"Bearer \xe9",
        b"Basic !a",
        b"Bearer s3cret",
        f"Basic {basic}".encode(),
    ]
    with application(alertmanager_token="s3cret") as (_, client):
        replies = [client.post("/webhooks/alertmanager", content=FIRING, headers={"Authorization": h}) for h in offered]
    assert [reply.status_code for reply in replies] == [401] * 5 + [200] * 2
    assert not any("s3cret" in reply.text for reply in replies)


@pytest.mark.parametrize(
    ("offered", "result"), [("", (401, 0)), ("Bearer for-alertmanager", (401, 0)), ("Bearer for-grafana", (200, 1))]
)
def test_grafana_must_send_its_own_token(offered, result):
    with application(grafana_token="for-grafana", alertmanager_token="for-alertmanager") as (memory, client):
        body = sample(SIGNED["cases"][0]["body_file"])
        reply = client.post("/webhooks/grafana", content=body, headers={"Authorization": offered})
        assert (reply.status_code, len(stored(memory))) == result


def test_unsigned_is_refused_beyond_loopback_with_the_setting_to_use(memory):
    reply = TestClient(create_app(memory, loopback_only=False)).post("/api/v1/webhooks/alertmanager", content=FIRING)
    assert reply.status_code == 401
    assert "INCIDENT_MEMORY_ALERTMANAGER_TOKEN" in reply.json()["detail"]


def test_unsigned_is_refused_once_any_sender_has_a_secret():
    with application(pagerduty_webhook_secret="s3cret") as (_, client):
        assert client.post("/webhooks/alertmanager", content=FIRING).status_code == 401
        assert client.post("/slack/command", content=b"text=x").status_code == 401
