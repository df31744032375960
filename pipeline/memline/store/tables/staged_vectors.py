"""Vectors from another embedding model, waiting for the store to switch to it."""

from sqlalchemy import Column, Table, Text

from memline.store.tables import metadata
from memline.store.types import Vector

staged_vectors = Table(
    "staged_vectors",
    metadata,
    Column("model", Text, primary_key=True),
    # The column that the vector is for, as `table.column`, and the primary key of its row.
    Column("target", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("user_id", Text, nullable=False, index=True),
    # What was embedded, so that a text that has changed since is noticed.
    Column("content", Text, nullable=False),
    Column("vector", Vector, nullable=False),
)
