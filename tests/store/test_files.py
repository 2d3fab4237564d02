"""The store as files: who can read them, and what happens where there are none."""

import gzip
import os
import sqlite3
import stat
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import platformdirs
import pytest
from fastapi.testclient import TestClient

from incident_memory import IncidentMemory
from incident_memory.app import create_app
from incident_memory.errors import StoreError
from tests.release.stores import FIRST_RELEASE

COMMAND = [sys.executable, "-c", "from incident_memory.cli import main; main()"]
OLD_STORE = gzip.decompress((FIRST_RELEASE / "memory.db.gz").read_bytes())
AS_A_USER = """
import os, sys
from incident_memory import IncidentMemory
warm = IncidentMemory(sys.argv[1] + "/warm.db", cache_dir=sys.argv[1])  # Python's own files may be root's alone.
warm.incidents.add("Disk full", status="resolved")
warm.search("disk full")
if os.getuid() == 0:
    os.setuid(65534)
"""


@pytest.fixture
def careless_umask():
    before = os.umask(0)
    yield
    os.umask(before)


@pytest.fixture
def default_places(tmp_path, monkeypatch):
    monkeypatch.delenv("INCIDENT_MEMORY_DB")
    monkeypatch.delenv("INCIDENT_MEMORY_CACHE_DIR")
    monkeypatch.setattr(platformdirs, "user_data_path", lambda _: tmp_path / "data")
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda _: tmp_path / "cache")
    return tmp_path


def open_to_others(folder):
    return [path for path in folder.rglob("*") if stat.S_IMODE(path.stat().st_mode) & 0o077]


def test_all_that_is_created_is_for_its_owner_alone(run, tmp_path, monkeypatch, careless_umask):
    monkeypatch.setenv("INCIDENT_MEMORY_DB", str(tmp_path / "a/b/memory.db"))
    monkeypatch.setenv("INCIDENT_MEMORY_CACHE_DIR", str(tmp_path / "c/d"))
    with IncidentMemory() as memory:
        memory.imports.load_seed()
        for command in (["index"], ["search", "disk full"], ["backup", tmp_path / "copy.db"]):
            run(*command)
        run("restore", tmp_path / "copy.db", "--db", tmp_path / "e/restored.db")
        assert {".db", ".db-wal", ".db-shm", ".json", ".npz"} <= {path.suffix for path in tmp_path.rglob("*")}
        assert open_to_others(tmp_path) == []


def test_an_older_releases_files_in_the_default_places_are_closed(run, default_places, careless_umask):
    for name in ("data", "cache"):
        (default_places / name).mkdir()
    (default_places / "data/memory.db").write_bytes(OLD_STORE)
    (default_places / "cache/last-search-1.json").write_text("{}")
    run("incident", "list")
    assert list(default_places.glob("data/*.bak"))
    assert open_to_others(default_places) == []


def test_a_named_store_keeps_its_permissions_and_doctor_points_them_out(run, tmp_path):
    run("incident", "add", "Disk full", "--db", store := tmp_path / "shared.db")
    store.chmod(0o664)
    assert "chmod o=" in run("doctor", "--db", store).stdout
    assert stat.S_IMODE(store.stat().st_mode) == 0o664


def test_a_mistyped_store_is_refused_and_not_created(run, new_store, tmp_path):
    reading = "export, ledger verify, ledger heads, search disk, incident list, runbook list, review, token list, index"
    for store in (tmp_path / "typo/memory.db", f"sqlite:///{tmp_path}/typo.db", new_store()):
        for command in [*map(str.split, reading.split(", ")), ["backup", tmp_path / "copy.db"]]:
            assert "there is no store" in run(*command, "--db", store, status=2).stderr
        assert "there is no store" in run("--db", store, "doctor", status=1).stdout
    assert list(tmp_path.iterdir()) == []


def test_the_usual_store_reads_as_empty_until_something_is_stored(run, tmp_path):
    (tmp_path / "history.csv").write_text("id,title\nA,Disk full")
    assert run.json("search", "disk full")["verdict"] == "empty"
    assert run.json("import", tmp_path / "history.csv", "--dry-run")["created"] == 1
    run("index")
    for command in (["export"], ["ledger", "verify"], ["backup", tmp_path / "copy.db"]):
        assert "there is no store" in run(*command, status=2).stderr
    run("doctor", status=1)


