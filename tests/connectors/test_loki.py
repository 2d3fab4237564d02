import base64
import json
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from incident_memory import IncidentMemory
from incident_memory.connectors.loki import error_logs
from incident_memory.errors import ServiceError
from incident_memory.settings import load_settings
from tests.postmortems.samples import INCIDENT
from tests.postmortems.writer import Writer, prose

START, END = datetime(2026, 3, 2, 14, 5, tzinfo=UTC), datetime(2026, 3, 2, 15, tzinfo=UTC)
NANOS = int(START.timestamp()) * 10**9


class Loki(BaseHTTPRequestHandler):
    """Serves `server.entries`, each a time, a pod and a line, as Loki does: by stream, with no cursor."""

    def do_GET(self):
        asked = dict(parse_qsl(urlsplit(self.path).query))
        self.server.asked.append((urlsplit(self.path).path, asked, self.headers))
        page = [one for one in self.server.entries if int(asked["start"]) <= one[0] < int(asked["end"])][
            : int(asked["limit"])
        ]
        streams = [
            {"stream": {"pod": pod}, "values": [[str(at), line] for at, own, line in page if own == pod]}
            for pod in "ab"
        ]
        status, body = self.server.reply or (200, json.dumps({"data": {"resultType": "streams", "result": streams}}))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def loki(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Loki) as server:
        server.entries, server.asked, server.reply = [], [], None
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("INCIDENT_MEMORY_LOKI_URL", f"http://127.0.0.1:{server.server_port}/logs")
        yield server
        server.shutdown()


@pytest.mark.parametrize(("count", "complete"), [(0, True), (2500, True), (9000, False)])
def test_pages_are_followed_in_order_without_repeats_up_to_a_limit(loki, count, complete):
    loki.entries = [(NANOS + n // 2, "ab"[n % 2], f"error {n:04}") for n in range(count)]
    logs = error_logs(load_settings(), "checkout", START, END)
    assert [line.text for line in logs.lines] == [line for *_, line in loki.entries][: len(logs.lines)]
    assert (logs.complete, len(logs.lines) == count) == (complete, complete)


def test_a_services_name_cannot_widen_the_query(loki):
    error_logs(load_settings(loki_tenant="ops", loki_token="t0ken"), 'x"} or {a=~".+\\', START, END)
    ((path, asked, headers),) = loki.asked
    assert asked["query"].startswith('{service_name="x\\"} or {a=~\\".+\\\\"} |~ ')
    assert (path, asked["start"]) == ("/logs/loki/api/v1/query_range", str(NANOS))
    assert (headers["X-Scope-OrgID"], headers["Authorization"]) == ("ops", "Bearer t0ken")


@pytest.mark.parametrize(
    ("reply", "message"),
    [((400, "parse error"), "400: parse error"), ((401, ""), "loki_token"), ((200, "<html>"), "no log streams")],
)
def test_a_refusal_is_explained(loki, reply, message):
    loki.reply = reply
    with pytest.raises(ServiceError, match=message):
        error_logs(load_settings(), "checkout", START, END)


def test_a_figure_from_loki_grounds_a_draft_also_later(loki, monkeypatch):
    loki.entries = [(NANOS, "a", "\x1b[31merror\x1b[0m: 731 clients waiting")]
    writer = Writer(monkeypatch)
    writer.replies["root cause"] = prose("731 clients were waiting, and nothing validates pool sizes.")
    with IncidentMemory() as memory:
        draft = memory.postmortems.draft(memory.incidents.add(**INCIDENT).id, refine=True)
        assert "14:05 error: 731 clients waiting" in writer.at("root cause")[0].prompt
        assert (draft.approved, memory.postmortems.get(draft.incident_id).problems) == (True, [])


def request_of_a_refinement(loki, monkeypatch, **settings):
    Writer(monkeypatch)
    with IncidentMemory(**settings) as memory:
        memory.postmortems.draft(memory.incidents.add(**INCIDENT).id, refine=True)
    ((_, parameters, headers),) = loki.asked
    return parameters, headers


def test_the_service_is_looked_up_under_the_chosen_label(loki, monkeypatch):
    parameters, _ = request_of_a_refinement(loki, monkeypatch, loki_label="app")
    assert parameters["query"].startswith(f'{{app="{INCIDENT["service"]}"}} ')


def test_with_a_user_the_token_is_a_basic_password(loki, monkeypatch):
    _, headers = request_of_a_refinement(loki, monkeypatch, loki_user="123456", loki_token="t0ken")
    assert headers.get_all("Authorization") == [f"Basic {base64.b64encode(b'123456:t0ken').decode()}"]


def test_refinement_goes_on_when_loki_fails(loki, monkeypatch):
    loki.reply = (504, "timeout")
    Writer(monkeypatch)
    with IncidentMemory() as memory:
        draft = memory.postmortems.draft(memory.incidents.add(**INCIDENT).id, refine=True)
    assert (draft.approved, draft.notices) == (
        True,
        ["Loki answered 504: timeout. Only the stored log lines were used."],
    )
