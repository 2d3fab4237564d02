"""Ledger entries get a salted digest of their text, and a store that holds text already is noted as unscrubbed."""

import sqlalchemy as sa
import sqlmodel
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("ledger_entry", sa.Column("salt", sqlmodel.AutoString(), nullable=True))
    op.add_column("ledger_entry", sa.Column("text_digest", sqlmodel.AutoString(), nullable=True))
    tables = ("incident", "runbook", "ledger_entry", "job", "held_note")
    if any(op.get_bind().scalar(sa.text(f"SELECT 1 FROM {table} LIMIT 1")) for table in tables):
        state = sa.table("state", sa.column("name"), sa.column("value", sa.JSON))
        op.bulk_insert(state, [{"name": "unscrubbed", "value": {}}])
