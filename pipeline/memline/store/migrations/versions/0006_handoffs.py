"""Hand-offs. Anchors stay where they are, and stand in for conversations that history lacks."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    for name in ("activity", "account", "handoff"):
        op.add_column("conversations", sa.Column(name, sa.JSON(none_as_null=True)))
    op.add_column("conversations", sa.Column("scripted", sa.Boolean()))
