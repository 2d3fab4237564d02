"""Connections to SQLite and PostgreSQL, set up so that the two behave alike."""

import os
import sqlite3
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import URL, Connection, Engine, PoolProxiedConnection, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from incident_memory.errors import NoStoreError, StoreError
from incident_memory.owner_only import make_file

OLDEST_SQLITE = (3, 35)
"""The first with RETURNING and DROP COLUMN."""


class Engines(NamedTuple):
    reader: Engine
    """A transaction sees one snapshot."""
    writer: Engine


def url_of(location: str) -> URL:
    """`location` is a file path or a database URL."""
    try:
        url = make_url(location) if "://" in location else URL.create("sqlite", database=location)
    except (ArgumentError, ValueError):
        url = None
    if url and url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if not url or url.get_backend_name() != "sqlite":
        raise StoreError("the store must be a file path, or a URL such as postgresql://user@host/database")
    if url.database in (None, "", ":memory:"):
        raise StoreError("an in-memory store would lose everything; name a file with --db")
    return URL.create("sqlite", database=str(Path(url.database).expanduser()))


def name_of(url: URL) -> str:
    """For messages: without the password, wherever it was given."""
    if url.get_backend_name() == "sqlite":
        return url.database or ""
    return URL.create("postgresql", host=url.host, port=url.port, database=url.database).render_as_string()


def engines_for(url: URL, wait_seconds: float, *, create: bool) -> Engines:
    if url.get_backend_name() != "sqlite":
        return _postgresql(url, wait_seconds)
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise StoreError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and {'.'.join(map(str, OLDEST_SQLITE))} or later is "
            "needed; use a newer Python, or a PostgreSQL store"
        )
    path = Path(os.path.realpath(url.database or ""))
    try:
        if create:
            make_file(path)  # SQLite gives the -wal and -shm files the same permissions.
        elif not (path.exists() and path.stat().st_size):
            raise NoStoreError(name_of(url))
    except OSError as error:
        raise StoreError(f"the store {path} cannot be used: {error.strerror} at {error.filename}") from None
    return _sqlite(url, path, wait_seconds)


def file_identity(path: str) -> tuple[int, int] | None:
    """It changes when the file is deleted or replaced, which SQLite's open connections never notice."""
    try:
        found = os.stat(path)  # noqa: PTH116 (a Path costs more than the call, which every transaction makes)
    except OSError:
        return None
    return found.st_dev, found.st_ino


def _sqlite(url: URL, path: Path, wait_seconds: float) -> Engines:
    # Even reading needs a -shm file, unless SQLite is told that nothing can change. `rw` never creates the file.
    is_frozen = not (os.access(path.parent, os.W_OK) or Path(f"{path}-wal").exists())
    address = f"{path.as_uri()}?{'mode=ro&immutable=1' if is_frozen else 'mode=rw'}"
    connect = partial(sqlite3.connect, address, uri=True, timeout=wait_seconds, check_same_thread=False)
    # Errors would otherwise quote the values of a statement, and those are users' text.
    # The connection that was used last has the pages and the statements at hand.
    engine = create_engine(
        url, creator=connect, pool_size=16, max_overflow=-1, pool_use_lifo=True, hide_parameters=True
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        # The driver's own transaction handling leaves reads and DDL outside; `begin` below takes its place.
        connection.isolation_level = None
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")
        connection.create_function("lower", 1, lambda text: text and text.lower(), deterministic=True)
        if not is_frozen:
            _use_wal(connection)

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        options = connection.get_execution_options()
        # What reads no file cannot fail, and goes past SQLAlchemy, which would take longer over it than SQLite does.
        wait_for_locks(connection.connection, options.get("wait_seconds", wait_seconds))
        if options.get("writing"):
            # A deferred transaction that starts writing later fails at once instead of waiting for the lock.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.connection.cursor().execute("BEGIN")

    return Engines(engine, engine.execution_options(writing=True))


def wait_for_locks(connection: PoolProxiedConnection, seconds: float) -> None:
    """Of SQLite."""
    if connection.info.get("wait_seconds") != seconds:
        connection.cursor().execute(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")
        connection.info["wait_seconds"] = seconds


def _use_wal(connection: sqlite3.Connection) -> None:
    try:
        connection.execute("PRAGMA journal_mode = WAL")
    except sqlite3.OperationalError as error:
        # When two processes create a store at once, the loser is refused without a wait. The winner sets it for both.
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise


def _postgresql(url: URL, wait_seconds: float) -> Engines:
    wait = max(2, round(wait_seconds))
    try:
        engine = create_engine(
            url,
            connect_args={
                "prepare_threshold": None,  # Behind a pooler, the next transaction may get another connection.
                "connect_timeout": wait,
                "tcp_user_timeout": wait * 1000,
                "client_encoding": "utf8",
            },
            pool_size=10,
            max_overflow=20,
            pool_timeout=wait_seconds,
            pool_pre_ping=True,
            hide_parameters=True,
        )
    except ImportError:
        raise StoreError("a PostgreSQL store needs its driver: install incident-memory[postgres]") from None

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # For each transaction, since poolers refuse start-up options and share sessions.
        # A server that freezes inside a write would hold the writers' turn until the database ends its transaction.
        patience = connection.get_execution_options().get("wait_seconds", wait_seconds)
        connection.exec_driver_sql(
            f"SET LOCAL lock_timeout = {patience * 1000:.0f}; SET LOCAL timezone = 'UTC'; "
            "SET LOCAL idle_in_transaction_session_timeout = '10min'"
        )

    return Engines(engine.execution_options(isolation_level="REPEATABLE READ"), engine)
