"""Brings a store to this release's schema, and refuses one that is not ours to change."""

from sqlalchemy import Connection, Engine, inspect, text

from incident_memory.bundled import MIGRATIONS
from incident_memory.errors import StoreError


def known_versions() -> list[str]:
    """Migration files are named `<revision>_<what>.py`, so a current store is recognised without loading Alembic."""
    return sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def ensure_current(reader: Engine, writer: Engine, name: str) -> None:
    known = known_versions()
    with reader.connect() as connection:
        version = _version(connection, name)
    if version == known[-1]:
        return
    if version is not None and version not in known:
        raise StoreError(
            f"the store {name} was written by a newer release (schema {version}; this one knows up to {known[-1]}). "
            "Upgrade incident-memory to open it; it was left untouched"
        )
    from alembic import command
    from alembic.config import Config

    with writer.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")


def _version(connection: Connection, name: str) -> str | None:
    tables = inspect(connection).get_table_names()
    if not tables:
        return None
    if not {"alembic_version", "revision"} <= set(tables):
        raise StoreError(f"{name} is another program's database; name a new file or an empty database with --db")
    return connection.scalar(text("SELECT version_num FROM alembic_version"))  # type: ignore[no-any-return]
