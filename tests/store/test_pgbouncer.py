import os
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import pytest

from incident_memory import IncidentMemory
from incident_memory.errors import StoreError

SERVER = os.environ.get("TEST_POSTGRES_URL")
PGBOUNCER = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
pytestmark = pytest.mark.skipif(not (SERVER and PGBOUNCER), reason="needs PostgreSQL and pgbouncer")


@pytest.fixture
def pooled():
    """A new database behind a PgBouncer in transaction mode, which hands out its connections in turn."""
    import psycopg

    name = f"test_{uuid4().hex}"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with psycopg.connect(SERVER, autocommit=True) as admin, TemporaryDirectory() as folder:
        admin.execute(f"CREATE DATABASE {name}")
        target = f"host={admin.info.host} port={admin.info.port} user={admin.info.user}"
        Path(folder, "pgbouncer.ini").write_text(
            f"[databases]\n{name} = {target}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n"
            "unix_socket_dir =\nauth_type = any\npool_mode = transaction\nserver_round_robin = 1\n"
            "log_connections = 0\nlog_disconnections = 0\n"
        )
        user = ["-u", "postgres"] * (os.getuid() == 0)  # It refuses to run as root.
        with subprocess.Popen(
            [PGBOUNCER, *user, f"{folder}/pgbouncer.ini"], stderr=subprocess.PIPE, text=True
        ) as bouncer:
            try:
                assert any("process up" in line for line in bouncer.stderr)
                yield f"postgresql://anyone@127.0.0.1:{port}/{name}"
            finally:
                bouncer.kill()
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def test_a_store_works_through_pgbouncer_in_transaction_mode(pooled, tmp_path):
    with IncidentMemory(pooled) as memory, ThreadPoolExecutor(4) as pool:
        runbook = memory.runbooks.add("Prune", "Steps.").id

        def work(number):
            incident = memory.incidents.add(f"Disk full on host {number}", status="resolved").id
            memory.runbooks.record_outcome(runbook, incident, "worked")
            return memory.search("disk full").matches

        assert all(pool.map(work, range(16)))
        assert (memory.runbooks.get(runbook).worked, memory.ledger.verify().ok) == (16, True)
        assert memory.operations.backup(tmp_path / "copy.db")["incident"] == 16


def test_the_wait_for_a_lock_is_bounded_there_too(pooled):
    with IncidentMemory(pooled) as holder, IncidentMemory(pooled, store_wait_seconds=0.2) as other:
        with holder._database.write(), pytest.raises(StoreError, match="lock timeout"):
            other.incidents.add("Disk full")
        assert other.incidents.add("Disk full").id == "INC-1"
