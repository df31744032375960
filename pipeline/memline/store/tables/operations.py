"""What processes tell each other of themselves and their jobs. Nothing here is a user's name or text."""

from sqlalchemy import JSON, Column, Double, Integer, Table, Text

from memline.store.tables import metadata
from memline.store.types import Time

# One row for each series. Totals are only added to, so pruning the ledger cannot lower them.
measures = Table(
    "measures",
    metadata,
    Column("name", Text, primary_key=True),
    # The values of its labels, joined by commas.
    Column("labels", Text, primary_key=True),
    # In a histogram, a bucket's upper bound or "sum". Otherwise empty.
    Column("part", Text, primary_key=True),
    Column("value", Double, nullable=False),
)

heartbeats = Table(
    "heartbeats",
    metadata,
    Column("id", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("host", Text, nullable=False),
    Column("queues", JSON, nullable=False),
    Column("backend", Text, nullable=False),
    Column("expires_at", Time, nullable=False),
)


# When each maintenance job last ran.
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
