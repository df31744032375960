"""The profile: each memory's importance, and a person's choice."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("memories", sa.Column("in_profile", sa.Boolean()))
    op.add_column("memories", sa.Column("importance", sa.Integer()))
    op.create_index(op.f("ix_memories_user_id_importance"), "memories", ["user_id", "importance"])
