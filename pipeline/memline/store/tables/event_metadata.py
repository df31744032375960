"""What an application attached to a conversation, one row for each key."""

from sqlalchemy import JSON, Column, Index, Table, Text

from memline.store.tables import metadata

event_metadata = Table(
    "event_metadata",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("conversation_id", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("project", Text),
    Column("value", JSON),
    # A keyed hash of the key and the value as it was given, so that a redacted value can still be matched.
    Column("digest", Text, nullable=False),
    Index(None, "user_id", "digest"),
)
