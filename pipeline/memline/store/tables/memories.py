"""Memories, with their wordings, sources, verdicts and history."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
)

from memline.store.tables import metadata
from memline.store.types import RowNumber, Time, Vector


def memory_reference(name: str, *, primary_key: bool = False, index: bool = True) -> Column[str]:
    target = ForeignKey("memories.id", ondelete="CASCADE")
    return Column(name, Text, target, nullable=False, primary_key=primary_key, index=index)


memories = Table(
    "memories",
    metadata,
    Column("id", Text, primary_key=True),
    Column("user_id", Text, nullable=False),
    Column("project", Text),
    Column("changed", BigInteger, nullable=False),
    Column("pinned", Boolean, nullable=False),
    Column("downgraded", Boolean, nullable=False),
    Column("overruled", JSON, nullable=False),
    Column("stored_at", Time, nullable=False),
    Column("archived_at", Time),
    Column("used_at", Time),
    Column("reviewed_at", Time),
    # A person's choice. NULL leaves it to `importance`.
    Column("in_profile", Boolean),
    # The rest follows from the wordings, sources and links. It is kept here for filtering.
    Column("status", Text, nullable=False),
    Column("superseded_by", Text),
    Column("superseded_at", Time),
    Column("refined_by", Text, index=True),
    Column("lasts_until", Time),
    Column("wording_id", Text, nullable=False),
    Column("type", Text, nullable=False),
    Column("confidence", Double, nullable=False),
    Column("tags", JSON, nullable=False),
    Column("first_said_at", Time, nullable=False),
    Column("last_said_at", Time, nullable=False),
    # NULL only while an earlier version's rows are being migrated or imported.
    Column("importance", Integer),
    Index(None, "user_id", "changed"),
    Index(None, "user_id", "last_said_at"),
    Index(None, "user_id", "importance"),
    Index(None, "user_id", "status"),
)

wordings = Table(
    "wordings",
    metadata,
    Column("id", Text, primary_key=True),
    memory_reference("memory_id"),
    # Keyed by user and scope, so this prevents two memories with one wording in a scope.
    Column("digest", Text, unique=True),
    Column("general", Boolean, nullable=False),
    Column("merged_from", Text),
    Column("content", Text, nullable=False),
    Column("tags", JSON, nullable=False),
    Column("reason", Text),
    Column("subject", Text),
    Column("person", Text),
    Column("cues", Text),
    Column("terms", LargeBinary, nullable=False),
    Column("vector", Vector, nullable=False),
)

sources = Table(
    "sources",
    metadata,
    Column("id", Text, primary_key=True),
    Column("wording_id", Text, ForeignKey("wordings.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("origin", Text, nullable=False),
    Column("type", Text, nullable=False),
    Column("confidence", Double, nullable=False),
    Column("said_at", Time, nullable=False),
    Column("quote", Text, nullable=False),
    Column("position", Integer, nullable=False),
    Column("start", Integer, nullable=False),
    Column("end", Integer, nullable=False),
    Column("fingerprint", Text, index=True),
    Column("conversation_id", Text, index=True),
    Column("message_id", Text),
    Column("project", Text),
    Column("lasts_until", Time),
)

# The lesser id comes first, so the primary key allows a pair one verdict.
links = Table(
    "links",
    metadata,
    memory_reference("first_id", primary_key=True, index=False),
    memory_reference("second_id", primary_key=True),
    Column("kind", Text, nullable=False),
    Column("reason", Text),
    Column("specific_id", Text),
)

history = Table(
    "history",
    metadata,
    Column("id", RowNumber, primary_key=True),
    memory_reference("memory_id"),
    Column("at", Time, nullable=False),
    Column("action", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("detail", Text),
    Column("other_id", Text, index=True),
    # A reference and not a copy, so that erasing a wording erases it here.
    Column("wording_id", Text),
)

# What forgetting leaves. `digest` is a message's fingerprint, with the span that was quoted, or a
# wording's digest, with when it was last said and the newest event at the time of forgetting. History
# leaves the digest of a sentence, with when it was said, and the version of a message.
tombstones = Table(
    "tombstones",
    metadata,
    Column("id", RowNumber, primary_key=True),
    Column("user_id", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("start", Integer),
    Column("end", Integer),
    Column("said_at", Time),
    Column("last_event_id", BigInteger),
    Index(None, "user_id", "digest"),
    Index(None, "user_id", "said_at"),
)
