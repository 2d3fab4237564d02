"""A backup is a SQLite store, whatever it was taken from: every row of one snapshot."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import func, select
from sqlmodel import Session, SQLModel

import incident_memory.store.tables  # noqa: F401
from incident_memory.errors import ConflictError, InvalidInputError, StoreError
from incident_memory.model.operations import IfMissing
from incident_memory.store.database import Database

_BATCH = 500
_FILLED_BY_ANY_USE = ("revision", "witness", "saved_search")


def back_up(database: Database, file: Path, finish: Callable[[Session], None] | None = None) -> dict[str, int]:
    """Writers go on meanwhile. The file appears only once it is whole. Returns the rows of each table."""
    if file.exists():
        raise ConflictError(f"{file} exists already; name a new file")
    try:
        with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
            partial = Path(scratch, file.name)
            with closing(Database(str(partial))) as copy, database.read() as source, copy.write() as target:
                counts = _copy(source, target)
                if finish:
                    finish(target)
            partial.rename(file)
    except OSError as error:
        raise StoreError(f"the backup cannot be written to {file.parent}: {error.strerror}") from None
    return counts


def restore(file: Path, database: Database) -> dict[str, int]:
    """Into an empty store only, all or nothing."""
    if not (file.is_file() and file.stat().st_size):
        raise InvalidInputError(f"{file} is not a file that `backup` wrote")
    with _opened(file) as copy, copy.read() as source, database.write() as target:
        held = [
            name
            for name, table in SQLModel.metadata.tables.items()
            if target.scalar(select(func.count()).select_from(table))
        ]
        if set(held) - set(_FILLED_BY_ANY_USE):
            raise ConflictError(f"the store {database.name} is not empty; restore into a new one, named with --db")
        database.is_unscrubbed = copy.is_unscrubbed
        return _copy(source, target)


@contextmanager
def _opened(file: Path) -> Iterator[Database]:
    """By way of a copy, since opening may migrate it, and a backup is never written to."""
    with tempfile.TemporaryDirectory(prefix="incident-memory-") as scratch:
        copy = Path(scratch, "backup.db")
        try:
            shutil.copyfile(file, copy)
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{file.resolve()}-wal", f"{copy}-wal")
            database = Database(str(copy), if_missing=IfMissing.REFUSE)
        except OSError as error:
            raise StoreError(f"{file} cannot be copied to {Path(scratch).parent}: {error.strerror}") from None
        except StoreError as error:
            raise StoreError(str(error).replace(str(copy), str(file))) from None
        with closing(database):
            yield database


def _copy(source: Session, target: Session) -> dict[str, int]:
    target.flush()
    counts = {}
    for table in SQLModel.metadata.sorted_tables:
        target.connection().execute(table.delete())
        counts[table.name] = 0
        rows = source.connection().execute(table.select().execution_options(yield_per=_BATCH))
        for batch in rows.mappings().partitions():
            target.connection().execute(table.insert(), [dict(row) for row in batch])
            counts[table.name] += len(batch)
    return counts
