"""An incident says which of its times are only dates, and how long it took where they cannot."""

import sqlalchemy as sa
import sqlmodel
from alembic import op

from incident_memory.model.dates import first_release_flags

revision = "0003"
down_revision = "0002"

FLAGS = ("started_date_only", "resolved_date_only")


def upgrade() -> None:
    for name in FLAGS:
        op.add_column("incident", sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("incident", sa.Column("duration_minutes", sa.Float(), nullable=True))
    incident = sa.table(
        "incident",
        sa.column("id"),
        sa.column("timeline", sa.JSON),
        *(sa.column(name, sqlmodel.UTCDateTime()) for name in ("started_at", "resolved_at")),
        *(sa.column(name, sa.Boolean) for name in FLAGS),
    )
    rows = op.get_bind().execute(incident.select()).mappings()
    if flagged := [{"of": row["id"], **first_release_flags(dict(row))} for row in rows]:
        op.get_bind().execute(incident.update().where(incident.c.id == sa.bindparam("of")), flagged)
