import json
import os
import platform
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx2
import pytest
from fastapi.testclient import TestClient

from incident_memory.app import create_app
from incident_memory.serving.workers import Workers, on_its_own_core

COMMAND = [Path(sys.executable).with_name("incident-memory"), "serve", "--port", "0", "--workers", "2"]
ALERT = {"alerts": [{"status": "firing", "labels": {"alertname": "KafkaLagHigh"}, "startsAt": "2026-03-01T10:00:00Z"}]}


@contextmanager
def two_workers():
    """With a client that connects anew for each request."""
    with subprocess.Popen(COMMAND, stderr=subprocess.PIPE, text=True, start_new_session=True) as server:
        try:
            url = next(line for line in server.stderr if line.startswith("Serving on")).split()[2]
            with httpx2.Client(base_url=url, headers={"Connection": "close"}, timeout=120, trust_env=False) as client:
                yield server, client
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)


def next_on_duty(server):
    return next(json.loads(line)["pid"] for line in server.stderr if "does the background work" in line)


@contextmanager
def paused(pid):
    """Meanwhile the other worker takes every request."""
    os.kill(pid, signal.SIGSTOP)
    yield
    os.kill(pid, signal.SIGCONT)


def add(client, title):
    assert client.post("/api/v1/incidents", json={"title": title, "status": "resolved"}).status_code == 201


def best_title(client, text):
    return client.post("/api/v1/search", json={"text": text}).json()["matches"][0]["incident"]["title"]


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="only Linux gives a process its cores")
@pytest.mark.parametrize(("cores", "taken"), [({3, 5}, [{3}, {5}, {3}]), ({3, 5, 7}, [])])
def test_with_a_worker_for_each_core_each_takes_one_and_a_successor_takes_the_free_one(
    tmp_path, monkeypatch, cores, taken
):
    workers, pinned = Workers(2, tmp_path), []
    monkeypatch.setattr(os, "sched_getaffinity", lambda _pid: cores)
    monkeypatch.setattr(os, "sched_setaffinity", lambda _pid, own: pinned.append(own))
    with ExitStack() as first:
        first.enter_context(on_its_own_core(workers))
        with on_its_own_core(workers):
            first.close()
            with on_its_own_core(workers):
                assert pinned == taken


def test_a_crowd_of_stuck_searches_holds_up_no_write(client, memory, monkeypatch):
    search, free = memory.search, threading.Event()
    monkeypatch.setattr(memory, "search", lambda **query: free.wait(60) and search(**query))
    with ThreadPoolExecutor(50) as crowd:
        replies = [crowd.submit(client.post, "/search", json={"text": "disk full"}) for _ in range(50)]
        for _ in range(5):
            assert client.post("/incidents", json={"title": "Disk full"}).status_code == 201
        assert not any(reply.done() for reply in replies)
        free.set()
    assert {reply.result().status_code for reply in replies} == {200}


def test_variables_for_another_programs_telemetry_are_not_followed(memory, monkeypatch, caplog):
    monkeypatch.setenv("FASTAPI_OTEL_AUTO_CONFIGURE", "true")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "FastAPI would complain of this")
    with TestClient(create_app(memory), base_url="http://127.0.0.1") as started:
        assert started.get("/healthz").status_code == 200
    assert "telemetry" not in caplog.text


def test_workers_see_each_others_writes_and_a_killed_one_is_replaced_with_nothing_lost(memory):
    with two_workers() as (server, client):
        first = next_on_duty(server)
        memory.incidents.add("Printer jam", status="resolved")
        with paused(first):
            assert best_title(client, "printer") == "Printer jam"
            assert client.get("/api/v1/incidents", headers={"Host": "example.com"}).status_code == 403
        add(client, "ZooKeeper quorum lost")
        with paused(first):
            assert best_title(client, "quorum") == "ZooKeeper quorum lost"
        os.kill(first, signal.SIGKILL)
        second = next_on_duty(server)
        assert client.post("/api/v1/webhooks/alertmanager", json=ALERT).is_success
        while memory.jobs.backlog().waiting:
            time.sleep(0.1)
        with paused(second):
            assert best_title(client, "quorum") == "ZooKeeper quorum lost"
            counted = 'incident_memory_requests_total{method="POST",route="/api/v1/search",status="200"} 3.0'
            assert counted in client.get("/metrics").text
        assert len(memory.incidents.list().incidents) == 3
        server.terminate()
        assert server.wait(120) == 0


def test_a_client_that_offers_http_2_is_answered_and_endless_headers_are_not():
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": ""}
    with two_workers() as (_, client):
        assert client.post("/api/v1/search", json={"text": "disk full"}, headers=offer).json()["verdict"] == "empty"
        with socket.create_connection((client.base_url.host, client.base_url.port), timeout=60) as connection:
            connection.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nFiller: " + b"a" * 70_000)
            assert connection.recv(12) == b"HTTP/1.1 400"


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc has a heap for each thread")
def test_a_servers_threads_share_one_heap():
    script = """
import ctypes, threading
from incident_memory.serving.heap import keep_compact
keep_compact()
threading.Thread(target=bytearray, args=(5000,)).start()
ctypes.CDLL(None).malloc_stats()
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr.count("Arena") == 1


def test_the_workers_do_not_outlive_a_killed_server():
    with two_workers() as (server, client):
        assert client.get("/healthz").is_success
        server.kill()
        server.communicate(timeout=120)
        with pytest.raises(httpx2.ConnectError):
            client.get("/healthz")


def test_a_worker_that_cannot_start_stops_the_server_with_the_reason(monkeypatch, tmp_path):
    monkeypatch.setenv("INCIDENT_MEMORY_PROCEDURE", str(tmp_path / "missing.toml"))
    ended = subprocess.run(COMMAND, capture_output=True, text=True, timeout=120, check=False)
    assert (ended.returncode, "missing.toml" in ended.stderr, "Traceback" in ended.stderr) == (1, True, False)
