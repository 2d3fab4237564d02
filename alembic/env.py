"""The product passes its own connection. From the command line, name a store: `alembic -x db=URL ...`."""

from alembic import context
from sqlalchemy import Connection, create_engine
from sqlmodel import SQLModel

import incident_memory.store.tables  # noqa: F401


def migrate(connection: Connection) -> None:
    context.configure(connection=connection, target_metadata=SQLModel.metadata, render_as_batch=True)
    with context.begin_transaction():
        context.run_migrations()


if given := context.config.attributes.get("connection"):
    migrate(given)
else:
    with create_engine(context.get_x_argument(as_dictionary=True)["db"]).begin() as own:
        migrate(own)
