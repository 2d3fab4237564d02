"""A merge keeps what is needed to undo it."""

import sqlalchemy as sa
import sqlmodel
from alembic import op

revision = "0008"
down_revision = "0007"

TEXT = sqlmodel.AutoString()


def upgrade() -> None:
    op.create_table(
        "merge",
        sa.Column("uid", TEXT, nullable=False),
        sa.Column("incident_id", TEXT, nullable=False),
        sa.Column("absorbed_id", TEXT, nullable=False),
        sa.Column("external_id", TEXT, nullable=True),
        sa.Column("absorbed", sa.JSON(), nullable=False),
        sa.Column("kept", sa.JSON(), nullable=False),
        sa.Column("result", sa.JSON(), nullable=False),
        sa.Column("moved", sa.JSON(), nullable=False),
        sa.Column("marks", sa.JSON(), nullable=False),
        sa.Column("merged_at", sqlmodel.UTCDateTime(), nullable=False),
        sa.PrimaryKeyConstraint("uid", name="pk_merge"),
        sa.ForeignKeyConstraint(["incident_id"], ["incident.id"], name="fk_merge_incident_id", ondelete="CASCADE"),
    )
    op.create_index("ix_merge_incident_id", "merge", ["incident_id"])
