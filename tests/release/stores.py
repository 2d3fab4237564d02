"""Opens what a release wrote, and compares it with what the store holds now."""

import gzip
import json
import os
import re
from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, create_engine, make_url

from incident_memory.bundled import MIGRATIONS

FIRST_RELEASE = Path(__file__).with_name("0.1.0")
FAKE_SECRET = re.compile(r"fake-[a-z]+-0000")


def install_store(folder, scratch):
    """Puts the folder's store, in its old schema, where `memory`, `client` and `run` will open it."""
    location = os.environ["INCIDENT_MEMORY_DB"]
    on_postgresql = "://" in location
    file = scratch / "released.db" if on_postgresql else Path(location)
    file.write_bytes(gzip.decompress((folder / "memory.db.gz").read_bytes()))
    if on_postgresql:
        copy_to_postgresql(file, location)


def copy_to_postgresql(file, url):
    sqlite = create_engine(f"sqlite:///{file}")
    postgresql = create_engine(make_url(url).set(drivername="postgresql+psycopg"))
    with sqlite.connect() as source, postgresql.begin() as target:
        target.exec_driver_sql("SET LOCAL timezone = 'UTC'")  # SQLite's times name no zone.
        config = Config(attributes={"connection": target})
        config.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(config, source.exec_driver_sql("SELECT version_num FROM alembic_version").scalar_one())
        schema = MetaData()
        schema.reflect(source)
        for table in schema.sorted_tables:
            target.execute(table.delete())  # A migration writes rows of its own.
            for row in source.execute(table.select()).mappings():
                target.execute(table.insert(), dict(row))
    sqlite.dispose()
    postgresql.dispose()


def released_records(folder):
    """Without the first line, which gives the format's version."""
    return [json.loads(line) for line in (folder / "export.jsonl").read_text("utf-8").splitlines()[1:]]


def exported_records(memory):
    return [json.loads(line) for line in memory.imports.export()]


def is_kept(old, new):
    """A later release may add fields at any depth and mask a secret, but may change nothing else."""
    if isinstance(old, dict) and old.get("kind") == "ledger" and FAKE_SECRET.search(json.dumps(old)):
        # Masking chains it anew, with one more entry that says so.
        entries = [{name: entry[name] for name in entry.keys() - {"previous", "digest"}} for entry in old["entries"]]
        return new.get("chain") == old["chain"] and is_kept(entries, new["entries"][:-1])
    if isinstance(old, dict):
        return isinstance(new, dict) and all(name in new and is_kept(value, new[name]) for name, value in old.items())
    if isinstance(old, list):
        return isinstance(new, list) and len(old) == len(new) and all(map(is_kept, old, new))
    return new == old or (isinstance(old, str) and new == FAKE_SECRET.sub("[secret]", old))


def lost_records(records, memory):
    now = exported_records(memory)
    return [old for old in records if not any(is_kept(old, new) for new in now)]


def stored_text(memory):
    """Every table, a SQLite store's own files and the cache folder, as one text."""
    schema, store = MetaData(), Path(memory.settings.db)
    with memory._database.engine.connect() as connection:
        schema.reflect(connection)
        rows = [str(tuple(row)) for table in schema.sorted_tables for row in connection.execute(table.select())]
    files = [store, Path(f"{store}-wal"), *memory.settings.cache_dir.rglob("*")]
    return "\n".join(rows + [file.read_bytes().decode("latin-1") for file in files if file.is_file()])
