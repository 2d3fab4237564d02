"""Error codes and versions now tell two texts apart, so the key by which a mark is found is computed anew."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    mark, connection = (
        sa.table("mark", sa.column("uid"), sa.column("text"), sa.column("text_key", sa.BigInteger)),
        op.get_bind(),
    )
    for uid, text in connection.execute(sa.select(mark.c.uid, mark.c.text)).all():
        from incident_memory.search.marks import text_key  # Slow to import, and a new store has no marks.

        connection.execute(mark.update().where(mark.c.uid == uid).values(text_key=text_key(text)))
