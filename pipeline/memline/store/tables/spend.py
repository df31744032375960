"""What calls to the model service cost, and the backfills and batches that they are made for."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, Table, Text

from memline.store.tables import metadata
from memline.store.types import RowNumber, Time

# A row without a model is a reservation: the most that a call or batch in flight can cost.
usage = Table(
    "usage",
    metadata,
    Column("id", RowNumber, primary_key=True),
    Column("at", Time, nullable=False, index=True),
    Column("cost", Double, nullable=False),
    Column("run_id", Text),
    Column("model", Text),
    Column("purpose", Text),
    Column("input_tokens", Integer),
    Column("output_tokens", Integer),
    Column("cached_tokens", Integer),
    Column("seconds", Double),
)

# One row for each backfill. Locking it is what makes a cap hold across workers.
runs = Table(
    "runs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("user_id", Text, nullable=False),
    Column("started_at", Time, nullable=False),
    Column("max_cost", Double),
    # The sum of its rows in `usage`, reservations included.
    Column("cost", Double, nullable=False),
    # When it reads messages again: the last ledger row that holds an outdated reading.
    Column("again_through", BigInteger),
    Column("read_to_end", Boolean, nullable=False),
)

# Message Batches that are out. `events.batch_id` names one by `id`, which exists before it is sent.
batches = Table(
    "batches",
    metadata,
    Column("id", Text, primary_key=True),
    Column("remote_id", Text),
    Column("reservation", BigInteger, nullable=False),
    Column("created_at", Time, nullable=False),
)
