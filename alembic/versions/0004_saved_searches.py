"""Searches are saved, so that a link need not hold the paste."""

import sqlalchemy as sa
import sqlmodel
from alembic import op

revision = "0004"
down_revision = "0003"

TEXT = sqlmodel.AutoString()


def upgrade() -> None:
    op.create_table(
        "saved_search",
        sa.Column("id", TEXT, nullable=False),
        sa.Column("digest", TEXT, nullable=False),
        sa.Column("text", TEXT, nullable=False),
        sa.Column("service", TEXT, nullable=False),
        sa.Column("severity", TEXT, nullable=False),
        sa.Column("expires_at", sqlmodel.UTCDateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_saved_search"),
    )
    op.create_index("ix_saved_search_digest", "saved_search", ["digest"])
    op.create_index("ix_saved_search_expires_at", "saved_search", ["expires_at"])
