import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx2
import pytest
from fastapi.testclient import TestClient
from sqlalchemy import event, text

from benchmarks.servers import Server
from incident_memory import IncidentMemory
from incident_memory.app import create_app
from incident_memory.store.database import Database

on_postgresql = pytest.mark.skipif("TEST_POSTGRES_URL" not in os.environ, reason="run it by .ci/with-postgres")


def add(client, title="Disk full", **fields):
    return client.post("/api/v1/incidents", json={"title": title, **fields})


@pytest.fixture
def impatient():
    with IncidentMemory(store_wait_seconds=0.2) as memory:
        yield TestClient(create_app(memory), base_url="http://127.0.0.1")


def test_servers_that_start_together_migrate_once(new_store):
    store, together = new_store(), threading.Barrier(4)

    def start(_):
        together.wait()
        with closing(Database(store)) as database:
            return database.uid

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(start, range(4)))) == 1


def test_a_write_that_began_first_and_ends_last_is_still_found(memory):
    """Revisions must commit in order, or an index that has seen a later one would never read the earlier."""
    with IncidentMemory() as other, closing(Database(memory.settings.db)) as slow, ThreadPoolExecutor() as pool:
        memory.incidents.add("Printer jam", status="resolved")
        with slow.write() as session:
            later = pool.submit(other.incidents.add, "Certificate expired", status="resolved")
            with suppress(TimeoutError):
                later.result(0.3)
            memory.search("quorum lost")
            session.execute(
                text("UPDATE incident SET title = 'Quorum lost', revision = :n WHERE id = 'INC-1'"),
                {"n": session.info["revision"]},
            )
        later.result()
    assert memory.search("quorum lost").verdict == memory.search("certificate expired").verdict == "seen_before"


def test_a_locked_store_gives_503_still_answers_searches_and_recovers(impatient):
    add(impatient, status="resolved")
    with closing(Database(os.environ["INCIDENT_MEMORY_DB"])) as other, other.write():
        refused = add(impatient)
        assert impatient.post("/api/v1/search", json={"text": "disk full"}).json()["verdict"] == "seen_before"
    assert (refused.status_code, "lock" in refused.json()["detail"]) == (503, True)
    assert add(impatient).json()["id"] == "INC-2"


def test_a_full_disk_gives_503_loses_nothing_and_recovers(tmp_path):
    pages = [1]
    with IncidentMemory(tmp_path / "a.db") as memory:
        client = TestClient(create_app(memory), base_url="http://127.0.0.1")
        add(client)
        # SQLite reports a file that may not grow exactly as it reports a full disk.
        event.listen(
            memory._database.engine, "checkout", lambda c, *_: c.execute(f"PRAGMA max_page_count = {pages[0]}")
        )
        refused = add(client, description="x" * 200_000)
        assert (refused.status_code, "full" in refused.json()["detail"]) == (503, True)
        pages[0] = 10**6
        assert add(client, description="x" * 200_000).json()["id"] == "INC-2"


@on_postgresql
def test_a_database_that_goes_away_gives_503_and_the_server_recovers(tmp_path):
    import psycopg

    server, name = os.environ["TEST_POSTGRES_URL"], f"gone_{os.getpid()}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        with IncidentMemory(server.replace("/postgres?", f"/{name}?")) as memory:
            client = TestClient(create_app(memory), base_url="http://127.0.0.1")
            add(client)
            admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
            admin.execute("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [name])
            replies = [add(client), client.get("/healthz"), client.post("/api/v1/search", json={"text": "disk"})]
            assert [reply.status_code for reply in replies] == [503] * 3
            admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
            assert add(client).json()["id"] == "INC-2"
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.mark.parametrize(("how", "status"), [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGTERM, 0)])
def test_what_was_acknowledged_survives_the_servers_end(memory, how, status):
    acknowledged = []
    with Server(memory.settings.db) as server:

        def write(_):
            with suppress(httpx2.TransportError):
                while True:
                    acknowledged.append(add(server.client).json()["id"])
                    if len(acknowledged) >= 20 and not ending.locked() and ending.acquire(blocking=False):
                        server.process.send_signal(how)

        ending = threading.Lock()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(write, range(4)))
        assert server.process.wait(30) == status
    stored = {each.id for each in memory.incidents.list(limit=500).incidents}
    assert len(set(acknowledged)) == len(acknowledged) >= 20
    assert set(acknowledged) <= stored
