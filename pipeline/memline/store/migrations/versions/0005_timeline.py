"""Refinements as links, when a memory was replaced or ends, and what it takes to undo a merge."""

import sqlalchemy as sa
from alembic import op

from memline.store.types import Time

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("memories", sa.Column("superseded_at", Time()))
    op.add_column("memories", sa.Column("refined_by", sa.Text()))
    op.add_column("memories", sa.Column("lasts_until", Time()))
    op.add_column("wordings", sa.Column("merged_from", sa.Text()))
    op.add_column("sources", sa.Column("lasts_until", Time()))
    op.add_column("links", sa.Column("specific_id", sa.Text()))
    op.add_column("fingerprints", sa.Column("outdated", sa.Boolean()))
    op.create_index(op.f("ix_memories_refined_by"), "memories", ["refined_by"])
    op.create_index(op.f("ix_memories_user_id_status"), "memories", ["user_id", "status"])
    op.create_index(op.f("ix_sources_conversation_id"), "sources", ["conversation_id"])
    op.create_index(op.f("ix_events_conversation_id"), "events", ["conversation_id"])
