"""Incidents get a basis for their causes, fix and times, and an edit log."""

from collections import defaultdict

import sqlalchemy as sa
import sqlmodel
from alembic import op
from pydantic_core import to_jsonable_python

from incident_memory.incidents.provenance import basis_of_release_1

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("incident", sa.Column("basis", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column("incident", sa.Column("edit_log", sa.JSON(), nullable=True))
    incident = sa.table(
        "incident",
        *map(sa.column, ("id", "source", "fix")),
        *(sa.column(name, sqlmodel.UTCDateTime()) for name in ("started_at", "resolved_at")),
        *(sa.column(name, sa.JSON) for name in ("root_causes", "basis")),
    )
    origin = sa.table("origin", sa.column("incident_id"), sa.column("source_kind"), sa.column("said", sa.JSON))
    store, origins = op.get_bind(), defaultdict(list)
    for row in store.execute(origin.select()):
        origins[row.incident_id].append(row)
    bases = [
        {"of": row["id"], "basis": to_jsonable_python(basis_of_release_1(row, origins[row["id"]]))}
        for row in store.execute(incident.select()).mappings()
    ]
    if bases:
        store.execute(incident.update().where(incident.c.id == sa.bindparam("of")), bases)
