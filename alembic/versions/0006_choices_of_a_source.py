"""An imported record remembers the zone and the date order in which it was read."""

import sqlalchemy as sa
import sqlmodel
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("origin", sa.Column("timezone", sqlmodel.AutoString(), nullable=True))
    op.add_column("origin", sa.Column("day_first", sa.Boolean(), nullable=True))