def test_a_write_to_a_store_that_is_not_there_is_never_acknowledged():
    with IncidentMemory(if_missing="empty") as memory, pytest.raises(StoreError, match="there is no store"):
        memory.incidents.add("Disk full")


def test_a_new_installation_is_searched_and_checked_without_being_created(run, default_places):
    assert run.json("search", "disk full")["verdict"] == "empty"
    assert "nothing is stored yet" in run("doctor").stdout
    assert not (default_places / "data").exists()


@pytest.mark.parametrize("is_replaced", [False, True])
def test_a_server_whose_file_is_gone_acknowledges_nothing(tmp_path, is_replaced):
    store = tmp_path / "memory.db"
    with IncidentMemory(store) as memory, TestClient(create_app(memory), base_url="http://127.0.0.1") as client:
        assert client.post("/api/v1/incidents", json={"title": "Before"}).status_code == 201
        store.rename(tmp_path / "moved.db")
        if is_replaced:
            store.touch()
        assert client.get("/healthz").status_code == 503
        refused = client.post("/api/v1/incidents", json={"title": "Lost"})
        assert (refused.status_code, "deleted" in refused.json()["detail"]) == (503, True)
        (tmp_path / "moved.db").replace(store)
        assert client.get("/api/v1/incidents").json()["total"] == 1


def test_restoring_never_writes_to_the_backup_or_beside_it(run, tmp_path):
    (backup := tmp_path / "old.db").write_bytes(OLD_STORE)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert run.json("restore", backup)["incidents"]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_backup_in_a_read_only_folder_is_restored_and_searched(memory):
    memory.incidents.add("Disk full", status="resolved")
    with TemporaryDirectory() as work, TemporaryDirectory() as shelf:
        memory.operations.backup(backup := Path(shelf, "copy.db"))
        for path, mode in ((backup, 0o444), (shelf, 0o555), (work, 0o777)):
            Path(path).chmod(mode)
        script = f"""{AS_A_USER}
del os.environ["INCIDENT_MEMORY_CONFIG"]
print(IncidentMemory(sys.argv[1] + "/new.db", cache_dir=sys.argv[1]).operations.restore(sys.argv[2])["incident"])
print(IncidentMemory(sys.argv[2], cache_dir=sys.argv[1]).search("disk full").matches[0].incident.id)"""
        environment = os.environ | {"XDG_CONFIG_HOME": work}
        done = subprocess.run(
            [sys.executable, "-c", script, work, backup], capture_output=True, text=True, env=environment, check=False
        )
    assert done.stdout.split() == ["1", "INC-1"], done.stderr


def test_an_old_sqlite_is_named_before_anything_is_created(run, tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    assert "3.35 or later" in run("incident", "add", "Disk full", "--db", tmp_path / "a.db", status=2).stderr
    assert list(tmp_path.iterdir()) == []


def test_only_our_own_old_indexes_are_swept(memory):
    memory.imports.load_seed()
    (folder := memory.settings.cache_dir).mkdir(exist_ok=True)
    old = [folder / name for name in ("weights.npz", "incidents-2019.npz", "incidents-0123456789ab.npz")]
    for file in old:
        file.touch()
        os.utime(file, (0, 0))
    memory.searches.prepare()
    assert [file.exists() for file in old] == [True, True, False]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("command", ["export", "search disk", "--help"])
def test_a_full_disk_under_the_output_is_an_error_of_one_line(memory, command):
    memory.imports.load_seed()
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*COMMAND, *command.split()], stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert done.stderr.endswith("No space left on device\n")


@pytest.mark.parametrize("command", ["export", "incident show INC-1"])
def test_a_closed_pipe_ends_a_command_quietly(memory, command):
    memory.imports.load_seed()
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*COMMAND, *command.split()], stdout=writing, stderr=subprocess.PIPE, text=True, check=False)
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, "")
