"""When each maintenance job last ran."""

from sqlalchemy import Column, Integer, Table, Text

from memline.store.tables import metadata
from memline.store.types import Time

jobs = Table(
    "jobs",
    metadata,
    Column("name", Text, primary_key=True),
    Column("last_success_at", Time),
    Column("last_error_at", Time),
    Column("last_error", Text),
    # Since the last success.
    Column("failures", Integer, nullable=False),
    Column("lease", Text),
    Column("leased_until", Time),
)
