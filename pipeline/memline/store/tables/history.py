"""History: what was said in each conversation, and the excerpts by which it is searched.

The full-text index over `excerpts.terms` differs between the databases, so only the migration describes it.
"""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    text,
)

from memline.store.tables import metadata
from memline.store.types import RowNumber, Time

conversations = Table(
    "conversations",
    metadata,
    Column("id", RowNumber, primary_key=True),
    Column("user_id", Text, nullable=False),
    Column("conversation_id", Text, nullable=False),
    Column("title", Text),
    # Some of it was forgotten or is off the record, so it has no title, which could repeat that.
    Column("partial", Boolean, nullable=False),
    # What its tool calls show, and a language model's telling of it. These go with the title.
    Column("activity", JSON(none_as_null=True)),
    Column("account", JSON(none_as_null=True)),
    # A program wrote its prompts.
    Column("scripted", Boolean),
    Column("stored_at", Time, nullable=False),
    # The rest follows from the messages. It is kept here for listing.
    Column("project", Text),
    Column("started_at", Time, nullable=False),
    Column("ended_at", Time, nullable=False),
    Column("message_count", Integer, nullable=False),
    Column("handoff", JSON(none_as_null=True)),
    Index(None, "user_id", "conversation_id", unique=True),
    Index(None, "user_id", "ended_at"),
)

messages = Table(
    "messages",
    metadata,
    Column("id", RowNumber, primary_key=True),
    Column("user_id", Text, nullable=False),
    Column("conversation", RowNumber, ForeignKey("conversations.id", ondelete="CASCADE"), nullable=False),
    Column("position", Integer, nullable=False),
    # Keyed hashes: of which message it is, and of that with the text that it came with.
    Column("key", Text, nullable=False),
    Column("version", Text, nullable=False),
    # What a memory's source knows a user's message by.
    Column("fingerprint", Text),
    Column("message_id", Text),
    Column("role", Text, nullable=False),
    Column("name", Text),
    Column("project", Text),
    Column("said_at", Time, nullable=False),
    Column("text", Text, nullable=False),
    # Prevents a second copy of a message, also in a conversation that resumes another.
    Index(None, "user_id", "key", unique=True),
    Index(None, "conversation", "position"),
)

# A row's span and terms never change, and its id is never used twice, so caches can go by ids.
excerpts = Table(
    "excerpts",
    metadata,
    Column("id", RowNumber, primary_key=True),
    Column("user_id", Text, nullable=False),
    Column("message", RowNumber, ForeignKey("messages.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("start", Integer, nullable=False),
    Column("end", Integer, nullable=False),
    Column("words", Integer, nullable=False),
    Column("weight", Double, nullable=False),
    # Set while it awaits a vector: the time from which a worker may take it.
    Column("due_at", Time),
    # Hashed with the user's key and parted by spaces, so that each user has lists of their own in the index.
    Column("terms", Text, nullable=False),
    # A signed byte for each dimension.
    Column("vector", LargeBinary),
    Index(None, "user_id", "id"),
    # It is partial on PostgreSQL too, as the migration says. Saying so here would import that dialect.
    Index("ix_excerpts_awaiting", "id", "user_id", "due_at", sqlite_where=text("due_at IS NOT NULL")),
    sqlite_autoincrement=True,
)
