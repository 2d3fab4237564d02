from fastapi.testclient import TestClient

from incident_memory.app import create_app

HISTORY = ("history.csv", b"title,service\nDisk full,mail\n")


def test_the_demo_says_that_it_is_temporary_and_answers_an_upload_with_the_real_command(memory):
    demo = TestClient(create_app(memory, temporary=True), base_url="http://127.0.0.1")
    assert "store is temporary" in demo.get("/incidents").text
    for path, field in (("/import", "files"), ("/api/v1/imports", "file")):
        reply = demo.post(path, files={field: HISTORY}, headers={"Origin": "http://127.0.0.1"})
        assert (reply.status_code, "nothing was imported" in reply.text.lower()) == (409, True)
        assert "incident-memory serve" in reply.text
    assert memory.incidents.list().total == 0


def test_a_real_store_is_not_called_temporary(client):
    assert "temporary" not in client.get("http://127.0.0.1/incidents").text
