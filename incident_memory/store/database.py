"""Opens the store and hands out transactions."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url, update
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError
from sqlmodel import Session, col, select

from incident_memory.errors import StoreError
from incident_memory.store.migration import ensure_current
from incident_memory.store.tables.bookkeeping import RevisionRow, WitnessRow

BUSY_SECONDS = 30


class Database:
    def __init__(self, location: str) -> None:
        """`location` is a file path or a database URL. The store is created and migrated as needed."""
        self.name = location.rpartition("@")[2] if "://" in location else location
        with self._explained():
            self.engine = _engine(_url(location))
            self._writer = self.engine.execution_options(writing=True)
            try:
                ensure_current(self.engine, self._writer, self.name)
                with Session(self.engine) as session:
                    self.uid = session.exec(select(RevisionRow.store_uid)).one()
            except BaseException:
                self.close()
                raise

    @contextmanager
    def read(self) -> Iterator[Session]:
        with self._explained(), Session(self.engine) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction, committed when the block ends well.

        Updating the revision row first makes writers take turns in any database. So a read inside the block cannot
        go stale, and revisions commit in order, which lets an index follow the store by one number.
        """
        with self._explained(), Session(self._writer, expire_on_commit=False) as session, session.begin():
            bump = update(RevisionRow).values(number=col(RevisionRow.number) + 1).returning(col(RevisionRow.number))
            session.info["revision"] = session.connection().execute(bump).scalar_one()
            session.add(WitnessRow(revision=session.info["revision"], word=secrets.token_hex(8)))
            yield session

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except IntegrityError:
            raise
        except DBAPIError as error:
            reason = str(error.orig).partition("\n")[0]
            raise StoreError(
                f"the store {self.name} cannot be used: {reason}. Nothing was changed by this step; "
                "check the path, its permissions and the free space, or name another store with --db"
            ) from error


def writing_revision(session: Session) -> int:
    """The number to stamp on rows written in this `Database.write` block."""
    return int(session.info["revision"])


def latest_revision(session: Session) -> int:
    return session.exec(select(RevisionRow.number)).one()


def revision_witness(session: Session, revision: int) -> str:
    """Equal only where the store has had the same history up to that revision."""
    return session.exec(select(WitnessRow.word).where(WitnessRow.revision == revision)).first() or ""


def _url(location: str) -> URL:
    try:
        url = make_url(location) if "://" in location else URL.create("sqlite", database=location)
    except (ArgumentError, ValueError):
        raise StoreError("the store must be a file path or a URL such as sqlite:///memory.db") from None
    if url.get_backend_name() != "sqlite":
        return url
    if url.database in (None, "", ":memory:"):
        raise StoreError("an in-memory store would lose everything; name a file with --db")
    path = Path(url.database).expanduser()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StoreError(f"the store's folder {path.parent} cannot be created: {error.strerror}") from None
    return url.set(database=str(path))


def _engine(url: URL) -> Engine:
    if url.get_backend_name() != "sqlite":
        try:
            return create_engine(url, pool_pre_ping=True)
        except (ArgumentError, ImportError) as error:
            raise StoreError(f"there is no driver for {url.drivername} stores: {error}") from None
    engine = create_engine(url, connect_args={"timeout": BUSY_SECONDS}, max_overflow=-1)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        # The driver's own transaction handling leaves reads and DDL outside; `begin` below takes its place.
        connection.isolation_level = None
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA foreign_keys = ON")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A deferred transaction that starts writing later fails at once instead of waiting for the lock.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writing") else "BEGIN")

    return engine
