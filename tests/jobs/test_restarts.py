from fastapi.testclient import TestClient

from incident_memory import IncidentMemory
from incident_memory.app import create_app
from incident_memory.jobs import queue
from incident_memory.model.base import utc_now
from incident_memory.model.jobs import JobKind
from incident_memory.sources.webhooks.slash import read_command
from tests.alerts.senders import eventually
from tests.postmortems.samples import INCIDENT
from tests.postmortems.writer import Writer
from tests.triage.far_ends import application, stand_in


def test_a_refinement_survives_a_restart(monkeypatch):
    Writer(monkeypatch)
    with IncidentMemory() as memory:
        memory.incidents.add(**INCIDENT)
        stopping = TestClient(create_app(memory), base_url="http://127.0.0.1")
        waiting = stopping.post("/incidents/INC-1/postmortem/refine")
        assert waiting.headers["Refresh"] == "1"
        with memory._database.write() as session:  # Its server took it up, and died.
            assert queue.claim(session, JobKind.REFINE, utc_now())
            queue.next_due(session, JobKind.REFINE, utc_now() + queue.LEASE).due_at = utc_now()
        assert memory.postmortems.versions("INC-1") == []

    with IncidentMemory() as memory, TestClient(create_app(memory), base_url="http://127.0.0.1") as restarted:
        eventually(lambda: "The refinement has finished" in restarted.get(waiting.url).text)
        assert memory.postmortems.get("INC-1").approved


def test_a_late_slack_reply_survives_a_restart(memory):
    with stand_in() as slack:
        memory.slack.reply_later(read_command(f"text=badge+readers+beep&response_url={slack.url}".encode()))
        with application():
            assert eventually(lambda: slack.accepted)[0]["text"] == "No incidents stored yet."
