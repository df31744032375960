"""Users, and facts about the store itself."""

from sqlalchemy import BigInteger, Column, LargeBinary, Table, Text

from memline.store.tables import metadata

users = Table(
    "users",
    metadata,
    Column("id", Text, primary_key=True),
    # Keys every hash of this user's text, so that equal text in two users or stores cannot be matched.
    Column("salt", LargeBinary, nullable=False),
    # Counts the transactions that changed this user's memories. Caches refresh by it.
    Column("changes", BigInteger, nullable=False),
    Column("last_deletion", BigInteger, nullable=False),
)

properties = Table(
    "properties",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)
