"""Records made from memories or conversations. They are never judged or recalled."""

from sqlalchemy import JSON, Column, ForeignKey, Index, Table, Text

from memline.store.tables import metadata
from memline.store.tables.memories import memory_reference
from memline.store.types import RowNumber, Time

derived = Table(
    "derived",
    metadata,
    Column("id", RowNumber, primary_key=True),
    Column("user_id", Text, nullable=False),
    Column("kind", Text, nullable=False),
    # The project, or an empty string: a unique index would not hold for NULL.
    Column("scope", Text, nullable=False),
    # A summary's tag, or an anchor's conversation.
    Column("key", Text, nullable=False),
    Column("at", Time, nullable=False),
    # NULL once withdrawn.
    Column("body", JSON(none_as_null=True)),
    Index(None, "user_id", "kind", "scope", "key", unique=True),
)

derived_members = Table(
    "derived_members",
    metadata,
    Column("derived_id", RowNumber, ForeignKey("derived.id", ondelete="CASCADE"), primary_key=True),
    memory_reference("memory_id", primary_key=True),
)
