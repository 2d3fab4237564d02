import shutil
import sqlite3
import threading
from contextlib import closing

import pytest

from incident_memory import IncidentMemory
from incident_memory.bundled import MIGRATIONS
from incident_memory.errors import StoreError
from incident_memory.store import migration


def test_a_restored_backup_holds_everything_and_goes_on_working(memory, run, new_store, tmp_path):
    memory.imports.load_seed()
    memory.postmortems.draft("INC-55")
    token = memory.access.create_token("ana", "read").token
    run("backup", tmp_path / "copy.db")
    store = new_store()
    assert run.json("restore", tmp_path / "copy.db", "--db", store)["incidents"] == memory.incidents.list().total
    with IncidentMemory(store) as restored:
        assert list(restored.imports.export()) == list(memory.imports.export())
        assert restored.access.by_token(token).name == "ana"
        assert restored.incidents.add("Next").id == memory.incidents.add("Next").id
        assert restored.ledger.verify().ok
    assert token.encode() not in (tmp_path / "copy.db").read_bytes()


def test_a_backup_taken_during_writes_is_of_one_moment(memory, tmp_path):
    runbook, stop, begun = memory.runbooks.add("Prune", "Steps.").id, threading.Event(), threading.Event()

    def write():
        while not stop.is_set():
            memory.runbooks.record_outcome(runbook, memory.incidents.add("Disk full").id, "worked")
            begun.set()

    writer = threading.Thread(target=write)
    writer.start()
    begun.wait()
    try:
        memory.operations.backup(tmp_path / "copy.db")
    finally:
        stop.set()
        writer.join()
    with IncidentMemory(tmp_path / "copy.db") as copy:
        assert copy.incidents.list().total - copy.runbooks.get(runbook).worked in (0, 1)
        assert copy.ledger.verify().ok


def test_neither_backup_nor_restore_overwrites_anything(memory, run, tmp_path):
    memory.incidents.add("Disk full")
    run("backup", tmp_path / "copy.db")
    assert "exists already" in run("backup", tmp_path / "copy.db", status=2).stderr
    assert "not empty" in run("restore", tmp_path / "copy.db", status=2).stderr
    assert "is not a file" in run("restore", tmp_path / "missing.db", status=2).stderr


@pytest.fixture
def next_release(tmp_path, monkeypatch):
    """Adds a migration with that body."""

    def add(body):
        folder, last = shutil.copytree(MIGRATIONS, tmp_path / "alembic"), migration.known_versions()[-1]
        head = f"from alembic import op\nrevision = '9000'\ndown_revision = '{last}'\n"
        (folder / "versions" / "9000_next.py").write_text(f"{head}def upgrade():\n    {body}\n")
        monkeypatch.setattr(migration, "MIGRATIONS", folder)
        return last

    return add


def test_a_sqlite_store_is_backed_up_before_it_is_migrated(tmp_path, next_release):
    with IncidentMemory(tmp_path / "a.db") as memory:
        memory.incidents.add("Disk full")
    old = next_release("op.execute(\"UPDATE incident SET title = 'migrated'\")")
    with IncidentMemory(tmp_path / "a.db") as memory:
        assert memory.incidents.get("INC-1").title == "migrated"
    with closing(sqlite3.connect(tmp_path / f"a.db.schema-{old}.bak")) as copy:
        assert copy.execute("SELECT title FROM incident").fetchall() == [("Disk full",)]


def test_a_migration_that_fails_changes_nothing(memory, next_release):
    memory.incidents.add("Disk full")
    next_release("op.execute('DELETE FROM incident'); op.execute('SELECT * FROM absent')")
    with pytest.raises(StoreError):
        IncidentMemory()
    assert memory.incidents.list().total == 1
