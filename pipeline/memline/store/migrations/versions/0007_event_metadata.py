"""The metadata that applications attach to conversations."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "event_metadata",
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("conversation_id", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("project", sa.Text()),
        sa.Column("value", sa.JSON()),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("user_id", "conversation_id", "key", name=op.f("pk_event_metadata")),
    )
    op.create_index(op.f("ix_event_metadata_user_id_digest"), "event_metadata", ["user_id", "digest"])
