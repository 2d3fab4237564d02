"""Real HTTP servers on loopback: a stand-in for an outside service, and our own application."""

import json
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import uvicorn
from fastapi.testclient import TestClient

from incident_memory import IncidentMemory
from incident_memory.app import create_app
from tests.alerts.senders import eventually


@contextmanager
def stand_in(answer=lambda request: (200, "ok")):
    """`answer(request)` gives a status, a body and perhaps headers. `.accepted` are the POSTs that got a 2xx."""
    far = SimpleNamespace(requests=[], accepted=[])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = SimpleNamespace(path=self.path, headers=self.headers, body=json.loads(raw) if raw else None)
            far.requests.append(request)
            status, body, *headers = answer(request)
            if status < 300 and raw:
                far.accepted.append(request.body)
            self.send_response(status)
            for name, value in dict(*headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else body.encode())

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        far.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield far
        finally:
            server.shutdown()


@contextmanager
def application(**settings):
    with (
        IncidentMemory(**settings) as memory,
        TestClient(create_app(memory), base_url="http://127.0.0.1/api/v1") as client,
    ):
        yield memory, client


@contextmanager
def listening(memory):
    """Gives the server's URL."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(create_app(memory), log_config=None))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            eventually(lambda: server.started)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def remember_a_pool_failure(memory):
    """A precedent among other incidents, with one runbook that worked on it and one that failed."""
    for title, service in (("Certificate expired on the mail relay", "mail"), ("Disk full on the build host", "ci")):
        memory.incidents.add(title, service=service, started_at="2026-01-05T10:00Z", resolved_at="2026-01-05T11:00Z")
    precedent = memory.incidents.add(
        "Parcel API error rate above 5%",
        description="Requests fail with: connection pool exhausted",
        service="parcel-api",
        started_at="2026-02-01T10:00Z",
        resolved_at="2026-02-01T11:00Z",
        root_causes=["A report held every connection and exhausted the connection pool."],
        fix="Ended the report's sessions.",
        action_items=[{"text": "Give reports their own pool", "due": "2026-02-10"}],
    )
    good = memory.runbooks.add("Free the pool", "End idle sessions.")
    bad = memory.runbooks.add("Restart the pods", "Roll the deployment.")
    memory.runbooks.record_outcome(bad.id, precedent.id, "failed", used_at="2026-02-01T10:10Z", note="It came back.")
    memory.runbooks.record_outcome(good.id, precedent.id, "worked", used_at="2026-02-01T10:40Z")
    return SimpleNamespace(precedent=precedent.id, good=good.id, bad=bad.id)
