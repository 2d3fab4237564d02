"""Each import is noted, with what is needed to undo it."""

import sqlalchemy as sa
import sqlmodel
from alembic import op

revision = "0010"
down_revision = "0009"

TEXT = sqlmodel.AutoString()


def upgrade() -> None:
    op.create_table(
        "import_run",
        sa.Column("number", sa.Integer(), nullable=False, autoincrement=False),
        sa.Column("at", sqlmodel.UTCDateTime(), nullable=False),
        sa.Column("actor", TEXT, nullable=True),
        sa.Column("source", TEXT, nullable=False),
        sa.Column("created", sa.Integer(), nullable=False),
        sa.Column("updated", sa.Integer(), nullable=False),
        sa.Column("has_export", sa.Boolean(), nullable=False),
        sa.Column("states", sa.JSON(), nullable=False),
        sa.Column("undone_at", sqlmodel.UTCDateTime(), nullable=True),
        sa.PrimaryKeyConstraint("number", name="pk_import_run"),
    )
    op.create_table(
        "import_change",
        sa.Column("import_number", sa.Integer(), nullable=False),
        sa.Column("record_id", TEXT, nullable=False),
        sa.Column("before", sa.JSON(), nullable=False),
        sa.Column("after", sa.JSON(), nullable=False),
        sa.Column("origins", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("import_number", "record_id", name="pk_import_change"),
        sa.ForeignKeyConstraint(["import_number"], ["import_run.number"], name="fk_import_change_import_number"),
    )
    op.create_index("ix_import_change_record_id", "import_change", ["record_id"])
