"""The first schema."""

from uuid import uuid4

import sqlalchemy as sa
import sqlmodel
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "counter",
        sa.Column("name", sqlmodel.AutoString(), nullable=False),
        sa.Column("value", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_counter")),
    )
    op.create_table(
        "embedding",
        sa.Column("record_id", sqlmodel.AutoString(), nullable=False),
        sa.Column("model", sqlmodel.AutoString(), nullable=False),
        sa.Column("digest", sa.BigInteger(), nullable=False),
        sa.Column("vectors", sa.LargeBinary(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("record_id", "model", name=op.f("pk_embedding")),
    )
    with op.batch_alter_table("embedding", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_embedding_digest"), ["digest"], unique=False)
        batch_op.create_index(batch_op.f("ix_embedding_revision"), ["revision"], unique=False)

    op.create_table(
        "held_note",
        sa.Column("uid", sqlmodel.AutoString(), nullable=False),
        sa.Column("source_key", sqlmodel.AutoString(), nullable=False),
        sa.Column("at", sqlmodel.UTCDateTime(), nullable=True),
        sa.Column("text", sqlmodel.AutoString(), nullable=False),
        sa.Column("heard_at", sqlmodel.UTCDateTime(), nullable=False),
        sa.PrimaryKeyConstraint("uid", name=op.f("pk_held_note")),
    )
    with op.batch_alter_table("held_note", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_held_note_source_key"), ["source_key"], unique=False)

    op.create_table(
        "incident",
        sa.Column("id", sqlmodel.AutoString(), nullable=False),
        sa.Column("uid", sqlmodel.AutoString(), nullable=False),
        sa.Column("external_id", sqlmodel.AutoString(), nullable=True),
        sa.Column("source", sqlmodel.AutoString(), nullable=True),
        sa.Column("title", sqlmodel.AutoString(), nullable=False),
        sa.Column("description", sqlmodel.AutoString(), nullable=False),
        sa.Column("service", sqlmodel.AutoString(), nullable=True),
        sa.Column("severity", sqlmodel.AutoString(), nullable=True),
        sa.Column("severity_raw", sqlmodel.AutoString(), nullable=True),
        sa.Column("error_signature", sqlmodel.AutoString(), nullable=True),
        sa.Column("status", sqlmodel.AutoString(), nullable=False),
        sa.Column("started_at", sqlmodel.UTCDateTime(), nullable=True),
        sa.Column("resolved_at", sqlmodel.UTCDateTime(), nullable=True),
        sa.Column("impact", sqlmodel.AutoString(), nullable=True),
        sa.Column("fix", sqlmodel.AutoString(), nullable=True),
        sa.Column("root_causes", sa.JSON(), nullable=False),
        sa.Column("timeline", sa.JSON(), nullable=False),
        sa.Column("action_items", sa.JSON(), nullable=False),
        sa.Column("responders", sa.JSON(), nullable=False),
        sa.Column("chat", sa.JSON(), nullable=False),
        sa.Column("logs", sa.JSON(), nullable=False),
        sa.Column("links", sa.JSON(), nullable=False),
        sa.Column("labels", sa.JSON(), nullable=False),
        sa.Column("created_at", sqlmodel.UTCDateTime(), nullable=False),
        sa.Column("updated_at", sqlmodel.UTCDateTime(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_incident")),
        sa.UniqueConstraint("uid", name=op.f("uq_incident_uid")),
    )
    with op.batch_alter_table("incident", schema=None) as batch_op:
        batch_op.create_index("ix_incident_external_id", ["external_id"], unique=False, postgresql_using="hash")
        batch_op.create_index(batch_op.f("ix_incident_revision"), ["revision"], unique=False)
        batch_op.create_index(batch_op.f("ix_incident_started_at"), ["started_at"], unique=False)

    op.create_table(
        "job",
        sa.Column("kind", sqlmodel.AutoString(), nullable=False),
        sa.Column("incident_uid", sqlmodel.AutoString(), nullable=False),
        sa.Column("incident_id", sqlmodel.AutoString(), nullable=False),
        sa.Column("due_at", sqlmodel.UTCDateTime(), nullable=True),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("holder", sqlmodel.AutoString(), nullable=True),
        sa.Column("error", sqlmodel.AutoString(), nullable=True),
        sa.PrimaryKeyConstraint("kind", "incident_uid", name=op.f("pk_job")),
    )
    with op.batch_alter_table("job", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_job_kind_due_at"), ["kind", "due_at"], unique=False)

    op.create_table(
        "ledger_entry",
        sa.Column("chain", sqlmodel.AutoString(), nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("at", sqlmodel.AutoString(), nullable=False),
        sa.Column("kind", sqlmodel.AutoString(), nullable=False),
        sa.Column("actor", sqlmodel.AutoString(), nullable=True),
        sa.Column("agent", sa.Boolean(), nullable=False),
        sa.Column("subject", sqlmodel.AutoString(), nullable=True),
        sa.Column("payload", sqlmodel.AutoString(), nullable=False),
        sa.Column("key_id", sqlmodel.AutoString(), nullable=True),
        sa.Column("previous", sqlmodel.AutoString(), nullable=False),
        sa.Column("digest", sqlmodel.AutoString(), nullable=False),
        sa.PrimaryKeyConstraint("chain", "position", name=op.f("pk_ledger_entry")),
    )
    with op.batch_alter_table("ledger_entry", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_ledger_entry_subject"), ["subject"], unique=False)

    op.create_table(
        "ledger_head",
        sa.Column("chain", sqlmodel.AutoString(), nullable=False),
        sa.Column("incident_id", sqlmodel.AutoString(), nullable=False),
        sa.Column("length", sa.Integer(), nullable=False),
        sa.Column("digest", sqlmodel.AutoString(), nullable=False),
        sa.Column("key_id", sqlmodel.AutoString(), nullable=True),
        sa.Column("seal", sqlmodel.AutoString(), nullable=False),
        sa.PrimaryKeyConstraint("chain", name=op.f("pk_ledger_head")),
    )
    with op.batch_alter_table("ledger_head", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_ledger_head_incident_id"), ["incident_id"], unique=False)

    revisions = op.create_table(
        "revision",
        sa.Column("store_uid", sqlmodel.AutoString(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("store_uid", name=op.f("pk_revision")),
    )
    op.create_table(
        "runbook",
        sa.Column("id", sqlmodel.AutoString(), nullable=False),
        sa.Column("uid", sqlmodel.AutoString(), nullable=False),
        sa.Column("title", sqlmodel.AutoString(), nullable=False),
        sa.Column("body", sqlmodel.AutoString(), nullable=False),
        sa.Column("service", sqlmodel.AutoString(), nullable=True),
        sa.Column("source", sqlmodel.AutoString(), nullable=True),
        sa.Column("created_at", sqlmodel.UTCDateTime(), nullable=False),
        sa.Column("updated_at", sqlmodel.UTCDateTime(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_runbook")),
        sa.UniqueConstraint("uid", name=op.f("uq_runbook_uid")),
    )
    with op.batch_alter_table("runbook", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_runbook_revision"), ["revision"], unique=False)

    op.create_table(
        "state",
        sa.Column("name", sqlmodel.AutoString(), nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_state")),
    )
    op.create_table(
        "token",
        sa.Column("digest", sqlmodel.AutoString(), nullable=False),
        sa.Column("name", sqlmodel.AutoString(), nullable=False),
        sa.Column("role", sqlmodel.AutoString(), nullable=False),
        sa.Column("is_agent", sa.Boolean(), nullable=False),
        sa.Column("created_at", sqlmodel.UTCDateTime(), nullable=False),
        sa.Column("revoked_at", sqlmodel.UTCDateTime(), nullable=True),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_token")),
    )
    op.create_table(
        "tombstone",
        sa.Column("id", sqlmodel.AutoString(), nullable=False),
        sa.Column("merged_into", sqlmodel.AutoString(), nullable=True),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_tombstone")),
    )
    with op.batch_alter_table("tombstone", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_tombstone_revision"), ["revision"], unique=False)

    op.create_table(
        "witness",
        sa.Column("revision", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("word", sqlmodel.AutoString(), nullable=False),
        sa.PrimaryKeyConstraint("revision", name=op.f("pk_witness")),
    )
    op.create_table(
        "alert",
        sa.Column("uid", sqlmodel.AutoString(), nullable=False),
        sa.Column("incident_id", sqlmodel.AutoString(), nullable=True),
        sa.Column("family", sqlmodel.AutoString(), nullable=False),
        sa.Column("episode", sqlmodel.AutoString(), nullable=True),
        sa.Column("fingerprint", sqlmodel.AutoString(), nullable=False),
        sa.Column("sender_group", sqlmodel.AutoString(), nullable=False),
        sa.Column("severity", sqlmodel.AutoString(), nullable=True),
        sa.Column("started_at", sqlmodel.UTCDateTime(), nullable=False),
        sa.Column("until", sqlmodel.UTCDateTime(), nullable=True),
        sa.Column("ended", sa.Boolean(), nullable=False),
        sa.Column("among_others", sa.Boolean(), nullable=False),
        sa.Column("heard_at", sqlmodel.UTCDateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["incident_id"], ["incident.id"], name=op.f("fk_alert_incident_id"), ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("uid", name=op.f("pk_alert")),
    )
    with op.batch_alter_table("alert", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_alert_episode"), ["episode"], unique=False)
        batch_op.create_index(batch_op.f("ix_alert_family"), ["family"], unique=False)
        batch_op.create_index(batch_op.f("ix_alert_fingerprint"), ["fingerprint"], unique=False)
        batch_op.create_index(batch_op.f("ix_alert_incident_id"), ["incident_id"], unique=False)

    op.create_table(
        "draft",
        sa.Column("uid", sqlmodel.AutoString(), nullable=False),
        sa.Column("incident_id", sqlmodel.AutoString(), nullable=False),
        sa.Column("audience", sqlmodel.AutoString(), nullable=False),
        sa.Column("origin", sqlmodel.AutoString(), nullable=False),
        sa.Column("markdown", sqlmodel.AutoString(), nullable=False),
        sa.Column("refinement", sa.JSON(), nullable=True),
        sa.Column("logs_shown", sqlmodel.AutoString(), nullable=True),
        sa.Column("feedback", sqlmodel.AutoString(), nullable=True),
        sa.Column("actor", sqlmodel.AutoString(), nullable=True),
        sa.Column("created_at", sqlmodel.UTCDateTime(), nullable=False),
        sa.Column("accepted_at", sqlmodel.UTCDateTime(), nullable=True),
        sa.Column("accepted_by", sqlmodel.AutoString(), nullable=True),
        sa.ForeignKeyConstraint(
            ["incident_id"], ["incident.id"], name=op.f("fk_draft_incident_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("uid", name=op.f("pk_draft")),
    )
    with op.batch_alter_table("draft", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_draft_incident_id"), ["incident_id"], unique=False)

    op.create_table(
        "mark",
        sa.Column("uid", sqlmodel.AutoString(), nullable=False),
        sa.Column("precedent_id", sqlmodel.AutoString(), nullable=False),
        sa.Column("incident_id", sqlmodel.AutoString(), nullable=True),
        sa.Column("same", sa.Boolean(), nullable=False),
        sa.Column("text", sqlmodel.AutoString(), nullable=False),
        sa.Column("text_key", sa.BigInteger(), nullable=False),
        sa.Column("service", sqlmodel.AutoString(), nullable=True),
        sa.Column("actor", sqlmodel.AutoString(), nullable=True),
        sa.Column("marked_at", sqlmodel.UTCDateTime(), nullable=False),
        sa.ForeignKeyConstraint(["incident_id"], ["incident.id"], name=op.f("fk_mark_incident_id"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["precedent_id"], ["incident.id"], name=op.f("fk_mark_precedent_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("uid", name=op.f("pk_mark")),
    )
    with op.batch_alter_table("mark", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_mark_incident_id"), ["incident_id"], unique=False)
        batch_op.create_index(batch_op.f("ix_mark_precedent_id"), ["precedent_id"], unique=False)
        batch_op.create_index(batch_op.f("ix_mark_text_key"), ["text_key"], unique=False)

    op.create_table(
        "one_pager",
        sa.Column("incident_id", sqlmodel.AutoString(), nullable=False),
        sa.Column("page", sa.JSON(), nullable=False),
        sa.Column("sent", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["incident_id"], ["incident.id"], name=op.f("fk_one_pager_incident_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("incident_id", name=op.f("pk_one_pager")),
    )
    op.create_table(
        "origin",
        sa.Column("uid", sqlmodel.AutoString(), nullable=False),
        sa.Column("incident_id", sqlmodel.AutoString(), nullable=True),
        sa.Column("runbook_id", sqlmodel.AutoString(), nullable=True),
        sa.Column("source_kind", sqlmodel.AutoString(), nullable=False),
        sa.Column("said", sa.JSON(), nullable=False),
        sa.Column("places", sa.JSON(), nullable=False),
        sa.Column("as_of", sqlmodel.UTCDateTime(), nullable=True),
        sa.ForeignKeyConstraint(
            ["incident_id"], ["incident.id"], name=op.f("fk_origin_incident_id"), ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(["runbook_id"], ["runbook.id"], name=op.f("fk_origin_runbook_id"), ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("uid", name=op.f("pk_origin")),
    )
    with op.batch_alter_table("origin", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_origin_incident_id"), ["incident_id"], unique=False)

    op.create_table(
        "outcome",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("uid", sqlmodel.AutoString(), nullable=False),
        sa.Column("runbook_id", sqlmodel.AutoString(), nullable=False),
        sa.Column("incident_id", sqlmodel.AutoString(), nullable=True),
        sa.Column("outcome", sqlmodel.AutoString(), nullable=False),
        sa.Column("severity", sqlmodel.AutoString(), nullable=True),
        sa.Column("used_at", sqlmodel.UTCDateTime(), nullable=False),
        sa.Column("note", sqlmodel.AutoString(), nullable=True),
        sa.Column("actor", sqlmodel.AutoString(), nullable=True),
        sa.Column("previous_rating", sa.Float(), nullable=False),
        sa.Column("new_rating", sa.Float(), nullable=False),
        sa.Column("idempotency_key", sqlmodel.AutoString(), nullable=True),
        sa.Column("recorded_at", sqlmodel.UTCDateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["incident_id"], ["incident.id"], name=op.f("fk_outcome_incident_id"), ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(["runbook_id"], ["runbook.id"], name=op.f("fk_outcome_runbook_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_outcome")),
        sa.UniqueConstraint("idempotency_key", name=op.f("uq_outcome_idempotency_key")),
        sa.UniqueConstraint("uid", name=op.f("uq_outcome_uid")),
    )
    with op.batch_alter_table("outcome", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_outcome_incident_id"), ["incident_id"], unique=False)
        batch_op.create_index(batch_op.f("ix_outcome_runbook_id"), ["runbook_id"], unique=False)

    op.create_table(
        "sign_in",
        sa.Column("digest", sqlmodel.AutoString(), nullable=False),
        sa.Column("token_digest", sqlmodel.AutoString(), nullable=False),
        sa.Column("expires_at", sqlmodel.UTCDateTime(), nullable=False),
        sa.ForeignKeyConstraint(["token_digest"], ["token.digest"], name=op.f("fk_sign_in_token_digest")),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_sign_in")),
    )
    op.create_table(
        "origin_name",
        sa.Column("name", sqlmodel.AutoString(), nullable=False),
        sa.Column("origin_uid", sqlmodel.AutoString(), nullable=False),
        sa.ForeignKeyConstraint(
            ["origin_uid"], ["origin.uid"], name=op.f("fk_origin_name_origin_uid"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("name", "origin_uid", name=op.f("pk_origin_name")),
    )
    with op.batch_alter_table("origin_name", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_origin_name_origin_uid"), ["origin_uid"], unique=False)

    op.create_table(
        "retraction",
        sa.Column("outcome_id", sa.Integer(), nullable=False),
        sa.Column("at", sqlmodel.UTCDateTime(), nullable=False),
        sa.Column("reason", sqlmodel.AutoString(), nullable=True),
        sa.Column("actor", sqlmodel.AutoString(), nullable=True),
        sa.ForeignKeyConstraint(["outcome_id"], ["outcome.id"], name=op.f("fk_retraction_outcome_id")),
        sa.PrimaryKeyConstraint("outcome_id", name=op.f("pk_retraction")),
    )
    op.bulk_insert(revisions, [{"store_uid": uuid4().hex, "number": 0}])
