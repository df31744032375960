"""The profile: each memory's importance, and a person's choice."""

import sqlalchemy as sa
from alembic import op

from memline.store.memories.profiles import rate_unrated

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("memories", sa.Column("in_profile", sa.Boolean()))
    op.add_column("memories", sa.Column("importance", sa.Integer()))
    rate_unrated(op.get_bind())
    op.create_index(op.f("ix_memories_user_id_importance"), "memories", ["user_id", "importance"])
