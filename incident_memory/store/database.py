"""Opens the store and hands out transactions."""

import os
import secrets
import sqlite3
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cache, lru_cache
from itertools import islice
from tempfile import TemporaryDirectory
from typing import Any, TypeVar, cast

from sqlalchemy import URL, Engine, PoolProxiedConnection, Select, exists, text, update
from sqlalchemy.exc import DBAPIError, IntegrityError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from sqlalchemy.orm import Mapped
from sqlmodel import Session, SQLModel, col, select

from incident_memory.errors import NoStoreError, StoreError
from incident_memory.model.operations import IfMissing
from incident_memory.store.bookkeeping import load_state
from incident_memory.store.engines import engines_for, file_identity, name_of, url_of, wait_for_locks
from incident_memory.store.masking import UNSCRUBBED, mask_as_loaded
from incident_memory.store.migration import ensure_current
from incident_memory.store.tables.bookkeeping import RevisionRow, WitnessRow

ASIDE_WAIT_SECONDS = 0.5
_REVISION = select(RevisionRow.number)
_REVISION_SQL = f"SELECT number FROM {RevisionRow.__tablename__}"
_SHARED = "shared at its revision"
T = TypeVar("T")


class Database:
    def __init__(self, location: str, wait_seconds: float = 15, if_missing: IfMissing = IfMissing.CREATE) -> None:
        """`location` is a file path or a database URL. The store is migrated as needed."""
        url = url_of(location)
        self.name = name_of(url)
        self._wait_seconds = wait_seconds
        self._short_wait = min(ASIDE_WAIT_SECONDS, wait_seconds)
        self._turn, self._watching = threading.Lock(), threading.Lock()
        self._watcher: PoolProxiedConnection | None = None
        self._shared_at: Callable[[int], dict[Hashable, Any]] = lru_cache(2)(lambda _revision: {})
        self._stand_in: TemporaryDirectory[str] | None = None
        try:
            self._open(url, create=if_missing == IfMissing.CREATE)
        except NoStoreError:
            if if_missing != IfMissing.EMPTY:
                raise
            self._stand_in = TemporaryDirectory(prefix="incident-memory-")
            self._open(url_of(f"{self._stand_in.name}/empty.db"), create=True)

    def _open(self, url: URL, *, create: bool) -> None:
        self.engine, self._writer = engines_for(url, self._wait_seconds, create=create)
        self._impatient = self._writer.execution_options(wait_seconds=self._short_wait)
        self._file = os.path.realpath(name_of(url)) if self.engine.name == "sqlite" else None
        self._identity = self._file and file_identity(self._file)
        with self._explained():
            try:
                ensure_current(self.engine, self._writer, name_of(url), create=create)
                with Session(self.engine) as session:
                    self.uid = session.exec(select(RevisionRow.store_uid)).one()
                    self.is_unscrubbed = load_state(session, UNSCRUBBED) is not None
            except BaseException:
                self.close()
                raise

    @property
    def exists(self) -> bool:
        return self._stand_in is None

    @property
    def is_a_file(self) -> bool:
        return self._file is not None

    @contextmanager
    def read(self, seen_revision: int | None = None) -> Iterator[Session]:
        """Readers that have just seen the same revision share what `until_a_write` gives them."""
        with self._explained(), self._session(self.engine) as session:
            if seen_revision is not None:
                session.info[_SHARED] = self._shared_at(seen_revision)
            yield session

    def revision(self) -> int:
        if not self.is_a_file:
            with self.read() as session:
                return latest_revision(session)
        # Every request asks, and SQLAlchemy's pool and transaction would take ten times as long as SQLite's answer.
        with self._explained(), self._watching:
            self._watcher = self._watcher or self.engine.raw_connection()
            cursor = self._watcher.cursor()
            cursor.execute(_REVISION_SQL)
            return int(cursor.fetchall()[0][0])

    def until_a_write(self, seen_revision: int, read: Callable[[Session], T]) -> T:
        """As the function of that name, for a caller without a session."""
        if read not in (shared := self._shared_at(seen_revision)):
            with self.read(seen_revision) as session:
                shared[read] = read(session)
        return cast(T, shared[read])

    @contextmanager
    def write(self, *, patient: bool = True) -> Iterator[Session]:
        """One transaction, committed when the block ends well.

        Updating the revision row first makes writers take turns in any database. So a read inside the block cannot
        go stale, and revisions commit in order, which lets an index follow the store by one number.
        """
        wait, engine = (self._wait_seconds, self._writer) if patient else (self._short_wait, self._impatient)
        with self._in_turn(wait), self._session(engine) as session, session.begin():
            bump = update(RevisionRow).values(number=col(RevisionRow.number) + 1).returning(col(RevisionRow.number))
            session.info["revision"] = session.connection().execute(bump).scalar_one()
            session.add(WitnessRow(revision=session.info["revision"], word=secrets.token_hex(8)))
            yield session
            if not self.exists:
                raise NoStoreError(self.name)

    @contextmanager
    def write_aside(self) -> Iterator[Session]:
        """For rows that no index follows and nobody should wait for: no new revision, and little patience."""
        with self._explained(), Session(self._impatient, expire_on_commit=False) as session, session.begin():
            yield session

    def check(self) -> None:
        with self.read() as session:
            found = session.scalar(text("PRAGMA quick_check(1)")) if self.engine.name == "sqlite" else "ok"
        if found != "ok":
            raise StoreError(f"the store {self.name} is damaged: {' '.join(found.split())}")
        with self.write():
            pass

    def compact(self) -> bool:
        """Leave nothing that was overwritten in a SQLite store's files. False if a reader was in the way."""
        self._outside_transaction("VACUUM", self._wait_seconds)
        return self.empty_log(patient=True)

    def empty_log(self, *, patient: bool) -> bool:
        """SQLite's write-ahead log holds pages as they once were. False if a reader was in the way."""
        wait = self._wait_seconds if patient else ASIDE_WAIT_SECONDS
        return not any(busy for busy, *_ in self._outside_transaction("PRAGMA wal_checkpoint(TRUNCATE)", wait))

    def _outside_transaction(self, statement: str, wait_seconds: float) -> list[Any]:
        if self.engine.name != "sqlite":
            return []
        with self._in_turn(self._wait_seconds), closing(self.engine.raw_connection()) as connection:
            wait_for_locks(connection, wait_seconds)
            cursor = connection.cursor()
            cursor.execute(statement)
            return list(cursor.fetchall())

    def close(self) -> None:
        with self._watching:
            if self._watcher:
                self._watcher.close()
            self._watcher = None
        self.engine.dispose()
        if self._stand_in:
            self._stand_in.cleanup()

    def _session(self, engine: Engine) -> Session:
        session = Session(engine, expire_on_commit=False)
        if self.is_unscrubbed:
            mask_as_loaded(session)
        return session

    @contextmanager
    def _in_turn(self, seconds: float) -> Iterator[None]:
        """Threads queue here, holding no connection. SQLite's own wait is by ever longer sleeps, and unfair."""
        if not self._turn.acquire(timeout=seconds):
            raise self._unusable("it is locked by other writes")
        try:
            with self._explained():
                yield
        finally:
            self._turn.release()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        self._require_same_file()
        try:
            yield
            self._require_same_file()
        except IntegrityError:
            raise
        except PoolTimeoutError:
            raise self._unusable("every connection is in use") from None
        except DBAPIError as error:
            raise self._unusable(str(error.orig).partition("\n")[0]) from error
        except sqlite3.Error as error:
            raise self._unusable(str(error)) from error

    def _require_same_file(self) -> None:
        if self._file and file_identity(self._file) != self._identity:
            raise StoreError(
                f"the store {self.name} was deleted, moved or replaced while in use; "
                "put it back or restore a backup, then start again"
            )

    def _unusable(self, reason: str) -> StoreError:
        advice = (
            "Try again; if it lasts, look for another program that holds it"
            if "lock" in reason or "in use" in reason
            else "Check that it can be reached, its permissions and the free space, or name another with --db"
        )
        return StoreError(f"the store {self.name} cannot be used: {reason}. {advice}")


