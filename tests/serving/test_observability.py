import json
import logging

from incident_memory.serving.observer import JsonLines


def test_metrics_count_by_route_and_not_by_path(client, memory):
    memory.incidents.add("Disk full")
    for path in ("/incidents/INC-1", "/incidents/inc-1", "/made-up-path"):
        client.get(path)
    text = client.get("http://127.0.0.1/metrics").text
    assert 'incident_memory_requests_total{method="GET",route="/api/v1/incidents/{id}",status="200"} 2.0' in text
    assert "incident_memory_incidents 1.0" in text
    assert "made-up" not in text


def test_a_request_is_logged_as_json_with_its_actor_and_without_its_secrets(client, bearer, caplog):
    headers = bearer("read")
    with caplog.at_level(logging.INFO, "incident_memory"):
        client.get("/incidents?title=private-words", headers=headers)
    (line,) = (JsonLines().format(record) for record in caplog.records if record.name == "incident_memory.requests")
    assert json.loads(line).items() >= {"route": "/api/v1/incidents", "status": 200, "actor": "read-holder"}.items()
    assert "private-words" not in line
    assert headers["Authorization"][7:] not in line


def test_a_database_password_stays_out_of_errors(run, tmp_path):
    for url in (f"postgresql://ana:hunter2@/db?host={tmp_path}", f"postgresql:///db?host={tmp_path}&password=hunter2"):
        said = run("incident", "list", "--db", url, status=2).stderr
        assert "cannot be used" in said
        assert "hunter2" not in said
