"""Action items get a table, incidents a service key, jobs a key and a payload, and recurrence its groups."""

from datetime import date
from hashlib import blake2b

import sqlalchemy as sa
import sqlmodel
from alembic import op

from incident_memory.model.service import service_key

revision = "0002"
down_revision = "0001"

TEXT = sqlmodel.AutoString()


# Columns are added and dropped in place. A batch copies the table, and SQLite would then cascade the old one's drop.
def upgrade() -> None:
    _move_action_items()
    _key_services()
    _key_jobs()
    op.create_table(
        "group_member",
        sa.Column("incident_id", TEXT, nullable=False),
        sa.Column("group_id", TEXT, nullable=True),
        _belongs_to_incident("group_member"),
        sa.PrimaryKeyConstraint("incident_id", name="pk_group_member"),
    )
    op.create_index("ix_group_member_group_id", "group_member", ["group_id"])


def _belongs_to_incident(table: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(["incident_id"], ["incident.id"], name=f"fk_{table}_incident_id", ondelete="CASCADE")


def _move_action_items() -> None:
    items = op.create_table(
        "action_item",
        sa.Column("uid", TEXT, nullable=False),
        sa.Column("incident_id", TEXT, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("text", TEXT, nullable=False),
        sa.Column("owner", TEXT, nullable=True),
        sa.Column("due", sa.Date(), nullable=True),
        sa.Column("done", sa.Boolean(), nullable=False),
        _belongs_to_incident("action_item"),
        sa.PrimaryKeyConstraint("uid", name="pk_action_item"),
    )
    op.create_index("ix_action_item_incident_id", "action_item", ["incident_id"])
    incident = sa.table("incident", sa.column("id"), sa.column("uid"), sa.column("action_items", sa.JSON))
    rows = [
        {
            # Not random, so that two copies of one store still agree after each has migrated.
            "uid": blake2b(f"{uid} {number}".encode(), digest_size=16).hexdigest(),
            "incident_id": incident_id,
            "number": number,
            **item,
            "due": item["due"] and date.fromisoformat(item["due"]),
        }
        for incident_id, uid, listed in op.get_bind().execute(incident.select())
        for number, item in enumerate(listed, 1)
    ]
    op.bulk_insert(items, rows)
    op.drop_column("incident", "action_items")


def _key_services() -> None:
    op.add_column("incident", sa.Column("service_key", TEXT, nullable=False, server_default=""))
    incident = sa.table("incident", sa.column("id"), sa.column("service"), sa.column("service_key"))
    named = op.get_bind().execute(sa.select(incident.c.id, incident.c.service).where(incident.c.service.is_not(None)))
    if keys := [{"of": incident_id, "service_key": service_key(service)} for incident_id, service in named]:
        op.get_bind().execute(incident.update().where(incident.c.id == sa.bindparam("of")), keys)
    op.create_index("ix_incident_service_key", "incident", ["service_key"])


def _key_jobs() -> None:
    op.alter_column("job", "incident_uid", new_column_name="key")
    for name in ("payload", "progress"):
        op.add_column("job", sa.Column(name, sa.JSON(), nullable=False, server_default="{}"))
    job = sa.table("job", sa.column("incident_id", TEXT), sa.column("payload"))
    payload = '{"incident_id": "' + job.c.incident_id + '"}'
    op.execute(job.update().values(payload=sa.cast(payload, sa.JSON) if _is_postgresql() else payload))
    op.drop_column("job", "incident_id")


def _is_postgresql() -> bool:
    return op.get_bind().dialect.name == "postgresql"