def writing_revision(session: Session) -> int:
    """The number to stamp on rows written in this `Database.write` block."""
    return int(session.info["revision"])


def latest_revision(session: Session) -> int:
    return int(session.connection().execute(_REVISION).scalar_one())


def until_a_write(session: Session, read: Callable[..., T], *arguments: Hashable) -> T:
    """For the few small facts that every search needs. The result is shared, so leave it as it is."""
    shared: dict[Hashable, T] = session.info.get(_SHARED, {})
    if (key := (read, *arguments)) not in shared:
        shared[key] = read(session, *arguments)
    return shared[key]


def has_rows(session: Session, table: type[SQLModel]) -> bool:
    """Far cheaper than building a query, for a table that many stores leave empty."""
    return until_a_write(session, _has_rows, table)


def _has_rows(session: Session, table: type[SQLModel]) -> bool:
    session.flush()
    return bool(session.connection().execute(_any_row(table)).scalar())


@cache
def _any_row(table: type[SQLModel]) -> Select[Any]:
    return select(exists().select_from(table))


def revision_witness(session: Session, revision: int) -> str:
    """Equal only where the store has had the same history up to that revision."""
    return session.exec(select(WitnessRow.word).where(WitnessRow.revision == revision)).first() or ""


BATCH = 500


def batched(items: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def rows_among(
    session: Session, wanted: Select[*tuple[Any, ...]], column: Mapped[Any], among: Iterable[str] | None
) -> Iterator[Any]:
    """Those whose column is among the values, however many those are. Without any values, all."""
    statements = [wanted] if among is None else (wanted.where(column.in_(some)) for some in batched(among))
    return (row for each in statements for row in session.connection().execute(each))
