import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text
from sqlmodel import SQLModel

from incident_memory import IncidentMemory
from incident_memory.errors import StoreError
from incident_memory.store.database import Database


@pytest.fixture
def database(memory):
    with closing(Database(memory.settings.db)) as opened:
        yield opened


def test_the_migrations_build_exactly_the_tables_of_the_models(database):
    with database.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"compare_type": True})
        assert compare_metadata(context, SQLModel.metadata) == []


def test_a_store_from_a_newer_release_is_refused(memory, database):
    with database.engine.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(StoreError, match="newer release"):
        IncidentMemory(memory.settings.db)


def test_sqlite_runs_with_wal_foreign_keys_and_a_busy_timeout(tmp_path):
    with closing(Database(str(tmp_path / "new" / "a.db"))) as database, database.engine.connect() as connection:
        names = ("journal_mode", "foreign_keys", "busy_timeout")
        assert [connection.scalar(text(f"PRAGMA {name}")) for name in names] == ["wal", 1, 15_000]


def test_another_programs_database_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "theirs.db")) as theirs:
        theirs.execute("CREATE TABLE incident (x)")
    with pytest.raises(StoreError, match="another program"):
        IncidentMemory(tmp_path / "theirs.db")


@pytest.mark.parametrize("place", ["notes.txt", "notes.txt/below.db", "."])
def test_an_unusable_store_is_named_in_a_message(run, tmp_path, place):
    (tmp_path / "notes.txt").write_text("Not a database at all. " * 20)
    assert "store" in run("incident", "list", "--db", tmp_path / place, status=2).stderr
    assert (tmp_path / "notes.txt").read_text().startswith("Not a database")
