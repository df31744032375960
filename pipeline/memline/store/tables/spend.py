"""What calls to the model service cost."""

from sqlalchemy import Column, Double, Integer, Table, Text

from memline.store.tables import metadata
from memline.store.types import RowNumber, Time

# A row without a model is a reservation: the most that a call in flight can cost.
usage = Table(
    "usage",
    metadata,
    Column("id", RowNumber, primary_key=True),
    Column("at", Time, nullable=False, index=True),
    Column("cost", Double, nullable=False),
    Column("model", Text),
    Column("purpose", Text),
    Column("input_tokens", Integer),
    Column("output_tokens", Integer),
    Column("cached_tokens", Integer),
    Column("seconds", Double),
)
