"""Keys to the HTTP server, and sign-ins to its review page. Only hashes of the secrets are kept."""

from sqlalchemy import Boolean, Column, Table, Text

from memline.store.tables import metadata
from memline.store.types import Time

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    # A service key has no user.
    Column("user_id", Text),
    Column("name", Text),
    Column("created_at", Time, nullable=False),
    Column("revoked_at", Time),
)

# A one-time link, or the session that it was exchanged for.
sign_ins = Table(
    "sign_ins",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("is_link", Boolean, nullable=False),
    # Not a foreign key, because a server's own key is never stored.
    Column("key_id", Text, nullable=False),
    Column("user_id", Text, nullable=False),
    Column("operator", Boolean, nullable=False),
    Column("expires_at", Time, nullable=False, index=True),
)
