"""A draft keeps the record that it was made from."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("draft", sa.Column("baseline", sa.JSON(), nullable=True))
