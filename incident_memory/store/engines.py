"""Connections to SQLite and PostgreSQL, set up so that the two behave alike."""

import sqlite3
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from incident_memory.errors import StoreError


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


def engines_for(url: URL, wait_seconds: float) -> Engines:
    return _sqlite(url, wait_seconds) if url.get_backend_name() == "sqlite" else _postgresql(url, wait_seconds)


def _sqlite(url: URL, wait_seconds: float) -> Engines:
    path = Path(url.database or "")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StoreError(f"the store's folder {path.parent} cannot be created: {error.strerror}") from None
    # Errors would otherwise quote the values of a statement, and those are users' text.
    engine = create_engine(
        url, connect_args={"timeout": wait_seconds}, pool_size=16, max_overflow=-1, hide_parameters=True
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        # The driver's own transaction handling leaves reads and DDL outside; `begin` below takes its place.
        connection.isolation_level = None
        connection.execute("PRAGMA foreign_keys = ON")
        connection.create_function("lower", 1, lambda text: text and text.lower(), deterministic=True)
        _use_wal(connection)

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        options = connection.get_execution_options()
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {options.get('wait_seconds', wait_seconds) * 1000:.0f}")
        # A deferred transaction that starts writing later fails at once instead of waiting for the lock.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if options.get("writing") else "BEGIN")

    return Engines(engine, engine.execution_options(writing=True))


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
