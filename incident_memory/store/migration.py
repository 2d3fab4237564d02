"""Brings a store to this release's schema, and refuses one that is not ours to change."""

import glob
import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, Engine, inspect, text

from incident_memory.bundled import MIGRATIONS
from incident_memory.errors import NoStoreError, StoreError
from incident_memory.owner_only import make_file, restrict

_MIGRATION_LOCK = 0x1D_3E30


def known_versions() -> list[str]:
    """Migration files are named `<revision>_<what>.py`, so a current store is recognised without loading Alembic."""
    return sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def ensure_current(reader: Engine, writer: Engine, name: str, *, create: bool) -> None:
    known = known_versions()
    with reader.connect() as connection:
        version = _version(connection, name)
    if version == known[-1]:
        return
    if version is None and not create:
        raise NoStoreError(name)
    if version is not None and version not in known:
        raise StoreError(
            f"the store {name} was written by a newer release (schema {version}; this one knows up to {known[-1]}). "
            "Upgrade incident-memory to open it; it was left untouched"
        )
    from alembic import command
    from alembic.config import Config

    with writer.begin() as connection:
        # Of two servers that start together, the second waits here and then finds nothing to do.
        if connection.dialect.name == "postgresql":
            connection.execute(text("SET LOCAL lock_timeout = 0"))
            connection.execute(text(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"))
        elif version := _version(connection, name):
            if version == known[-1]:
                return
            _keep_copy(name, version)
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")


def kept_copies(path: str) -> list[str]:
    """Of a SQLite store, as it was before each migration."""
    return sorted(map(str, Path(path).parent.glob(f"{glob.escape(Path(path).name)}.schema-*.bak")))


def _keep_copy(path: str, version: str) -> None:
    copy = Path(f"{path}.schema-{version}.bak")
    try:
        make_file(copy)
        restrict([copy])
        with closing(sqlite3.connect(path)) as store, closing(sqlite3.connect(copy)) as kept:
            store.backup(kept)
    except (sqlite3.Error, OSError) as error:
        raise StoreError(f"the store {path} needs migrating, but the backup {copy} failed: {error}") from None


def _version(connection: Connection, name: str) -> str | None:
    tables = inspect(connection).get_table_names()
    if not tables:
        return None
    if not {"alembic_version", "revision"} <= set(tables):
        raise StoreError(f"{name} is another program's database; name a new file or an empty database with --db")
    return connection.scalar(text("SELECT version_num FROM alembic_version"))  # type: ignore[no-any-return]
