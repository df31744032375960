"""When an event lay failed before each retry."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("events", sa.Column("retries", sa.JSON(none_as_null=True)))
